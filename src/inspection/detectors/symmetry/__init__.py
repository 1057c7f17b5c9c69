"""The detector that needs good parts only: every angle of a round part shows the same thing."""
