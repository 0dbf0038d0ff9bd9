"""Show the current downloads under readable names, and nothing left from earlier requests."""

import filecmp
import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from lightsift.errors import InputError

_LONGEST_NAME = 150


def safe_name(name: str) -> str:
    """A plain file name that cannot leave its folder or hide in it.

    >>> safe_name("../../a b.fits")
    'a_b.fits'
    """
    return re.sub(r"[^A-Za-z0-9.+-]", "_", name)[-_LONGEST_NAME:].lstrip("._-") or "unnamed"


def publish(files: Mapping[str, Path], folder: Path, ledger: Path) -> None:
    """Link each cached file to its name within ``folder``.

    The ledger lists what was put there, so that nobody else's file is replaced or removed.
    """
    ours = set(json.loads(ledger.read_text())) if ledger.exists() else set()
    for name, source in files.items():
        if name not in ours and (folder / name).exists() and not _is_same(source, folder / name):
            raise InputError(f"{folder / name} is in the way of a download: move or delete it")
    _write_ledger(ledger, ours | set(files))
    for name, source in files.items():
        if not _is_same(source, folder / name):
            _link(source, folder / name)
    for name in ours - set(files):
        (folder / name).unlink(missing_ok=True)
    _write_ledger(ledger, set(files))


def _is_same(source: Path, target: Path) -> bool:
    return target.exists() and filecmp.cmp(source, target)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    draft = target.with_name(f".{target.name}.part")
    draft.unlink(missing_ok=True)
    try:
        draft.hardlink_to(source)
    except OSError:  # some file systems have no links
        shutil.copy2(source, draft)
    draft.replace(target)


def _write_ledger(ledger: Path, names: set[str]) -> None:
    draft = ledger.with_suffix(".part")
    draft.write_text(json.dumps(sorted(names)))
    draft.replace(ledger)
