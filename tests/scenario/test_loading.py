import pickle

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from vecsim.errors import InputError
from vecsim.scenario.distributions import Drawn
from vecsim.scenario.document import dump
from vecsim.scenario.loading import KINDS, load, shipped
from vecsim.scenario.schema import json_schema

BASE = """\
duration: 60 s
vehicles:
  mobility: {model: highway, length: 1 km, arrival_rate: 1/s, speed: 10 m/s}
  computer: {frequency: 1 GHz}
tasks:
  normal:
    rate: 1/s
    size: {uniform: [1 Mbit, 2 Mbit]}
    cycles_per_bit: 1e3
rsus: {spacing: 500 m}
servers:
  threads: [1, 2]
  frequency: 2 GHz
schedulers: [greedy, {name: mcts, label: Short, budget: 10}]
"""


@pytest.fixture
def write(tmp_path):
    def write(text=BASE, name="base.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_extends_merges_keys_and_replaces_lists_distributions_and_models(write):
    write()
    child = """extends: ../base.yaml
vehicles: {mobility: {model: parked}, computer: null}
tasks: {normal: {size: {exponential: 5 kB}}}
servers: {threads: [8]}
"""
    merged = load(write(child, "more/child.yaml")).settings
    assert (merged.vehicles.mobility.model, merged.vehicles.computer) == ("parked", None)
    assert (merged.tasks["normal"].rate, merged.tasks["normal"].size.mean) == (1, 40_000)
    assert (merged.servers.threads, merged.servers.frequency) == ((8,), (2e9,))


def test_a_path_is_relative_to_the_file_that_names_it_and_the_resolved_scenario_runs_anywhere(write):
    sites, mine = write("x,y\n0,0\n", "a/sites.csv"), write("", "a/mine.py")
    write(BASE.replace("spacing: 500 m", "file: sites.csv").replace("greedy", "mine.py:Mine"), "a/base.yaml")
    scenario = load(write("extends: ../a/base.yaml", "b/child.yaml"))
    assert scenario.settings.files() == [mine, sites]
    assert load(write(dump(scenario.data), "c/again.yaml")).settings == scenario.settings
    assert pickle.loads(pickle.dumps(scenario.settings)) == scenario.settings
    assert scenario.settings.with_files({sites: mine}).rsus.file == mine


def test_overrides_reach_into_sections_lists_and_methods(write):
    changes = [
        "duration=2 min",
        "servers.threads.1=4",
        "vehicles.computer=null",
        "schedulers.short.budget=7",
        "schedulers.greedy.label=G",
    ]
    changed = load(write(), changes).settings
    assert (changed.duration, changed.servers.threads, changed.vehicles.computer) == (120, (1, 4), None)
    assert [(method.label, method.options) for method in changed.methods] == [
        ("G", {}),
        ("Short", {"budget": 7}),
    ]
    assert [method.options for method in load(write(), methods=["Short", "NEAREST"]).settings.methods] == [
        {"budget": 10},
        {},
    ]


def test_a_sweep_is_a_grid_with_one_zipped_axis_and_an_override_pins_its_key(write):
    sweep = "sweep:\n  guidance: [qoc, QoS]\n  zip: {seed: [1, 2, 3], schedulers.Short.budget: [4, 5, 6]}\n"
    points = load(write(BASE + sweep)).points
    got = [(p.settings.guidance, p.settings.seed, p.settings.methods[1].options["budget"]) for p in points]
    assert got == [(guidance, k, k + 3) for guidance in ("qoc", "qos") for k in (1, 2, 3)]
    assert points[3].values == {"guidance": "QoS", "seed": 1, "schedulers.Short.budget": 4}
    assert [point.settings.guidance for point in load(write(BASE + sweep), ["guidance=qoe"]).points] == [
        "qoe"
    ] * 3
    pinned = load({"extends": str(write(BASE + sweep)), "guidance": "qoe"})
    assert [point.settings.guidance for point in pinned.points] == ["qoe"] * 3
    assert len(load(write(), ["sweep.tasks.normal.rate=[1/s, 2/s]"]).points) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("duration: 60 s", "duration: 60", ":1: duration: 60 needs a unit, for example '60 s'"),
        ("duration: 60 s", "duration: 60 s\nwarmup: 1 min", ":2: warmup: lies inside"),
        ("duration: 60 s", "duration: 60 s\nduration: 9 s", ":2: duration: given twice"),
        ("duration: 60 s", "replications: true", ":1: replications: expected a whole number"),
        ("    rate: 1/s", "    rtae: 1/s", ":7: tasks.normal.rtae: unknown key; did you mean 'rate'"),
        ("    rate: 1/s", "    rate: -1/s", ":7: tasks.normal.rate: must be at least 0"),
        ("    rate: 1/s", "\trate: 1/s", ":7: not valid YAML: indent with spaces"),
        ("speed: 10 m/s", "speed: 10 m", ":3: vehicles.mobility.speed: 'm' is a unit of length"),
        (
            "model: highway",
            "model: hiway",
            ":3: vehicles.mobility.model: unknown model 'hiway'; did you mean 'highway'",
        ),
        ("length: 1 km, ", "", ":3: vehicles.mobility.length: this key is required"),
        ("[1 Mbit, 2 Mbit]", "[2 Mbit, 1 Mbit]", ":8: tasks.normal.size: the low end"),
        ("uniform", "unifrom", ":8: tasks.normal.size: unknown distribution 'unifrom'; did you mean"),
        ("[1, 2]", "[1, 2.5]", ":12: servers.threads.1: must be a valid integer"),
        ("2 GHz", "2 GHz\n  discipline: lifo", ":14: servers.discipline: unknown value 'lifo'"),
        ("spacing: 500 m", "file: nowhere.csv", ":10: rsus.file: there is no file"),
        ("label: Short", "label: greedy", ":14: schedulers.1: 'greedy' is listed twice"),
        ("greedy", "mine.py", ":14: schedulers.0: name the class"),
        ("rsus:", "sweep: {duration: [1 s, 2]}\nrsus:", ":10: duration: 2 needs a unit"),
        (
            "rsus:",
            "sweep: {zip: {seed: [1], warmup: [1 s, 2 s]}}\nrsus:",
            ":10: sweep.zip.warmup: needs 1 values",
        ),
        ("rsus:", "extends: base.yaml\nrsus:", ":10: extends: a loop"),
        ("60 s", "!!python/object/apply:print [1]", ":1: a scenario holds plain values"),
    ],
)
def test_an_error_gives_file_line_key_and_cause(write, old, new, message):
    with pytest.raises(InputError) as error:
        load(write(BASE.replace(old, new, 1)))
    assert "base.yaml" + message in str(error.value)


