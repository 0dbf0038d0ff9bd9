import numpy as np
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from lightsift.catalogs.sky import group_positions, link_positions, nearest

ARCSEC = 1 / 3600


def crowd(seed, size=40):
    """Around RA 0, where coordinates wrap."""
    ra, dec = np.random.default_rng(seed).uniform(-4, 4, (2, size)) * ARCSEC
    return ra % 360, dec + 50


def test_nearest_agrees_with_astropy():
    stars, others = crowd(1), crowd(2)
    index, separation = nearest(*stars, *others, 0.7)
    expected, angle, _ = SkyCoord(*stars, unit="deg").match_to_catalog_sky(
        SkyCoord(*others, unit="deg")
    )
    near = angle.arcsec < 0.7
    assert 0 < near.sum() < len(near)
    np.testing.assert_array_equal(index, np.where(near, expected, -1))
    np.testing.assert_allclose(separation[near], angle.arcsec[near], atol=1e-6)


def test_missing_positions_match_nothing():
    assert nearest([np.nan, 1], [np.nan, 1], [np.nan, 1], [0, 1], 1)[0].tolist() == [-1, 1]
    assert nearest([1], [1], [], [], 1)[0].tolist() == [-1]
    assert group_positions([np.nan, np.nan], [0, 0], 1).tolist() == [0, 1]


@given(st.integers(0, 1000))
def test_groups_are_never_wider_than_the_radius_and_links_never_part_neighbours(seed):
    sky = SkyCoord(*crowd(seed), unit="deg")
    separation = sky[:, None].separation(sky).arcsec
    group, link = group_positions(*crowd(seed), 1), link_positions(*crowd(seed), 1)
    assert len(set(group)) < len(group)
    assert separation[group[:, None] == group].max() <= 1
    assert (link[:, None] == link)[separation < 1].all()


def test_distinct_positions_stay_apart():
    dec = np.array([0, 0.4, 0.5]) * ARCSEC
    assert group_positions([0] * 3, dec, 1, np.array([True, True, False])).tolist() == [0, 1, 1]
