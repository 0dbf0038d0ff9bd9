"""Keep text from being run as a formula when a CSV file is opened in a spreadsheet."""

import pyarrow as pa
import pyarrow.compute as pc

# Text that already starts with apostrophes gets one more, so that `unguard` is exact.
FORMULA = r"^'*[=+\-@\t\r]"
SIGNED_NUMBER = r"^[+\-][0-9.]+$"


def guard(text: pa.Array) -> pa.Array:
    """Put an apostrophe before what a spreadsheet would take for a formula.

    >>> guard(pa.array(["=1+1", "-12", "RRab"])).to_pylist()
    ["'=1+1", '-12', 'RRab']
    """
    return pc.if_else(_is_formula(text), pc.utf8_replace_slice(text, 0, 0, "'"), text)


def unguard(text: pa.Array) -> pa.Array:
    """The inverse of `guard`."""
    rest = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(pc.and_(pc.starts_with(text, "'"), _is_formula(rest)), rest, text)


def _is_formula(text: pa.Array) -> pa.Array:
    return pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, SIGNED_NUMBER)
    )
