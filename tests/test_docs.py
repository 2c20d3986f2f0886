"""The manual, followed as it is written: each page in an empty folder, from top to bottom.

Scenarios are shrunk before they run. A block that starts with `# NAME.py` or `# NAME.yaml` is saved as that
file. Commands that install, benchmark or need a cluster, and those with placeholders or in running text, are
only checked against the options, scripts and targets that exist.
"""

import configparser
import math
import re
import runpy
import shlex
import signal
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

import vecsim
from vecsim import api, cli
from vecsim.scenario import document
from vecsim.scenario.loading import KINDS

ROOT = Path(__file__).parents[1]
PAGES = [page.relative_to(ROOT).as_posix() for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
FOLLOWED_ELSEWHERE = ("docs/tutorial.md", "docs/gymnasium.md")  # by test_tutorial.py, at full size
BASES = {"docs/forecast.md": "forecast", "docs/crowd.md": "evacuation"}  # of YAML that is not whole
PLACEHOLDER = re.compile(r"(?<![\w=/-])[A-Z]{3,}\b|\.\.\.")
BRIEF_TRAINING = {
    "offloading": {
        "mcts": {"training": {"problems": 2, "generations": 1, "epochs": 1}},
        "dqn": {"training": {"steps": 200, "warm_up": 100}},
        "ddpg": {"training": {"steps": 10}},
    },
    "forecast": {
        "dgql": {"epochs": 1, "networks": 1, "hidden": 8, "weight_decay": 0, "dropout": 0, "generated": 0},
        "dqn": {"epochs": 1, "networks": 1, "hidden": 8, "weight_decay": 0, "dropout": 0},
        "dgql-paper": {"episodes": 2},
        "gql": {"episodes": 2},
    },
    "crowd": {"dqn": {"training": {"steps": 8}}, "dqn-cnn": {"training": {"steps": 8}}},
}


def tokens(page):
    found = MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))
    return [each for token in found for each in (token, *(token.children or ()))]


def commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    parts = (part for line in lines for part in re.split(r" && | \| | > ", line))
    return [words for part in parts if (words := shlex.split(part, comments=True))]


def shrunk(scenario):
    settings, data = scenario.settings, scenario.data
    changes = {"replications": min(settings.replications, 2), "precision": None}
    if scenario.kind == "offloading":
        # A timeline is kept long enough to be forecast.
        longest_s = max(4, 500 * (settings.timeline_step or 0))
        changes |= {"duration": f"{min(settings.duration or longest_s, longest_s)} s", "warmup": None}
    elif scenario.kind == "crowd":
        changes["duration"] = "2 s"
    sweep = data.get("sweep", {})
    axes = sweep | {f"zip.{key}": values for key, values in sweep.get("zip", {}).items()}
    changes = {f"sweep.{key}": values[:2] for key, values in axes.items() if key != "zip"} | changes
    for method in settings.methods:
        brief = {} if method.file or "weights" in method.options else BRIEF_TRAINING[scenario.kind]
        for option, value in brief.get(method.name, {}).items():
            changes[f"{settings.METHODS_KEY}.{method.label}.{option}"] = value
    listed = data.get(settings.METHODS_KEY, [method.name for method in settings.methods])
    return scenario.changed({settings.METHODS_KEY: listed} | changes)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """An empty folder, in which whatever is run or trained is small."""

    def run(source, overrides=(), *, schedulers=(), sweep=None, **more):
        scenario = shrunk(api.load(source, overrides, schedulers=schedulers, sweep=sweep))
        return api.run(scenario, **more | {"jobs": 1, "figures": False})

    def train(source, scheduler, out, overrides=(), **more):
        scenario = shrunk(api.load(source, overrides, schedulers=[scheduler]))
        return api.train(scenario, scenario.settings.methods[0].label, out, **more)

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(vars(vecsim), "run", run)
    monkeypatch.setitem(vars(vecsim), "train", train)
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)


def bring_files(text, monkeypatch):
    """What the page takes its reader to have."""
    steps = "".join(
        f'<timestep time="{t}"><vehicle id="a" x="{10 * t}" y="5"/></timestep>' for t in range(30)
    )
    fixes = "".join(f"B1,2024-05-13,08:00:{t:02},{47 + t / 1e4},8.5\n" for t in range(30))
    files = {
        "trace.xml": f"<fcd-export>{steps}</fcd-export>",
        "taxis.csv": f"Plate,Date,Time,North,East\n{fixes}",
        "sites.csv": "x_m,y_m\n100,0\n250,0\n",
        "meter.csv": (ROOT / "scenarios/forecast-rsu-energy.csv").read_text(),
        "my_file.py": "class MyClass:\n    def decide(self, problem): return [-1] * len(problem.deadline)\n",
    }
    for name, content in files.items():
        Path(name).write_text(content)
    if "street.mp4" in text:
        films = pytest.importorskip("tests.video.films", reason="needs the video extra")
        films.walkers(Path("street.mp4"), [1, 3, 2], step=1)
        monkeypatch.setattr("vecsim.video.detectors.running", films.WhiteFinder())


def follow_yaml(text, page):
    data = document.plain(document.parse_value(text, page))
    whole = data.keys() & {"extends", "kind"} or {"vehicles", "tasks", "rsus", "servers"} <= data.keys()
    assert len(vecsim.run(data if whole else {"extends": BASES.get(page, "highway")} | data).runs)


