import io
import itertools
from xml.etree import ElementTree

import matplotlib
from hypothesis import given
from hypothesis import strategies as st

from vecsim.report import style
from vecsim.schedulers.registry import BUILT_IN

labels = st.lists(st.sampled_from([*BUILT_IN, "dgql", "none", "parked"]) | st.text(max_size=3), unique=True)


@given(labels.map(lambda names: names[:18]))
def test_eighteen_labels_differ_in_colour_and_in_marker(names):
    for a, b in itertools.combinations(style.looks(names).values(), 2):
        assert a.colour != b.colour
        assert a.marker != b.marker


def test_hundreds_of_labels_still_differ():
    assert len(set(style.looks(map(str, range(300))).values())) == 300


@given(st.permutations([*BUILT_IN, "mine", "yours"]))
def test_a_built_in_keeps_its_look_in_any_company(names):
    together = style.looks(names)
    assert all(together[name] == style.looks([name])[name] for name in BUILT_IN)


def test_labels_stay_text_and_no_setting_is_left_changed(odd_names):
    before = dict(matplotlib.rcParams.copy())
    drawing = io.BytesIO()
    with style.theme(), matplotlib.rc_context({"svg.fonttype": "none"}):
        figure, (axes,) = style.panels("")
        axes.plot([1, 1000], [1, 2])
        style.log_scale(axes.xaxis)
        style.legend(figure, style.keys(style.looks(odd_names)))
        figure.savefig(drawing, format="svg")
    texts = set(ElementTree.fromstring(drawing.getvalue()).itertext())
    assert texts >= {*odd_names, "100", "1,000"}
    assert dict(matplotlib.rcParams.copy()) == before


def test_a_long_legend_stays_inside_the_figure(themed):
    figure, _ = style.panels("")
    style.legend(figure, style.keys(style.looks(f"a rather long label, number {i}" for i in range(14))))
    figure.draw_without_rendering()
    box = figure.legends[0].get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
