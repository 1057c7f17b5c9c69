"""The rclpy side: the base node, and the client that runs and watches a cell."""
