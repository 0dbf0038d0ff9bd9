"""The error that blames the caller rather than the program."""


class ModelError(ValueError):
    """A bundle, a device or a training set cannot be used. The message names the cause."""
