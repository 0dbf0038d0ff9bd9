"""How a download goes wrong. Having no data is not one of the ways."""


class ServiceError(OSError):
    """A service gave no usable reply. The message is one line naming the cause."""


class PassingError(ServiceError):
    """A failure that another attempt may cure."""


class UnfinishedError(PassingError):
    """The service is still working. Asking again does not use up the retries."""
