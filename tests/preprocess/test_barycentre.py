import numpy as np
import pytest
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.time import Time
from astropy.utils import iers

from lightsift.preprocess.barycentre import to_barycentre

MJD = np.linspace(51000.3, 60400.7, 23)
RA, DEC = np.linspace(0, 350, 23), np.linspace(-85, 85, 23)


@pytest.mark.parametrize("system", ["MJD_UTC", "MJD_TAI", "HJD_UTC", "BJD_TCB"])
def test_agrees_with_astropy_to_milliseconds(system):
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        time = Time(MJD, format="mjd", location=EarthLocation.from_geocentric(0, 0, 0, "m"))
        stars = SkyCoord(RA, DEC, unit="deg")
        expected = time.tdb + time.light_travel_time(stars)
        given = {
            "MJD_UTC": time,
            "MJD_TAI": time.tai,
            "HJD_UTC": time + time.light_travel_time(stars, "heliocentric"),
            "BJD_TCB": expected.tcb,
        }[system].mjd
    found = to_barycentre(given, system, RA, DEC, np.arange(len(RA)))
    assert np.abs(found - expected.mjd).max() * 86400 < 0.005


def test_an_epoch_does_not_depend_on_the_others():
    together = to_barycentre(MJD, "MJD_UTC", RA, DEC, np.arange(len(RA)))
    assert to_barycentre(MJD[7:8], "MJD_UTC", RA, DEC, np.array([7]))[0] == together[7]
