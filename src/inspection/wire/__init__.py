"""What crosses between the nodes, described without importing ROS."""
