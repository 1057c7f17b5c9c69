"""The logic of a cell, with no ROS in it: the cycle, the joins and the settings."""
