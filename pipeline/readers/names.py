"""Column names: how they are compared, and the usual ones for each role."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

_BRACKETS = re.compile(r"[(\[](.*?)[)\]]")
_FINK_PREFIX = re.compile(r"^[idvr]:")
_REDUCTION = re.compile(r"[-_\N{MINUS SIGN}\N{EN DASH}]\s*(24\d{5}(?:\.\d+)?)")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without its case, punctuation, unit or time offset.

    >>> [key(name) for name in ("Mag_Err", "flux (mJy)", "i:jd", "HJD-2450000")]
    ['magerr', 'flux', 'jd', 'hjd']
    """
    bare = _REDUCTION.sub("", _BRACKETS.sub("", _FINK_PREFIX.sub("", name.strip())))
    return re.sub(r"[\W_]", "", bare).lower()


@lru_cache(maxsize=256)
def keys(names: str) -> tuple[str, ...]:
    return tuple(key(name) for name in names.split())


def unit_in(name: str) -> str:
    """What a name has in brackets."""
    return found[1].strip() if (found := _BRACKETS.search(name)) else ""


def reduction_in(name: str) -> float:
    """The days that a name such as HJD-2450000 says were subtracted."""
    return float(found[1]) if (found := _REDUCTION.search(name)) else 0


def first_of(candidates: Iterable[str], present: Collection[str]) -> str | None:
    return next((candidate for candidate in candidates if candidate in present), None)


# The time system that a name stands for and the days that make it a JD or an MJD; best first.
DATED_TIMES = {
    name: (system, offset)
    for names, system, offset in [
        ("bjd_tdb bmjd_tdb", "BJD_TDB", 0),
        ("btjd", "BJD_TDB", 2457000),
        ("bkjd", "BJD_TDB", 2454833),
        ("bjd_tcb bmjd_tcb", "BJD_TCB", 0),
        ("bjd bmjd bjd_utc", "BJD", 0),
        ("hjd hjd_utc hmjd mhjd", "HJD_UTC", 0),
        ("mjd_tai midpoint_mjd_tai", "MJD_TAI", 0),
        ("mjd mjd_utc mjd_obs obs_mjd mjd_mid time_mjd t_mjd modified_julian_date", "MJD_UTC", 0),
        ("jd jd_utc jd_obs obs_jd jd_mid time_jd julian_date", "MJD_UTC", 0),
    ]
    for name in keys(names)
}

# Times that may be days of the calendar, and the columns that may hold their times of day.
CALENDAR_TIMES = keys("datetime timestamp date_obs obs_date ut_date date")
CLOCK_TIMES = keys("ut utc ut_time utc_time time_ut time_utc time_obs")

# For each field of `ColumnSettings`, best first.
USUAL = {
    "object_id": keys(
        "object_id dia_object_id oid source_id obj_id master_id snid star_id target_id lc_id "
        "gaia_id light_curve_id series_id trajectory_id traj_id ztf_id asas_sn_id kepid kic "
        "tic_id tic epic object object_name star_name source_name target_name star name id "
        "source target"
    ),
    "time": (
        *DATED_TIMES,
        *keys("time t times obs_time"),
        *CALENDAR_TIMES,
        *keys("days day epoch step frame"),
    ),
    "band": keys(
        "band filter passband bandpass filter_code filter_name band_name phot_filter flt filt fid "
        "filter_id bands filters"
    ),
    "mag": keys("mag magnitude mags mag_psf psf_mag mag_auto mag_ab ab_mag mag_cal m"),
    "mag_err": keys(
        "mag_err mag_error magnitude_err magnitude_error e_mag err_mag d_mag sigma_mag sig_mag "
        "mag_sigma mag_unc mag_uncertainty mag_errs sigma_psf mag_psf_err psf_mag_err mag_err_psf "
        "mag_err_auto mag_auto_err e_magnitude m_err dm"
    ),
    "flux": keys(
        "flux flux_ujy flux_mjy flux_njy flux_jy ujy psf_flux pdcsap_flux sap_flux rel_flux "
        "relative_flux norm_flux normalized_flux value values counts rate signal strain y"
    ),
    "flux_err": keys(
        "flux_err flux_error e_flux err_flux d_flux sigma_flux flux_sigma flux_unc f_err "
        "flux_uncertainty value_error y_err dy"
    ),
    "limit_mag": keys(
        "limit_mag lim_mag mag_lim mag_limit limiting_mag limiting_magnitude diff_mag_lim limit "
        "upper_limit upper_lim"
    ),
    "is_limit": keys(
        "is_limit is_upper_limit is_ul upper_limit upper_lim ul limit non_detection fainter_than"
    ),
    "quality": keys("catflags sap_quality quality quality_flag quality_flags flag flags"),
    "ra": keys("ra ra_deg raj2000 ra_j2000 ra_icrs obj_ra mean_ra right_ascension ra2000"),
    "dec": keys(
        "dec decl dec_deg de_deg dej2000 decj2000 de_icrs dec_icrs obj_dec mean_dec declination "
        "dec2000 de"
    ),
}
# For archives whose files have no ids, until a user joins several and adds a column.
ANY_ID = " ".join(USUAL["object_id"])
PLAIN_ERRORS = keys("err error errors sigma uncertainty unc e")
LABELS = keys("label class type var_type classification class_name true_target target category")
