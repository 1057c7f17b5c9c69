"""From a photo to views of the part."""
