"""The names that alert brokers know objects by."""

from lightsift.archives.errors import ServiceError
from lightsift.archives.plan import parse_id
from lightsift.errors import InputError


def alert_id(text: str) -> str:
    """A ZTF name in its usual case, or a Rubin number.

    >>> alert_id("ztf18ABCGQMZ")
    'ZTF18abcgqmz'
    """
    name = parse_id(text, r"(ZTF\d\d[a-z]{7}|\d{1,19})", "ZTF18abcgqmz or 170587116732416143")
    return name if is_rubin(name) else "ZTF" + name[3:].lower()


def found_id(value: object) -> str:
    """Like `alert_id`, for a name that a broker's search gave."""
    try:
        return alert_id(str(value))
    except InputError:
        raise ServiceError(f"the search gave {value!r}, which is not an object's name") from None


def is_rubin(name: str) -> bool:
    return name.isdigit()
