"""Errors whose message is meant for the user: the file, the cause and the way out."""


class InspectionError(Exception):
    """The base of every error that this package raises on purpose."""


class PartError(InspectionError):
    """One capture cannot be inspected. That part's verdict is `error`; other parts go on."""


class DataError(InspectionError):
    """A folder cannot be taught from, checked or written."""


class ModelError(InspectionError):
    """A model cannot be built, opened or trusted on this computer."""


class SettingsError(InspectionError):
    """A recipe, calibration or cell configuration is not valid."""
