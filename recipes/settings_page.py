"""Rewrite the tables of docs/configuration.md from the settings' own declarations."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from lightsift.configure import all_settings

PAGE = Path(__file__).parents[1] / "docs" / "configuration.md"
MARK = "<!-- The rest of this page is written by: make docs -->\n"


def current_page() -> str:
    rows = defaultdict(list)
    for key, field in all_settings():
        section, _, name = key.rpartition(".")
        meaning = f"{field.description}{_choices(field.annotation)}".replace("|", r"\|")
        rows[section].append(f"| `{name}` | {_default(field)} | {meaning} |\n")
    tables = [
        f"\n### {f'`[{section}]`' if section else 'Top level'}\n\n"
        f"| Key | Default | Meaning |\n|---|---|---|\n{''.join(lines)}"
        for section, lines in rows.items()
    ]
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "".join(tables)


def _default(field: FieldInfo) -> str:
    is_empty = field.default_factory or field.default in (None, (), {})
    return "" if is_empty else f"`{json.dumps(field.default, default=str)}`"


def _choices(annotation: object) -> str:
    if get_origin(annotation) is Literal:
        return f" ({', '.join(f'`{choice}`' for choice in get_args(annotation))})"
    return "".join(map(_choices, get_args(annotation)))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