def test_an_error_in_an_extended_file_or_an_override_says_where(write):
    write(BASE.replace("2 GHz", "2 GB"))
    with pytest.raises(InputError, match=r"base.yaml:13: servers.frequency"):
        load(write("extends: base.yaml\nservers: {threads: 1}", "child.yaml"))
    with pytest.raises(InputError, match=r"^--set seed=x: seed"):
        load(write(), ["seed=x"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found nothing"),
        ("- a", "found a list"),
        ("a: " + "[" * 5000, "nested more than"),
        ("a: &a [*a]", "nested more than"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}, *a{k}]\n" for k in range(20)),
            "aliases",
        ),
        ("a: &a " + "x" * 1000 + "\nb: [" + "*a, " * 1000 + "]", "1,000,000 characters"),
        (BASE + f"replications: 1000\nsweep: {{seed: {list(range(200))}}}", "400,000 runs"),
        ("#" * 1_000_001, "at most 1,000,000 bytes"),
        (
            BASE + f"sweep: {{seed: {list(range(200))}, duration: {[f'{k + 1} s' for k in range(200)]}}}",
            "40,000 points",
        ),
    ],
    ids=range(9),
)
def test_input_past_a_limit_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        load(write(text))


def test_a_file_of_too_many_values_is_not_read_to_its_end(write, monkeypatch):
    monkeypatch.setattr("vecsim.scenario.document.MAX_VALUES", 100)
    with pytest.raises(InputError, match="more than 100 values"):
        load(write("a: [" + "1, " * 1000 + "]\n\tnot YAML"))


@pytest.mark.parametrize(
    "change",
    ["clod=null", "vehicles.computr=null", "tasks.vidoe=null", "server.speeds=null", "cloud={dealy: }"],
)
def test_a_misspelt_removal_is_refused(change):
    with pytest.raises(InputError, match=r"^--set .* to remove; did you mean"):
        load("highway", [change])


def test_a_null_for_a_key_that_is_not_set_changes_nothing(write):
    idle = (
        "extends: highway\nsweep: null\nfaults: null\ntasks: {video: {at: null, cycles: null}, other: null}"
    )
    assert load(write(idle)).settings == HIGHWAY.settings


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(write, encoding):
    path = write(name="windows.yaml")
    path.write_bytes(BASE.replace("\n", "\r\n").encode(encoding))
    assert load(path).settings == load(write()).settings


def test_text_copied_from_a_web_page_is_read_and_a_legacy_encoding_is_named(write):
    assert load(write(BASE.replace(" ", "\N{NO-BREAK SPACE}"))).settings == load(write()).settings
    (path := write()).write_bytes((BASE + "description: Köln").encode("cp1252"))
    with pytest.raises(InputError, match=r"base.yaml:15: not UTF-8"):
        load(path)


STEPS = ["tasks", "video", "size", "uniform", "servers", "threads", "0", "9", "schedulers", "greedy"]
STEPS += ["sweep", "zip", "radio", "model", "cloud", "kind", "rsus", "at"]
VALUES = [
    "1",
    "null",
    "[]",
    "{}",
    "[[1]]",
    "{a: 1}",
    "x",
    "1 s",
    "*a",
    "'",
    "{uniform: 1}",
    "{model: 1}",
    ".nan",
    "[null]",
    "{1: 2}",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=4), st.sampled_from(VALUES))
