"""Running a SUMO configuration once, and keeping its trace."""

import hashlib
import html
import importlib.metadata
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.parsers import expat

from vecsim.errors import InputError, require
from vecsim.readers.files import MB, Location, beginning, parse_xml, xml_elements
from vecsim.readers.formats import format_of

_CACHE_FORMAT = 1
_MAX_CONFIG, _MAX_INPUT = MB, 4000 * MB
_INPUTS = {
    "net-file", "net", "n", "route-files", "routes", "r", "additional-files", "additional", "a",
    "weight-files", "weights", "w", "load-state", "fcd-output.filter-edges.input-file",
}  # fmt: skip
_FCD_FILTERS = ("fcd-output.geo", "fcd-output.filter-")
# Options that write files, wait for a client or a window, or change the form of the trace.
_NOT_PASSED_ON = re.compile(
    r"output|dump|^save-|log$|^log\.|^l$|\.file$|^(?:summary|tripinfo|vehroutes|netstate|statistics)$|"
    r"remote-port|num-clients|gui|^g$|configuration|^[cC]$|human-readable|^H$|^precision|validation|"
    r"^(?:help|version|verbose|v|print-options|write-.*)$"
)


def _options(config: Location) -> dict[str, str]:
    return {
        name: attributes.get("value", attributes.get("v", ""))
        for name, attributes in xml_elements(config, _MAX_CONFIG)
        if attributes.keys() & {"value", "v"}
    }


def _paths(config: Location, names: str) -> list[Path]:
    folder = Path(config).absolute().parent
    paths = [folder / name.strip() for name in names.split(",") if name.strip()]
    for path in paths:
        if not path.is_file():
            raise InputError(f"{config}: names {path}, which does not exist")
    return paths


def referenced_files(path: Location) -> list[Path]:
    """The other files on which a trace depends: the inputs of a .sumocfg, and the files that they include."""
    if format_of(path) != "sumocfg":
        return []
    files = [
        file for name, value in _options(path).items() if name in _INPUTS for file in _paths(path, value)
    ]
    seen: dict[Path, Path] = {}
    while files:
        file = files.pop(0)
        if file.resolve() not in seen:
            seen[file.resolve()] = Path(os.path.normpath(file))
            files += _included(file)
    return list(seen.values())


def _is_input(tag: str, attribute: str) -> bool:
    if attribute == "file":
        return tag in ("variableSpeedSign", "rerouter", "calibrator")
    return attribute == "edgesFile" or (tag, attribute) == ("include", "href")


def _is_output(tag: str, attribute: str, attributes: dict[str, str]) -> bool:
    if tag == "param":
        return attribute == "value" and attributes.get("key", "").rpartition(".")[2] == "file"
    return attribute in ("file", "output") or (tag, attribute) == ("timedEvent", "dest")


def _included(file: Path) -> list[Path]:
    names: list[str] = []
    if beginning(file).startswith("<"):
        parser = expat.ParserCreate()
        parser.StartElementHandler = lambda tag, attributes: names.extend(
            value for attribute, value in attributes.items() if _is_input(tag, attribute)
        )
        parse_xml(file, _MAX_INPUT, parser)
    return [path for name in names for path in _paths(file, name)]


def _copy_without_outputs(file: Path, copies: dict[Path, str], scratch: Path) -> None:
    """Detectors and the like name files of their own, which SUMO would write over beside the inputs."""
    if not beginning(file).startswith("<"):
        shutil.copyfile(file, scratch / copies[file.resolve()])
        return

    def start(tag: str, attributes: dict[str, str]) -> None:
        copy.write(f"<{tag}")
        for attribute, value in attributes.items():
            if _is_input(tag, attribute):
                value = ",".join(copies[path.resolve()] for path in _paths(file, value))
            elif _is_output(tag, attribute, attributes):
                value = "NUL"  # SUMO's name, on any system, for no file
            copy.write(f' {attribute}="{html.escape(value)}"')
        copy.write(">\n")

    with (scratch / copies[file.resolve()]).open("w", encoding="utf-8") as copy:
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.EndElementHandler = lambda tag: copy.write(f"</{tag}>\n")
        parse_xml(file, _MAX_INPUT, parser)


def cached_trace(config: Location) -> Path:
    """The FCD file of a configuration. SUMO runs only if no equal inputs have been run before."""
    import filelock
    import platformdirs

    home = Path(require("sumo", "sumo").SUMO_HOME)
    digest = hashlib.sha256(f"{_CACHE_FORMAT} {importlib.metadata.version('eclipse-sumo')}".encode())
    for file in (Path(config), *referenced_files(config)):
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    folder = Path(os.environ.get("VECSIM_CACHE") or platformdirs.user_cache_path("vecsim")) / "sumo"
    trace = folder / f"{digest.hexdigest()[:32]}.xml.gz"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Workers that start together wait for the first, and a run that is stopped leaves no half trace.
        with filelock.FileLock(trace.with_suffix(".lock")):
            if not trace.exists():
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    _run(home, config, Path(scratch)).replace(trace)
    except OSError as error:
        raise InputError(f"{config}: cannot use the cache {folder} ({error}); set VECSIM_CACHE") from None
    return trace


def _run(home: Path, config: Location, scratch: Path) -> Path:
    files = referenced_files(config)
    copies = {file.resolve(): f"{k}-{file.name.removesuffix('.gz')}" for k, file in enumerate(files)}
    for file in files:
        _copy_without_outputs(file, copies, scratch)
    options = {
        name: ",".join(copies[path.resolve()] for path in _paths(config, value)) if name in _INPUTS else value
        for name, value in _options(config).items()
        if name.startswith(_FCD_FILTERS) or not _NOT_PASSED_ON.search(name)
    }
    options |= {"fcd-output": "fcd.xml.gz", "fcd-output.attributes": "x,y", "no-warnings": "true"}
    # Validation may fetch schemas from the web.
    options |= dict.fromkeys(("xml-validation", "xml-validation.net", "xml-validation.routes"), "never")
    text = "".join(f'<{name} value="{html.escape(value)}"/>\n' for name, value in options.items())
    (scratch / "run.sumocfg").write_text(f"<configuration>\n{text}</configuration>\n", encoding="utf-8")
    command = [str(home / "bin" / "sumo"), "-c", "run.sumocfg"]
    environment = os.environ | {"SUMO_HOME": str(home)}
    done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        raise InputError(
            f"{config}: SUMO stopped: {' '.join(said[max(said.find('Error'), 0) :].split())[:500]}"
        )
    return scratch / "fcd.xml.gz"
