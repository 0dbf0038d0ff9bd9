import csv
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from lightsift.catalogs import writer
from lightsift.catalogs.exhibit import MAX_EPOCHS, PERIODOGRAM_POINTS, Exhibit
from lightsift.catalogs.report import pick_exhibits, write_report
from lightsift.catalogs.settings import ReportSettings
from lightsift.catalogs.spreadsheet import guard
from lightsift.readers.labels import read_labels
from lightsift.readers.settings import LabelSettings
from lightsift.screening.shortlist import read_verdicts

# One browser serves every test here.
pytestmark = pytest.mark.xdist_group("browser")

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
MARKUP = "</script><img src=x onerror=alert(1)>"
IDS = [MARKUP, "=1+1", "170587115523932323", "170587115523932324", "007", "__proto__"]
CLASSES = ["<script>", "=SUM(A1)"]


def exhibit_of(object_id, n_epochs=40, n_frequencies=50):
    generator = np.random.default_rng(0)
    time = np.sort(generator.uniform(58000, 58100, n_epochs))
    return Exhibit(
        object_id,
        unit="mag",
        bands=("<b>",),
        n_epochs=n_epochs,
        time=time,
        value=15 + np.sin(time),
        error=np.full(n_epochs, 0.1),
        band=np.zeros(n_epochs, np.uint8),
        is_limit=np.arange(n_epochs) == 3,
        frequency=np.linspace(0.01, 10, n_frequencies),
        power=generator.random(n_frequencies),
    )


@pytest.fixture
def catalog():
    first = np.array([0.9, 0.2, 0.8, 0.4, 0.99, 0.1])
    return pa.table(
        {
            "object_id": IDS,
            "ra": [359.9, 0.1, 0.2, 0.3, None, 0.5],
            "dec": [-1.5, 2, 3, 4, None, 5],
            "status": ["ok"] * 6,
            "survey": ["ZTF"] * 6,
            "n_obs": [40] * 6,
            "period": [6.28, 10.0, None, 0.5, 2.0, 100.0],
            "amplitude_g": [1.0] * 6,
            "predicted_class": [CLASSES[int(chance < 0.5)] for chance in first],
            "probability": np.maximum(first, 1 - first),
            f"prob_{CLASSES[0]}": first,
            f"prob_{CLASSES[1]}": 1 - first,
            "out_of_domain": np.arange(6) == 4,
            "split": ["train", "", "", "test", "test", "test"],
            "outlier_score": [5.0, 6, 4, 3, 2, 1],
            "outlier_reason": [MARKUP, "dips", "flares", "dips", "", ""],
            "neighbours": ["007;elsewhere"] * 6,
        }
    )


