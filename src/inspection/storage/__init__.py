"""Files: photos, data folders, recipes and models."""
