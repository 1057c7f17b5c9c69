"""The steps of teaching and judging, written once for every interface."""
