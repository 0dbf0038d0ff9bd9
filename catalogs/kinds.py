"""The kinds of variable that the usual names of types stand for, in VSX, Gaia, SIMBAD and ZTF."""

import re

_RR_LYRAE = "rr|rrl|rrlyr|rrlyrae"
_ECLIPSING = "e|ecl|eb|eclbin|eclipsing"  # EB is any binary to SIMBAD, and β Lyrae to VSX
_NAMES = {
    "rr_lyrae_ab": f"rrab|rr0|blazhko|rrlyraefm|{_RR_LYRAE}",
    "rr_lyrae_c": f"rrc|rr1|rrlyraefo|{_RR_LYRAE}",
    "rr_lyrae_d": f"rrd|rr01|rrlyraedm|{_RR_LYRAE}",
    "cepheid": "[ad]?cep|dceps|cepii|t2cep|cw[ab]?|(classical|popii|multimode)cepheid",
    "delta_scuti": "dsctc?|hads|sxphe|deltascuti",
    "eclipsing_detached": f"ea|algol|betapersei|{_ECLIPSING}",
    "eclipsing_contact": f"ew|wuma|wursaemaj|betalyrae|{_ECLIPSING}",
    "rotational": "rot|by|bydra|rs|rscvn|solarlike",
    "long_period": "lpv|m|mira|sr[abcds]?|semiregpv",
    "stochastic": "agn|qso|blazar|bllac|yso",
    "transient": "(sl)?sn(i[a-z]*)?|nova",
    "constant": "cst|const",
}


def kinds_of(name: str) -> set[str]:
    """Every kind that an object of this type may be; none if the name is not understood.

    >>> kinds_of("RRAB/BL"), kinds_of("cepheid_type_2"), kinds_of("EW|MISC")
    ({'rr_lyrae_ab'}, {'cepheid'}, set())
    """
    # In VSX, | separates alternatives and + types that both apply.
    parts = [_kinds_of_one(part.partition("/")[0].lower()) for part in re.split(r"[|+]", name)]
    return set().union(*parts) if all(parts) else set()


def _kinds_of_one(name: str) -> set[str]:
    bare = re.sub(r"\(.*\)|[\W_]", "", name)
    return {
        kind
        for kind, pattern in _NAMES.items()
        if f"{name}_".startswith(f"{kind}_") or re.fullmatch(pattern, bare)
    }
