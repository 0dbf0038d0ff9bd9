"""Text columns as integer codes, and the ";"-joined lists in a batch's object table."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Indices, Mask, offsets_of

Column: TypeAlias = pa.Array | pa.ChunkedArray


class Coded(NamedTuple):
    """Row ``i`` reads ``names[codes[i]]``. The names are sorted and distinct."""

    codes: Indices
    names: pa.Array

    @classmethod
    def of(cls, text: Column) -> "Coded":
        """Encode text that has no nulls."""
        names = pc.unique(text).sort()
        return cls(np.asarray(pc.index_in(text, names)).astype(np.int64), names)

    @classmethod
    def constant(cls, name: str, n_rows: int) -> "Coded":
        return cls(np.zeros(n_rows, np.int64), _text_array(name))

    @classmethod
    def spread(cls, text: "Coded | str", n_rows: int) -> "Coded":
        return cls.constant(text, n_rows) if isinstance(text, str) else text

    @classmethod
    def choose(cls, codes: Indices | Mask, names: Sequence[str] | Column) -> "Coded":
        """Like the constructor, for names in any order and with repeats."""
        known = cls.of(names if isinstance(names, Column) else pa.array(names, pa.string()))
        return cls(known.codes[codes.astype(np.int64, copy=False)], known.names)

    def renamed(self, rename: Callable[[str], str]) -> "Coded":
        names = [rename(name) for name in self.names.to_pylist()]
        return self if names == self.names.to_pylist() else Coded.choose(self.codes, names)

    def among(self, *names: str) -> Mask:
        return is_among(self.names, *names)[self.codes]

    def at(self, rows: Indices) -> pa.Array:
        if len(self.names) == len(rows) == 1:
            return self.names
        return self.names.take(self.codes[rows])


def is_among(text: Column, *names: str) -> Mask:
    return np.asarray(pc.is_in(text, _text_array(*names)))


def mentions(text: Column, word: str) -> Mask:
    """Which of these lists have the word."""
    words, rows = split_words(text)
    return np.bincount(rows[is_among(words, word)], minlength=len(text)) > 0


def split_words(text: Column) -> tuple[pa.Array, Indices]:
    """The words of all lists, and the row that each came from."""
    lists = pc.split_pattern(one_chunk(text), ";")
    return lists.flatten(), np.asarray(pc.list_parent_indices(lists))


def join_words(words: Column, group: Indices, n_groups: int) -> tuple[pa.Array, Indices]:
    """Each group's distinct words as a sorted list, and where in its list each word went."""
    coded = Coded.of(words)
    n_names = max(len(coded.names), 1)
    pairs, pair_of_word = np.unique(group * n_names + coded.codes, return_inverse=True)
    offsets = offsets_of(np.bincount(pairs // n_names, minlength=n_groups))
    lists = pa.LargeListArray.from_arrays(offsets, coded.names.take(pairs % n_names))
    return pc.binary_join(lists, ";"), pair_of_word - offsets[group]


def merge_lists(text: Column, group: Indices, n_groups: int) -> pa.Array:
    """The union of the lists in each group."""
    words, rows = split_words(text)
    spoken = ~is_among(words, "")
    return join_words(words.filter(spoken), group[rows[spoken]], n_groups)[0]


def add_flag(flags: Column, flag: str, where: Mask) -> Column:
    """Add a word to the marked lists."""
    if not where.any():
        return flags
    longer = pc.binary_join_element_wise(flags, pc.if_else(where, flag, ""), ";")
    return merge_lists(longer, np.arange(len(flags)), len(flags))


def split_members(objects: pa.Table) -> tuple[pa.Array, Indices]:
    """Every member id, and its row. A lone member's id may itself hold a semicolon."""
    members = one_chunk(objects["member_ids"])
    alone = pc.equal(members, one_chunk(objects["object_id"]))
    words, rows = split_words(pc.if_else(alone, "", members))
    return pc.if_else(alone.take(rows), members.take(rows), words), rows


def one_chunk(column: Column) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


@lru_cache(maxsize=256)
def _text_array(*names: str) -> pa.Array:
    return pa.array(names, pa.string())
