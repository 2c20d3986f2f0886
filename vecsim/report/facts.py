"""Named facts on the terminal, as `check`, `inspect` and `list` give them."""

import textwrap
from collections.abc import Mapping
from shutil import get_terminal_size
from typing import Any


def print_facts(facts: Mapping[str, Any], indent: str = "") -> None:
    """A line for each fact, or for each of its sentences. A list of records becomes a table."""
    width = max(map(len, facts), default=0) + 2
    columns = max(get_terminal_size((110, 24)).columns, width + 40)
    wrapper = textwrap.TextWrapper(columns, break_long_words=False, break_on_hyphens=False)
    for name, fact in facts.items():
        if isinstance(fact, list) and fact and isinstance(fact[0], dict):
            _print_rows(name, fact)
            continue
        wrapper.initial_indent, wrapper.subsequent_indent = indent + name.ljust(width), indent + " " * width
        sentences = isinstance(fact, list) and fact and str(fact[0]).endswith(".")
        for text in fact if sentences else [_brief(fact)]:
            print(wrapper.fill(text) or indent + name)
            wrapper.initial_indent = wrapper.subsequent_indent


def _print_rows(name: str, rows: list[dict[str, Any]], most: int = 20) -> None:
    print(
        f"{name}: {len(rows)}" + (f", of which the first {most} (--json has all)" if len(rows) > most else "")
    )
    columns = [[key, *(_brief(row.get(key)) for row in rows[:most])] for key in rows[0]]
    for line in zip(
        *([cell.rjust(max(map(len, cells))) for cell in cells] for cells in columns), strict=True
    ):
        print("  " + "  ".join(line))


def _brief(fact: Any) -> str:
    if isinstance(fact, dict):
        return ", ".join(f"{name} {_brief(item)}" for name, item in fact.items())
    if isinstance(fact, list | tuple):
        more = f", and {len(fact) - 12} more" if len(fact) > 12 else ""
        return ", ".join(map(_brief, fact[:12])) + more or "none"
    return f"{fact:.10g}" if isinstance(fact, float) else "none" if fact is None else str(fact)
