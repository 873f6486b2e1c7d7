"""Time is put in order only where its labels leave no doubt, and otherwise keeps the file's."""

import random
import unicodedata

import numpy as np
import pytest

import trilode
from trilode.io.tables.labels import Axis
from trilode.io.tables.long import cell_numbers


def table(labels, name="time"):
    rows = (f'{well},"{label}",{n}.5\n' for well in "AB" for n, label in enumerate(labels))
    return f"well,{name},value\n" + "".join(rows)


@pytest.mark.parametrize(
    "labels",
    [
        "11/2020|12/2020|01/2021|02/2021",
        "9/2020|12/2020|1/2021",
        "11.2020|12.2020|1.2021",
        "112020|122020|012021",
        "2020-11|2020-12|2021-01|2021-02",
        "2020.1|2020.9|2020.10|2021.1",
        "2020M9|2020M10|2021M1",
        "Nov 2020|December 2020|Jan 2021",
        "Nov.98|Dec.99|Jan.00",
        "Q3 2020|Q4 2020|Q1 2021",
        "2020Q4|2021Q1|2021Q2",
        "4Q19|1Q20|2Q20",
        "2020-W52|2021-W01|2021-W10",
        "Day-1|Day-3|Day-7|Day-14",
        "Day-0|Day-2|Week-1",
        "D-7|D-1|D0|D1|D7",
        "Day -14|Day -7|Day 1",
        "-30 min|0|30 min|1 h",
        "D0|D7|D14|M1|M3",
        "1w|2w|1m|6m|1y",
        "15m|30m|1h|2h",
        "Baseline|Week 4|Week 12|Month 6",
        "W1D1|W1D5|W2D1",
        "t=0 h|t=2 h|t=10 h",
        "0 h|2 h post infection|1 d post infection",
        "t0h|t6h|t1d",
        "V1|V2|V10",
    ],
)
def test_labels_with_one_reading_are_sorted_from_any_order(read, labels):
    labels = labels.split("|")
    for seed in range(4):
        given = random.Random(seed).sample(labels, len(labels)) if seed else labels
        data = read(table(given))
        assert data.time.values.tolist() == labels
        assert data.values[0].tolist() == [given.index(label) + 0.5 for label in labels]


@pytest.mark.parametrize(
    "labels",
    [
        "Screening|Baseline|Week 4|Week 8",
        "Baseline|Week 8|Follow-up|Week 4 extension",
        "Day 1|Day 2|Pre-discharge",
        "Day-14|Day-7|Day-1",
        "Day -7|Baseline|Day 7",
        "C1D1|C1D15|C2D1",
        "Visit 1 (Day 14)|Visit 2 (Month 1)|Visit 3 (Day 3 of cycle 2)",
        "24 h before|2 h before|1 h after",
        "3 days before|1 day before",
        "2 h heat|30 min recovery",
        "6h|24h|1m|3m",
        "5m|30m|1d",
        "egg|L1|L2|pupa|adult",
        "zygote|2-cell|4-cell|morula|E6.5",
        "G1|S|G2|M",
        "S2|S1|M1",
        "V6|V12|T1",
        "Q3|Q4|Q1|Q2",
        "Oct|Nov|Dec|Jan",
        "Nov-20|Dec-20|Jan-21",
        "Dec 30|Dec 31|Jan 32",
        "11/20|12/20|01/21",
        "2019-20|2020-21",
        "22:00|23:00|00:00|01:00",
        "ZT18|ZT22|ZT2",
        "20-22 h|22-24 h|1-2 d",
    ],
)
def test_other_labels_keep_the_files_order_in_silence(read, labels):
    assert read(table(labels.split("|"))).time.values.tolist() == labels.split("|")


def test_two_readings_that_disagree_leave_the_order_and_say_so(read):
    with pytest.warns(trilode.TrilodeWarning, match="keeps the file's order"):
        assert read(table(["30m", "1d", "5m"])).time.values.tolist() == ["30m", "1d", "5m"]


@pytest.mark.parametrize(
    "labels", ["01/02/2024|03/02/2024|02/03/2024", "20-11-25|20-12-25|21-01-25"]
)
def test_doubtful_dates_that_ascend_stay_as_they_are(read, labels):
    with pytest.warns(trilode.TrilodeWarning, match="stay text, in the file's order"):
        assert read(table(labels.split("|"))).time.values.tolist() == labels.split("|")


@pytest.mark.parametrize(("name", "labels"), [("month", [11, 12, 1, 2]), ("week", ["W52", "W1"])])
def test_numbered_months_and_weeks_may_pass_new_year(read, name, labels):
    assert read(table(labels, name))[name].values.tolist() == labels


def test_a_series_that_starts_late_in_the_year_is_no_new_year(read):
    assert read("id,month,value\na,11,1\na,12,2\nb,1,3\nb,11,4\n").month.values.tolist() == [
        1,
        11,
        12,
    ]


def test_a_visit_that_the_first_patient_missed_keeps_its_place(read):
    visits = {"A": "Screening,Week 4", "B": "Screening,Baseline,Week 4,End", "C": "Baseline,End"}
    rows = "".join(f"{who},{visit},1.5\n" for who in visits for visit in visits[who].split(","))
    data = read(f"patient,visit,value\n{rows}")
    assert data.visit.values.tolist() == ["Screening", "Baseline", "Week 4", "End"]


@pytest.mark.parametrize("axes", ["well,year+month", "well,month+year"])
def test_a_year_folded_with_its_month_follows_the_calendar(read, axes):
    months = ["2020,Nov", "2020,Dec", "2021,Jan", "2021,Nov"]
    rows = "".join(f"{well},{month},{n}\n" for well in "AB" for n, month in enumerate(months))
    assert read(f"well,year,month,value\n{rows}", axes=axes).values[0].tolist() == [0, 1, 2, 3]


def test_labels_that_only_differ_in_their_encoding_are_one(read):
    dose, other = "5 µM café", unicodedata.normalize("NFD", "5\N{NO-BREAK SPACE}µM café")
    text = f"gene,dose,value\ng,{dose},1\ng,none,2\nh,{other},3\nh,none,4\n"
    assert read(text).values.tolist() == [[1, 2], [3, 4]]
    assert read(text, select={"dose": [other, "none"]}).dose.values.tolist() == [dose, "none"]
    symbols = read(f"id,a,b\np,{dose},x\nq,{other},{dose}\n")
    assert symbols.attrs["alphabet"] == [dose, "x"]


def test_cells_past_two_billion_get_their_own_numbers():
    axis = Axis("a", np.array([0, 1999], np.int16), np.arange(2000))
    assert cell_numbers([axis] * 3).tolist() == [0, 2000**3 - 1]
