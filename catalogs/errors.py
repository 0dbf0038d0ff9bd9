"""The error that blames the caller rather than the program."""


class CatalogError(ValueError):
    """A catalog or a table given with it cannot be used. The message names the cause."""
