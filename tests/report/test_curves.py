import numpy as np
import pytest

from vecsim.errors import InputError
from vecsim.report import comparison, curves, points, writing
from vecsim.report.measures import measures

pytestmark = pytest.mark.usefixtures("themed")
SWEEP = {"deadline": ["1 s", "250 ms", "2 s"], "guidance": ["qoc", "qos"]}


def drawn(axes, gid):
    return [artist for artist in axes.get_children() if artist.get_gid() == gid]


def draw(results, key, metric="utility"):
    return curves.curves(results, points.axis(results, key), measures(results, [metric]))


def test_curves_and_bands_are_the_summary_with_no_point_averaged(made_up):
    results = made_up(["a", "b"], sweep=SWEEP)
    figure = draw(results, "deadline")
    assert figure.get_supxlabel() == "deadline (s)"
    assert [axes.get_title("left") for axes in figure.axes] == ["guidance = qoc", "guidance = qos"]
    summary = results.summary.set_index(["guidance", "scheduler", "deadline"]).sort_index()
    for axes, guidance in zip(figure.axes, SWEEP["guidance"], strict=True):
        for line, band, name in zip(drawn(axes, "mean"), drawn(axes, "intervals"), "ab", strict=True):
            rows = summary.loc[guidance, name].loc[["250 ms", "1 s", "2 s"]]
            assert line.get_xydata() == pytest.approx(np.c_[[0.25, 1, 2], rows["utility"]])
            edges = np.r_[rows["utility"] - rows["utility_ci95"], rows["utility"] + rows["utility_ci95"]]
            assert np.unique(band.get_paths()[0].vertices[:, 1]) == pytest.approx(np.unique(edges))
        assert drawn(axes, "bound")[0].get_ydata() == pytest.approx([0.8] * 3)


def test_no_line_joins_categories(made_up):
    figure = draw(made_up(["a", "b"], sweep=SWEEP), "guidance")
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["qoc", "qos"]
    assert {line.get_linestyle() for line in drawn(figure.axes[0], "mean")} == {"None"}
    assert all(drawn(axes, "bound") for axes in figure.axes)


def test_one_method_gets_a_curve_for_each_value_of_the_other_key(made_up):
    figure = draw(made_up(["a"], sweep=SWEEP), "deadline")
    assert len(drawn(figure.axes[0], "mean")) == 2
    assert [text.get_text() for text in figure.legends[0].texts][:2] == ["guidance = qoc", "guidance = qos"]


def test_a_zipped_key_makes_no_panels(made_up):
    results = made_up(["a"], sweep={"x": [1, 2], "y": [10, 20]})
    results.saved[:] = [run for run in results.saved if run.key.point in (0, 3)]
    assert points.across(results, "x") == [{}]


def test_panels_are_bounded_and_the_caption_says_so(made_up):
    results = made_up(["a", "b"], sweep={"x": [1, 2], "y": range(40)}, replications=1)
    figure = draw(results, "x", "latency_mean_s")
    assert [axes.get_ylabel() for axes in figure.axes[::4]] == ["Mean latency (ms)", "Finished (%)"]
    assert "Of the 40 combinations of the other keys, 4 are shown." in figure.get_label()


@pytest.mark.parametrize(
    ("values", "label", "places", "logarithmic"),
    [
        (["0.1/s", "12/min"], "k (1/s)", [0.1, 0.2], False),
        (["20 dBm", "1 W"], "k (dBm)", [20, 30], False),
        (["-3 dB", "0 dB"], "k (dB)", [-3, 0], False),
        (["10%", "50%"], "k (%)", [10, 50], False),
        ([10, 100, 1000], "k", [10, 100, 1000], True),
        ([1, 50, 100], "k", [1, 50, 100], False),
        ([1e-28, 2e-28], "k", [1e-28, 2e-28], False),
        ([4, "all"], "k", [0, 1], False),
        (["1 s", "1000 ms"], "k", [0, 1], False),
    ],
)
def test_swept_values_are_placed_in_their_unit(made_up, values, label, places, logarithmic):
    x = points.axis(made_up(["a"], sweep={"k": values}, replications=1), "k")
    assert (x.label, x.logarithmic) == (label, logarithmic)
    assert list(x.places.values()) == pytest.approx(places, abs=0)


def test_the_contest_shows_means_differences_and_the_bound(made_up):
    results = made_up(["a", "b", "c"], lambda label, _, r: {"utility": 0.1 * r * "abc".index(label)})
    left, right = comparison.contest(results, *measures(results, ["utility"])).axes
    assert [line.get_xdata()[0] for line in drawn(left, "mean")] == pytest.approx([0, 0.1, 0.2])
    assert drawn(left, "bound")[0].get_xdata() == pytest.approx([0.8, 0.8])
    ends = [segment[:, 0] for segment in drawn(right, "intervals")[0].get_segments()[1:]]
    assert np.array(ends) == pytest.approx(
        results.differences.query("metric == 'utility'")[["low", "high"]].values
    )


def test_a_runaway_latency_does_not_flatten_the_rest(made_up):
    results = made_up(
        ["a", "b"], lambda label, *_: {"latency_mean_s": 1 if label == "a" else 100, "finished": 1}
    )
    latency, finished = comparison.intervals(results, measures(results, ["latency_mean_s"])).axes
    assert (latency.get_xscale(), finished.get_xscale()) == ("log", "linear")
    assert 100 < finished.get_xlim()[1] < 101


@pytest.mark.parametrize(("format", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?xml")])
def test_plot_writes_each_format_alike_every_time(made_up, tmp_path, format, start):
    results = made_up(["a"], sweep={"../k": [1, 2]}, folder=tmp_path)
    (path,) = writing.plot(results, y=["energy_j"], format=format)
    assert path == tmp_path / "figures" / f"energy_j-vs-..-k.{format.lower()}"
    first = path.read_bytes()
    assert first.startswith(start)
    assert writing.plot(results, "../k", ["energy_j"], format)[0].read_bytes() == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "dedline"}, "did you mean 'deadline'"),
        ({"y": ["utility", "utilty"]}, "did you mean 'utility'"),
        ({"format": "jpeg"}, "choose from png, pdf, svg"),
    ],
)
def test_a_wrong_request_is_named_and_draws_nothing(made_up, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        writing.plot(made_up(["a"], sweep=SWEEP, folder=tmp_path), **options)
    assert not list(tmp_path.iterdir())
