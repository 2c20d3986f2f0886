"""The Graph Modelling Language.

NetworkX's reader refuses the repeated labels, parallel edges and accents of published networks, and takes
the number 1e9 for a 1.
"""

import html
import re
from typing import Any

from vecsim.errors import InputError
from vecsim.readers.files import Location, check_nesting

Pairs = list[tuple[str, Any]]
"""Keys with their values: text, numbers, or pairs again."""

_TOKEN = re.compile(r'#[^\n]*|"[^"]*"|[\[\]"]|[^\s\[\]"]+')


def parse_gml(path: Location, text: str) -> Pairs:
    open_lists: list[Pairs] = [[]]
    name = None
    for match in _TOKEN.finditer(text):
        token = match[0]
        try:
            if token[0] == "#":
                continue
            if name is not None:
                value = _value(token)
                open_lists[-1].append((name, value))
                if token == "[":
                    open_lists.append(value)
                name = None
            elif token == "]" and len(open_lists) > 1:
                open_lists.pop()
            elif token[0].isalpha() or token[0] == "_":
                name = token
            else:
                raise ValueError
        except ValueError:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"{path}, line {line}: not valid GML at '{token[:40]}'") from None
        check_nesting(path, len(open_lists) - 1)
    if name is not None or len(open_lists) > 1:
        raise InputError(f"{path}: not valid GML: the file is cut short")
    return open_lists[0]


def _value(token: str) -> Any:
    if token == "[":
        return []
    if token[0] == '"' and len(token) > 1:
        return html.unescape(token[1:-1])
    if re.fullmatch(r"[-+]?\d+", token):
        return int(token)
    return token if token.isidentifier() else float(token)
