"""Errors of a running cell."""

from inspection.domain.errors import InspectionError


class CellError(InspectionError):
    """The cell cannot start, or cannot go on."""


class MessageError(InspectionError):
    """A message does not hold what its topic promises."""
