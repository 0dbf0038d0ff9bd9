"""Progress: a bar on a terminal, and plain log lines elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

Progress = Callable[[int, int], None]

_SECONDS_BETWEEN_LINES = 30
_SECONDS_BETWEEN_REPORTS = 1

log = logging.getLogger("lightsift")


@contextmanager
def showing_progress(title: str, report_percentage: Callable[[int], None]) -> Iterator[Progress]:
    """A function to be told how much is done, and of how much."""
    with ExitStack() as stack:
        show = stack.enter_context(_bar(title)) if sys.stderr.isatty() else _lines(title)
        report = _at_most_every(
            _SECONDS_BETWEEN_REPORTS, lambda done, total: report_percentage(100 * done // total)
        )

        def update(done: int, total: int) -> None:
            show(done, total)
            report(done, total)

        yield update
    report_percentage(100)


@contextmanager
def _bar(title: str) -> Iterator[Progress]:
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _lines(title: str) -> Progress:
    return _at_most_every(
        _SECONDS_BETWEEN_LINES, lambda done, total: log.info("%s: %d of %d", title, done, total)
    )


def _at_most_every(seconds: float, progress: Progress) -> Progress:
    last = time.monotonic()

    def throttled(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > seconds:
            last = time.monotonic()
            progress(done, total)

    return throttled
