"""What users ask for, from paths to results."""
