"""Classify a part by the signals along its toothed band (circular-parts paper, 2.2 and 3.1)."""
