"""The error that blames the caller rather than the program."""


class InputError(ValueError):
    """The call, the configuration or the input is wrong. The message is one line naming the cause."""
