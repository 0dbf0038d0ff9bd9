"""Tables as people, Windows and spreadsheets save them."""

import re

import numpy as np
import pytest

from lightsift.errors import InputError
from tests.readers.helpers import assert_same, column, epochs, load, write

TABLE = epochs(["007", "NA"])
CSV = TABLE.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)

SAME_TABLE = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "aligned": TABLE.to_string(index=False),
    "aligned with decimal commas": TABLE.to_string(index=False, decimal=","),
    "index": TABLE.to_csv(),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old Mac": CSV.replace("\n", "\r"),
    "title rows": "My stars, by time,,,\nExported 2024,,,,\n,,,,\n" + CSV,
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "empty rows": CSV.replace("\n", "\n\n,,,,\n"),
    "other case": "Object ID,MJD,Filter,Magnitude (mag),Mag Error\n" + BODY,
    "commented header": "# time and mag\n# " + CSV.replace(",", " ") + "# the end\n",
    "units row": f"{HEADER}\n,d,,mag,mag\n---,---,---,---,---\n{BODY}",
    "spaces": CSV.replace(",", " , "),
    "trailing commas": HEADER + "\n" + BODY.replace("\n", ",,\n"),
    "repeated header": CSV.replace("\nNA", f"\n{HEADER}\nNA", 1),
    "footer": CSV + "Exported by a spreadsheet\n",
    "totals": CSV + "Total,936000.1,,250.2,0.5\n",
    "thousands": re.sub(r",(5\d)(\d{3}\.\d+)", r',"\1,\2"', CSV),
    "id kept as text": CSV.replace("007,", '"=""007""",'),
    "no last line break": CSV.rstrip(),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_reads_the_same(tmp_path, name):
    assert_same(load(write(tmp_path, SAME_TABLE[name])), load(TABLE))


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr("lightsift.readers.files.text._BLOCK_CHARACTERS", 70)
    path = write(tmp_path, TABLE.assign(note="two\nlines").to_csv(index=False))
    assert_same(load(path), load(TABLE))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (CSV[:-12], "has only 4 of 5 cells"),
        (CSV + "007,58000,5,g,15,3,0,1\n", "has 8 cells under 5"),
        (CSV.replace("007", "1.70587E+17"), "'object_id'.*rounded by a spreadsheet"),
        (CSV.replace("mjd", "when"), "no time column.*when"),
        (CSV.replace("mag,", "light,"), "ingest.columns.mag"),
        (CSV.replace("object_id", "asteroid_id"), "'asteroid_id' may name the objects"),
        (CSV.replace("mag_err", "Mag"), "'mag' and 'Mag'"),
        ('mjd,flux\n58000.5,"1,234"\n', "'flux'.*'1,234' has a decimal or a thousands mark"),
        ("mjd,mag\n58000.5,bright\n58001.5,faint\n", "'mag'.*'bright' is not a number"),
        ("date,mag\n01/02/2024,15\n03/02/2024,15\n", "'01/02/2024' is ambiguous"),
        ("time,mag\n12:30:00,15\n", "no column has the date"),
        ("<html><body>Service unavailable</body></html>", "web page"),
    ],
)
def test_a_rejection_is_one_line_naming_file_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"^[^\n]*curves.csv: .*{cause}[^\n]*$"):
        load(write(tmp_path, text))


@pytest.mark.parametrize(("mark", "flux"), [(",", 1.234), (".", 1234)])
def test_the_decimal_setting_settles_an_ambiguous_number(tmp_path, mark, flux):
    path = write(tmp_path, 'mjd,flux\n58000,"1,234"\n')
    assert load(path, decimal=mark).value.tolist() == [flux]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for(tmp_path, encoding):
    path = write(tmp_path, CSV.replace("007", "Véga"), encoding=encoding)
    with pytest.raises(InputError, match="encoding"):
        load(path)
    assert column(load(path, encoding=encoding), "object_id") == ["NA", "Véga"]


@pytest.mark.parametrize(
    ("cell", "order"),
    [
        ("2024-01-02T12:00:00", "auto"),
        ("2024-01-02 14:00+02:00", "auto"),
        ("2024/01/02 12:00", "auto"),
        ("2024-01-02.5", "auto"),
        ("02.01.2024 12:00", "auto"),
        ("2 Jan 2024 12:00", "auto"),
        ("2/1/2024 12:00", "dmy"),
        ("1/2/24 12:00 PM", "mdy"),
    ],
)
def test_dates(tmp_path, cell, order):
    curves = load(write(tmp_path, f"time,mag\n{cell},15\n"), date_order=order)
    assert curves.time.tolist() == [60311.5]
    assert column(curves, "time_system") == ["MJD_UTC"]


def test_one_day_above_twelve_settles_the_order(tmp_path):
    path = write(tmp_path, "Date,Time,Mag\n02/01/2024,06:00,15\n13/01/2024,18:00,16\n")
    assert load(path).time.tolist() == [60311.25, 60322.75]


def test_signs_before_magnitudes_mark_limits(tmp_path):
    curves = load(write(tmp_path, "mjd,mag,err\n58000,<19.5,\n58001,>19,\n58002,18,0.1\n"))
    assert curves.is_limit.tolist() == [True, True, False]
    assert curves.value.tolist() == [19.5, 19, 18]


def test_sexagesimal_positions(tmp_path):
    curves = load(write(tmp_path, "time,mag,ra,dec\n1,15,01:30:00,-00:30:36\n"))
    np.testing.assert_allclose([column(curves, "ra"), column(curves, "dec")], [[22.5], [-0.51]])
