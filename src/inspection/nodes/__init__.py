"""One module per process of the graph."""
