"""The error that blames the caller rather than the program."""


class InputError(ValueError):
    """The call, the configuration or the input is wrong. Its one line names the cause."""
