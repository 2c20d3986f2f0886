import io
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from vecsim.report import tables
from vecsim.report.measures import decimals, number
from vecsim.report.sheets import sheets
from vecsim.report.verdict import verdict
from vecsim.study import Metric


def printed(results, width=80):
    console = Console(file=io.StringIO(), width=width)
    tables.show(results, console)
    return console.file.getvalue()


def utilities(by_label):
    return lambda label, _, replication: {"utility": by_label[label][replication]}


def test_means_and_intervals_are_students(made_up):
    results = made_up(["a"], utilities({"a": [0.4, 0.5, 0.6]}))
    assert re.search(r"^a +0\.500 ± 0\.248 ", printed(results), re.M)  # t(2) = 4.303, times 0.1 / sqrt(3)


@pytest.mark.parametrize("width", [50, 60, 80, 120])
def test_every_table_with_a_latency_has_the_finished_share(made_up, width):
    blocks = [block for block in printed(made_up(["a", "b"]), width).split("\n\n") if "latency" in block]
    assert blocks
    assert all("Finished" in block for block in blocks)


def test_a_wide_sweep_fits_80_columns_with_no_number_cut(made_up):
    keys = [
        "vehicles.mobility.arrival_rate",
        "radio.path_loss_exponent",
        "schedulers.mcts.exploration",
        "x.guidance",
    ]
    text = printed(made_up(["earliest-finish", "b"], sweep={key: ["0.05/s", "0.1/s"] for key in keys}))
    assert max(map(len, text.splitlines())) <= 80
    assert len(re.findall(r"^0.*(?:earliest-finish|b) +0\.\d{3} ± 0\.\d{3}", text, re.M)) == 32
    assert "\N{HORIZONTAL ELLIPSIS}" not in text


def test_a_long_sweep_is_cut_and_says_so(made_up):
    assert "first 60 of 200 rows" in printed(made_up(["a", "b"], sweep={"seed": range(100)}, replications=1))


def test_names_stay_text(made_up, odd_names):
    text = printed(made_up([*odd_names, "a\x1b[2Jb"], warnings=("[/bold] :smile:",)))
    assert all(f"\n{name} " in text for name in odd_names)
    assert "Warning: [/bold] :smile:" in text
    assert "\x1b" not in text


def test_the_verdict_tells_a_difference_from_noise(made_up):
    values = {"base": [0.4, 0.5, 0.6], "good": [0.501, 0.6, 0.699], "noisy": [0.6, 0.4, 0.65]}
    found = verdict(made_up(list(values), utilities(values)))
    assert found.headline.startswith("good has the highest utility: 0.600 ± 0.246, which is 75% of the upper")
    assert found.headline.endswith("There is no detectable difference between good and noisy.")
    findings = dict(found.findings)
    assert re.fullmatch(r"better, \+0\.100 ± 0\.004 \(\+20\.0%\)", findings["good"])
    assert findings["noisy"].startswith("no detectable difference, +0.05")


def test_the_verdict_follows_the_direction_of_the_metric(made_up):
    found = verdict(made_up(["a", "b"], metrics=[Metric("mae", "MAE", "", "lower")]))
    assert found.headline.startswith("b has the lowest MAE: 0.500")
    assert found.findings[0][1].startswith("better, -0.010")


def test_one_replication_claims_nothing(made_up):
    text = printed(made_up(["a", "b"], replications=1))
    assert "not tested" in text
    assert "±" not in text
    assert "worse" not in text


def test_a_sweep_is_judged_point_by_point(made_up):
    def row(label, values, replication):
        return {"utility": 0.01 * replication + (0.5 if label == "a" else values[0])}

    found = verdict(made_up(["a", "b"], row, {"load": [0.1, 0.2, 0.5, 0.9]}))
    assert found.headline == "The highest mean utility, over 4 points: a at 2, b at 1 and a tie at 1."
    assert found.findings == [("b", "worse at 2, no detectable difference at 1 and better at 1 of 4 points")]


def test_missing_values_are_named(made_up):
    text = printed(made_up(["a", "b"], lambda *_: {"utility": math.nan, "latency_mean_s": math.inf}))
    assert "No run gave a value for utility." in text
    assert re.search(r"^a +n/a +n/a ", text, re.M)


def test_close_errors_are_told_apart_beside_large_ones(made_up):
    errors = {"a": 25.2, "b": 25.4, "c": 103, "d": 236, "e": 1036}
    results = made_up(
        list(errors), lambda label, *_: {"mae": errors[label]}, None, 1, [Metric("mae", "MAE", "", "lower")]
    )
    assert re.findall(r"^[a-e] +([\d.]+)$", printed(results), re.M) == [
        "25.2",
        "25.4",
        "103.0",
        "236.0",
        "1036",
    ]


@given(st.lists(st.floats(1e-5, 1e5), min_size=2, max_size=5))
def test_no_cell_is_rounded_away_by_its_neighbours(made_up, values):
    results = made_up(
        list("abcde")[: len(values)],
        lambda label, *_: {"utility": values["abcde".index(label)]},
        metrics=[Metric("utility", "Utility")],
    )
    for sheet in sheets(results):
        for cell in sheet.numbers[0].cells:
            assert float(cell.text) == pytest.approx(cell.value, rel=0.06, abs=1e-9)


@given(st.floats(1e-6, 1e12), st.floats(0, 2))
def test_rounding_keeps_three_digits(mean, relative_margin):
    places = decimals(np.array([mean]), np.array([mean * relative_margin]))
    assert float(number(mean, places)) == pytest.approx(mean, rel=0.0051)