@pytest.fixture
def report(store, tmp_path):
    def write(catalog, n_outliers=5, labels=None, exhibits=None, **settings):
        path, stored, settings = (
            tmp_path / "report.html",
            store(catalog),
            ReportSettings(**settings),
        )
        shortlist = catalog[:n_outliers]
        if exhibits is None:
            exhibits = [exhibit_of(one) for one in pick_exhibits(stored, shortlist, settings)]
        manifest = {"counts": {"epochs_read": 1234}, "versions": {"lightsift": "1"}}
        write_report(path, stored, shortlist, exhibits, labels, manifest, settings)
        return path

    return write


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on any console message, script error or request."""
    page, troubles = browser.new_page(offline=True), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("request", lambda call: call.is_navigation_request() or troubles.append(call.url))

    def open_report(path):
        page.goto(path.as_uri())
        wait_for_paint(page)
        return page

    yield open_report
    wait_for_paint(page)
    page.close()
    assert not troubles


def wait_for_paint(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def listed(page):
    return page.locator("#objects tbody td:nth-child(2)").all_text_contents()


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_list_sorts_and_filters(catalog, report, visit):
    page = visit(report(catalog))
    assert listed(page) == IDS[:5]
    page.click("th >> text=Period")
    assert listed(page) == [IDS[row] for row in (3, 4, 0, 1, 2)]
    page.click("th >> text=Period")
    assert listed(page) == [IDS[row] for row in (1, 0, 4, 3, 2)]
    page.fill("#search", "DIPS")
    assert listed(page) == [IDS[1], IDS[3]]
    page.select_option("#class-filter", CLASSES[0])
    assert listed(page) == []
    assert page.is_hidden("#object")
    page.fill("#search", "")
    page.click("#show-examples")
    assert set(listed(page)) == {IDS[0], IDS[2], IDS[4]}


def test_keys_give_verdicts_that_outlive_the_page_and_export_as_text(catalog, report, visit):
    page = visit(report(catalog))
    press(page, "icjaou")
    page.keyboard.type("lnova\n")
    page.reload()
    page.select_option("#verdict-filter", "unvetted")
    assert listed(page) == [IDS[2], IDS[4]]
    with page.expect_download() as download:
        page.click("#export")
    with download.value.path().open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["object_id", "verdict", "label", "ra", "dec"],
            [MARKUP, "interesting", "", "359.9", "-1.5"],
            ["'=1+1", "ordinary", "'=SUM(A1)", "0.1", "2"],
            [IDS[3], "artefact", "", "0.3", "4"],
            ["007", "", "nova", "", ""],
        ]
    labels = read_labels(download.value.path(), LabelSettings())
    assert labels["object_id"].to_pylist() == [IDS[row] for row in (0, 1, 3, 4)]
    assert labels["label"].to_pylist() == ["", CLASSES[1], "", "nova"]
    verdicts = read_verdicts(download.value.path())["verdict"]
    assert verdicts.to_pylist() == ["interesting", "ordinary", "artefact"]
    texts = ["=1", "'=1", "-12", "-x", "@", "'", "a"]
    cells = page.evaluate("(texts) => texts.map(csvCell)", texts)
    assert [cell[1:-1] for cell in cells] == guard(pa.array(texts)).to_pylist()


def test_markup_stays_text(catalog, report, visit):
    page = visit(report(catalog, labels=[MARKUP, *CLASSES, *CLASSES, ""], title=MARKUP))
    for selector in ("h1", "#object-id", "#reason"):
        assert page.text_content(selector) == MARKUP
    assert MARKUP in page.text_content("#facts")
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_an_object_is_drawn_with_its_folds_links_and_neighbours(catalog, report, visit):
    page = visit(report(catalog))
    captions = page.locator("#panels figcaption b").all_text_contents()
    assert captions == ["Light curve", "P = 6.28 d", "2P = 12.56 d", "Periodogram"]
    drawn = page.evaluate("epochsOf(data.objects[0].curve).map((one) => [one.time, one.value])")
    exhibit = exhibit_of(MARKUP)
    np.testing.assert_allclose(drawn, np.c_[exhibit.time, exhibit.value], atol=1e-6, rtol=0)
    assert page.evaluate(
        """[...document.querySelectorAll("canvas")].every((canvas) => canvas.getContext("2d")
            .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean))"""
    )
    assert "Coord=359.900000%20-1.500000" in page.get_attribute("text=SIMBAD", "href")
    page.click("#panels figure:last-child canvas")
    assert "your choice" in page.text_content("#panels")
    page.click("#likeness >> text=007")
    assert page.text_content("#object-id") == "007"


def test_counts_and_scores_cover_every_batch(catalog, report, visit, monkeypatch):
    monkeypatch.setattr(writer, "_ROWS_PER_BATCH", 4)
    page = visit(report(catalog, labels=[CLASSES[1]] * 5 + [""]))
    assert page.locator("#headline dd").all_text_contents() == ["6", "240", "5", "5", "1", "0.333"]
    assert page.locator(".confusion td").all_text_contents() == ["", "", "2", "2"]
    assert "left out 1 learned from" in page.text_content("#scores")
    assert "epochs read1,234" in page.text_content("#counts")
    assert page.locator("#simulated").count() == 0


def test_simulated_data_is_called_so_and_gets_no_links(catalog, report, visit):
    catalog = catalog.drop_columns("survey").append_column("survey", [["simulated ZTF"] * 6])
    page = visit(report(catalog, labels=["unheard of"] * 6))
    assert "Simulated data" in page.inner_text("header")
    assert page.locator("a").count() == 0
    assert "map the labels to its classes" in page.inner_text("#scores")


@pytest.mark.parametrize("n_rows", [0, 3])
def test_a_catalog_of_ids_alone_has_a_report(n_rows, catalog, report, visit):
    bare = catalog.select(["object_id"])[:n_rows]
    exhibits = [exhibit_of(IDS[0], 0, 0), exhibit_of(IDS[1], 1, 0)]
    page = visit(report(bare, labels=["a"] * n_rows, exhibits=exhibits))
    press(page, "ic")
    assert listed(page) == IDS[:n_rows]
    assert page.is_hidden("#scores")


def test_examples_are_the_surest_of_each_class_within_the_domain(catalog, store, monkeypatch):
    monkeypatch.setattr(writer, "_ROWS_PER_BATCH", 2)
    settings = ReportSettings(outliers=1, examples_per_class=2)
    picked = pick_exhibits(store(catalog), catalog[3:], settings)
    assert picked == [IDS[row] for row in (3, 0, 2, 5, 1)]


def test_thinning_keeps_a_flare_and_the_highest_peak():
    exhibit = exhibit_of("a", 70_000, 200_000)
    exhibit.value[12_345], exhibit.power[54_321] = 5, 2
    thin = exhibit.thinned()
    assert len(thin.time) <= MAX_EPOCHS and len(thin.power) <= PERIODOGRAM_POINTS
    assert thin.time[thin.value.argmin()] == exhibit.time[12_345]
    assert thin.frequency[thin.power.argmax()] == exhibit.frequency[54_321]


def test_the_fullest_report_stays_under_15_megabytes(report):
    n_rows, names = 20_000, [f"class {number}" for number in range(20)]
    generator = np.random.default_rng(0)
    catalog = pa.table(
        {
            "object_id": [f"{row:030}" for row in range(n_rows)],
            "predicted_class": generator.choice(names, n_rows),
            **dict.fromkeys(
                ["member_ids", "outlier_reason", "flags"], pa.repeat("x" * 999, n_rows)
            ),
            **dict.fromkeys(["probability", "ra", "dec", "period"], generator.random(n_rows)),
            **{f"prob_{name}": generator.random(n_rows) for name in names},
        }
    )
    long = exhibit_of("", MAX_EPOCHS, PERIODOGRAM_POINTS)
    exhibits = [replace(long, object_id=one) for one in catalog["object_id"].to_pylist()]
    labels = generator.choice(names, n_rows)
    path = report(catalog, n_rows, labels, exhibits, outliers=500, examples_per_class=100)
    assert 10e6 < path.stat().st_size < 15e6
