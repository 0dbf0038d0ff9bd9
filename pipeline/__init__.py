"""Light curves in, a catalog of classes, periods and outliers out."""

from typing import TYPE_CHECKING, Any

from lightsift.errors import InputError

if TYPE_CHECKING:
    from lightsift.api import (
        classify,
        classify_early,
        completeness,
        diagnose,
        evaluate,
        find_outliers,
        find_periods,
        forecast,
        load_model,
        prepare,
        read,
        read_objects,
        run,
        simulate,
        train,
    )

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "classify",
    "classify_early",
    "completeness",
    "diagnose",
    "evaluate",
    "find_outliers",
    "find_periods",
    "forecast",
    "load_model",
    "prepare",
    "read",
    "read_objects",
    "run",
    "simulate",
    "train",
]


def __getattr__(name: str) -> Any:
    """Load the functions on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'lightsift' has no attribute {name!r}")
    from lightsift import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
