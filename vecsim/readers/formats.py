"""Telling a file's format from its content."""

import re
from typing import Literal

from vecsim.errors import InputError
from vecsim.readers.files import Location, beginning

Format = Literal["fcd", "sumocfg", "graphml", "gml", "json", "ns-2", "table"]

_XML_ROOTS: dict[str, Format] = {
    "fcd-export": "fcd",
    "configuration": "sumocfg",
    "sumoConfiguration": "sumocfg",
    "graphml": "graphml",
}
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)", re.DOTALL)


def format_of(path: Location) -> Format:
    text = beginning(path)
    if text.startswith("PAR1"):
        return "table"
    if text.startswith("<"):
        tags = [match[1] for match in _ROOT.finditer(text) if match[1]]
        if tags and tags[0] in _XML_ROOTS:
            return _XML_ROOTS[tags[0]]
        if "timestep" in tags and tags[0] != "netstate":
            return "fcd"
        raise InputError(
            f"{path}: XML with the root <{tags[0] if tags else '?'}> is not SUMO floating car data "
            "(written by --fcd-output), a .sumocfg or GraphML"
        )
    if re.match(r'(?:(?:#|//|```).*+\s++){0,20}(?:\{|\[\s*[\[{"\]])', text):
        return "json"
    if re.search(r"\$\{?(?:node_?\(|ns_?[ \t]+at\b)", text):
        return "ns-2"
    if re.search(r"(?im)^[ \t]*graph\s*\[", text.replace("\r", "\n")):
        return "gml"
    return "table"
