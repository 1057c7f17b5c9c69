"""The product timed beside its baselines, in one run."""
