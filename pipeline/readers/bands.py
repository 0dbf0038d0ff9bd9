"""Band names: one spelling for a survey's filters, and matching them to a model's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from lightsift.curves import Curves, Mask
from lightsift.readers.surveys import AAVSO, GAIA, OGLE
from lightsift.readers.words import is_among, join_words, mentions

ZTF_FILTERS = {"1": "g", "2": "r", "3": "i"}
KEPLER_BANDS = ("Kepler", "Kp", "KP", "kepler", "kp", "K2")

_ZTF_SPELLING = re.compile(r"(?:(?i:ztf[ _:.-]*([gri])|([gri])[ _-]ztf)|z([gri])|Z([GRI]))")
# Where one of these is present, capitals mean something: Gaia's G is not g, nor Johnson's R r.
_CAPITAL_SYSTEMS = ("B", "V", "BP", "RP")


def canonical_band(name: str, renames: Mapping[str, str] | None = None) -> str:
    """The name under which a band is stored.

    >>> [canonical_band(name) for name in ("zg", "ZTF_g", "ztfr", "G", "V_CSS")]
    ['g', 'g', 'r', 'G', 'V_CSS']
    """
    if renames and name in renames:
        return renames[name]
    if ztf := _ZTF_SPELLING.fullmatch(name):
        return canonical_band("".join(ztf.groups("")).lower(), renames)
    return name


def match_bands(curves: Curves, names: Sequence[str]) -> Curves:
    """The same curves, with other spellings of the bands in ``names`` replaced by those names.

    Any other band keeps its name. Each object is judged by its own survey and bands.
    """
    if set(curves.bands) <= set(names):
        return curves
    owner = curves.owner
    foldable = _case_is_free(curves) & set(names).isdisjoint(_CAPITAL_SYSTEMS)
    bands = sorted({*curves.bands, *names})
    band = curves.band_codes(bands)
    for name in sorted(set(curves.bands) - set(names)):
        twin = next((twin for twin in names if _spelling(twin) == _spelling(name)), None)
        if twin is None:
            continue
        allowed = ~_has_band(curves, twin)
        if twin.lower() == name.lower() and name not in KEPLER_BANDS:
            # A lone I or U is Johnson's or Cousins'.
            allowed &= foldable & (name not in "IU" or _has_band(curves, "G", "R"))
        band[(curves.band == curves.bands.index(name)) & allowed[owner]] = bands.index(twin)
    used = np.unique(band)
    renamed = replace(
        curves,
        bands=tuple(bands[code] for code in used) or ("",),
        band=np.searchsorted(used, band).astype(np.uint8),
    )
    return renamed.with_epochs(np.lexsort((curves.time, band, owner)), curves.offsets)


def unknown_bands(curves: Curves, names: Sequence[str]) -> pa.Array:
    """For each object, those of its bands that are not in ``names``, joined by ";"."""
    starts = curves.series_offsets()[:-1]
    bands = pa.array([name or "(unnamed)" for name in curves.bands]).take(curves.band[starts])
    unknown = ~is_among(pa.array(curves.bands, pa.string()), *names)[curves.band[starts]]
    return join_words(bands.filter(unknown), curves.owner[starts][unknown], len(curves))[0]


def _spelling(name: str) -> str:
    # ZTF, SDSS and Rubin all number g, r and i as 1, 2 and 3.
    return "kepler" if name in KEPLER_BANDS else ZTF_FILTERS.get(name, name).lower()


def _has_band(curves: Curves, *names: str) -> Mask:
    return curves.count(np.isin(curves.bands, names)[curves.band]) > 0


def _case_is_free(curves: Curves) -> Mask:
    surveys = [mentions(curves.objects["survey"], survey) for survey in (AAVSO, GAIA, OGLE)]
    return ~np.any(surveys, axis=0) & ~_has_band(curves, *_CAPITAL_SYSTEMS)