def follow_command(words):
    if PLACEHOLDER.search(shlex.join(words)) or "--cluster" in words:
        return
    if words[0] == "python" and Path(words[1]).is_file():
        runpy.run_path(words[1], run_name="__main__")
    elif Path(words[0]).name == "vecsim":
        assert not cli.app(words[1:], standalone_mode=False)


@pytest.mark.parametrize("page", [page for page in PAGES if page not in FOLLOWED_ELSEWHERE])
def test_examples_run(page, desk, monkeypatch):
    blocks = [token for token in tokens(page) if token.type in ("fence", "code_block")]
    bring_files("".join(block.content for block in blocks), monkeypatch)
    names = {"__name__": "__main__"}
    try:
        for block in blocks:
            language, text = block.info, block.content
            if named := re.match(r"# ([\w-]+\.(?:py|yaml))\n", text):
                Path(named[1]).write_text(text, "utf-8")
            if language == "yaml":
                follow_yaml(text, page)
            elif language == "python" and not named:
                code = compile(text, f"{page}, after line {block.map[0]}", "exec")
                if "dask_jobqueue" not in text:
                    exec(code, names)
            elif language == "sh" or re.match("vecsim|pip|python", text):
                for words in commands(text):
                    follow_command(words)
    except (ModuleNotFoundError, vecsim.InputError) as error:
        missing = error if isinstance(error, ModuleNotFoundError) else error.__cause__
        if not isinstance(missing, ModuleNotFoundError) or missing.name.startswith("vecsim"):
            raise
        pytest.skip(f"needs {missing.name}")


def faults_of(words, saved):
    """What a command names that does not exist. `saved` are the files that its page makes."""
    program, *rest = Path(words[0]).name, *words[1:]
    flags = {word.partition("=")[0] for word in rest if word.startswith("--")}
    if program == "vecsim" and rest and not PLACEHOLDER.match(rest[0]):
        root = typer.main.get_command(cli.app)
        command = root if rest[0].startswith("-") else root.commands.get(rest[0])
        known = {flag for option in command.params for flag in option.opts} if command else set()
        return flags - known - {"--help"} if command else {rest[0]}
    if program == "python" and rest and rest[0].endswith(".py") and rest[0] not in saved:
        script = ROOT / rest[0]
        return {flag for flag in flags if flag not in script.read_text()} if script.is_file() else {rest[0]}
    if program == "make":
        targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
        return {word for word in rest if "=" not in word} - set(targets)
    if program == "pip":
        setup = configparser.ConfigParser()
        setup.read(ROOT / "setup.cfg")
        extras = ",".join(re.findall(r"\[([a-z,]+)\]", " ".join(rest))).split(",")
        from_pypi = {word for word in rest if re.fullmatch(r"vecsim(\[.*\])?", word)}  # someone else's
        return set(extras) - {"", *setup["options.extras_require"]} | from_pypi
    if program == "pytest":
        return {word for word in rest if "/" in word and not (ROOT / word.partition("::")[0]).exists()}
    return set()


@pytest.mark.parametrize("page", PAGES)
def test_commands_name_only_what_exists(page):
    found = [token for token in tokens(page) if token.type in ("fence", "code_block", "code_inline")]
    saved = re.findall(r"^# (\S+\.py)$", "\n".join(token.content for token in found), re.MULTILINE)
    shell = re.compile(r"(?:\S*/)?(?:vecsim|python|pip|make|pytest) ")
    texts = [token.content for token in found if token.info == "sh" or shell.match(token.content)]
    faults = {shlex.join(words): faults_of(words, saved) for text in texts for words in commands(text)}
    assert {line: unknown for line, unknown in faults.items() if unknown} == {}


def anchors(page):
    found = tokens(page)
    titles = [found[k + 1].content for k, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for token in tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and "://" not in link:
            name, _, anchor = link.partition("#")
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(link)
    assert broken == []


def test_the_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs/reference.py"))["page"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == written, "run `python docs/reference.py`"


@pytest.mark.parametrize("kind", KINDS)
def test_the_reference_has_every_key_of_the_schema(kind):
    page, schema = (ROOT / "docs/reference.md").read_text("utf-8"), vecsim.schema(kind)
    for section in (schema, *schema["$defs"].values()):
        keys = section["properties"].keys() - {"kind", "extends", "sweep", "model"}
        assert [key for key in keys if f"\n| `{key}` |" not in page] == []


def test_the_defaults_in_the_reference_are_those_of_a_scenario_that_leaves_them_out():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    table = page.partition("### `radio` with `model: 3gpp`")[2].partition("###")[0]
    defaults = dict(re.findall(r"^\| `(\w+)` \|[^|]*\| `(.*?)` \|", table, re.MULTILINE))
    assert (defaults["power"], defaults["noise"], defaults["carrier"]) == ("23 dBm", "-174 dBm/Hz", "5.9 GHz")
    bare = vecsim.load("highway", {"radio": {"model": "3gpp"}})
    spelt = bare.changed([f"radio.{key}={value}" for key, value in defaults.items()])
    for key in defaults:
        read, expected = getattr(spelt.settings.radio, key), getattr(bare.settings.radio, key)
        assert read == expected or math.isclose(read, expected), key
