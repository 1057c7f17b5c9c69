"""From a view to scores. `fit` modules may use PyTorch; `score` modules never do."""