def test_any_override_gives_a_scenario_or_a_one_line_error(steps, value):
    try:
        assert HIGHWAY.changed([f"{'.'.join(steps)}={value}"]).points
    except InputError as error:
        assert "\n" not in str(error)


@settings(max_examples=300)
@given(
    st.sampled_from(["", "duration=", "tasks.video.size=", "schedulers=", "sweep.seed=", "rsus.at="]),
    st.lists(st.sampled_from([*"[]{}:,&*!|>'\"%@`#=.-? \n\t\0a1", "<<", "!!int", "0x", "1e9", "\udc80"])),
)
@example("rsus.file=", ["~nobody-of-this-name/x"])
@example("rsus.file=", ["x" * 300])
@example("seed=", ["\n%YAML 2.0\n---\n1"])
@example("seed=", ['"\\U99999999"'])
def test_any_text_after_set_gives_a_scenario_or_a_one_line_error(key, pieces):
    try:
        assert HIGHWAY.changed([key + "".join(pieces)]).points
    except InputError as error:
        assert "\n" not in str(error)


HIGHWAY = load("highway")


@pytest.mark.parametrize(
    ("written", "truth"),
    [
        ({"uniform": [2, 5]}, stats.uniform(2, 3)),
        ({"exponential": 3}, stats.expon(scale=3)),
        ({"normal": [1, 2]}, stats.truncnorm(-0.5, np.inf, 1, 2)),
        ({"lognormal": [3, 4]}, stats.lognorm(np.sqrt(np.log(25 / 9)), scale=9 / 5)),
    ],
)
def test_distributions_against_scipy(written, truth):
    drawn = Drawn("number").read(written)
    assert stats.kstest(drawn.sample(np.random.default_rng(0), 5000), truth.cdf).pvalue > 0.01
    assert drawn.mean == pytest.approx(truth.mean(), rel=1e-3)
    assert drawn.largest == pytest.approx(truth.ppf(1 if "uniform" in written else 0.99))


def test_a_choice_follows_its_weights_and_a_share_stays_a_share():
    rng = np.random.default_rng(0)
    choice = Drawn("time").read({"choice": ["1 s", "9 s", "2 s"], "weights": [3, 0, 1]})
    assert (choice.mean, choice.largest) == (1.25, 2)
    assert choice.sample(rng, 20_000).mean() == pytest.approx(1.25, rel=0.01)
    for written in ({"normal": [0.9, 0.5]}, {"exponential": 0.8}, {"lognormal": [0.9, 0.5]}):
        assert 0.99 < Drawn("number", 0, 1).read(written).sample(rng, 5000).max() < 1


@pytest.mark.parametrize("name", shipped())
def test_shipped_scenarios_load_and_fit_the_schema(name):
    import jsonschema

    scenario = load(name)
    assert scenario.kind in KINDS
    assert scenario.settings.description
    jsonschema.validate(scenario.data, json_schema(scenario.kind))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(scenario.data | {"sed": 1}, json_schema(scenario.kind))


def test_a_change_of_model_does_not_undo_the_keys_inside_it(write):
    file = write(BASE + "radio: {model: ideal}\n")
    swept = load(file, ["sweep.radio.power=[1 W, 2 W]", "sweep.radio.model=[3gpp]"])
    assert [point.settings.radio.power for point in swept.points] == [1, 2]
    assert load(file, ["radio.power=3 W", "radio.model=3gpp"]).settings.radio.power == 3


def test_a_swept_section_does_not_undo_a_key_swept_inside_it(write):
    file = write(BASE + "sweep:\n  tasks.normal.rate: [2/s, 4/s]\n  tasks.normal: [{rate: 3/s}]\n")
    assert [point.settings for point in load(file).points] == [
        load(write(), [f"tasks.normal.rate={rate}/s"]).settings for rate in (2, 4)
    ]


@pytest.mark.parametrize(
    ("axis", "change"),
    [
        ("tasks.normal.rate: [1/s, 2/s]", "tasks.normal={rate: 3/s}"),
        ("tasks.normal: [{rate: 1/s}, {rate: 2/s}]", "tasks.normal.rate=3/s"),
        ("zip: {vehicles.computer.frequency: [1 GHz, 2 GHz]}", "vehicles.computer=null"),
    ],
)
def test_a_change_that_the_sweep_would_undo_is_refused(write, axis, change):
    file = write(BASE + f"sweep:\n  {axis}\n")
    with pytest.raises(InputError, match="replaces this at every point") as refusal:
        load(file, [change])
    assert len(load(file, [change, str(refusal.value).rpartition("--set ")[2]]).points) == 1


@pytest.mark.parametrize(
    "change", ["schedulers.0=null", "schedulers=[mcts]", "schedulers.0=mcts", "schedulers.0.label=x"]
)
def test_a_change_beside_a_swept_key_is_kept(write, change):
    text = BASE.replace("[greedy,", "[annealing,") + "sweep:\n  schedulers.0.budget: [5, 6]\n"
    assert [point.settings.methods[0].options["budget"] for point in load(write(text), [change]).points] == [
        5,
        6,
    ]
