"""One module per kind of part: its dimensions, its surface and its defects."""
