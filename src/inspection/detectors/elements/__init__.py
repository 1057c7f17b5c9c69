"""Classify each tooth or lobe on its own (circular-parts paper, 2.3 and 3.2)."""
