"""The comparison on the terminal. Users' text is passed as `Text`, so that Rich never reads it as markup."""

import textwrap
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vecsim.experiment.comparison import NOWHERE
from vecsim.experiment.results import Results
from vecsim.report import sheets
from vecsim.report.sheets import Cell, Column, Sheet, printable
from vecsim.report.verdict import verdict

MOST_ROWS = 60
MOST_WARNINGS = 10
WIDEST_NAME = 28


def show(results: Results, console: Console | None = None) -> None:
    """Print the means with their intervals, then the verdict and the warnings, which stay in sight."""
    console = console or Console()
    whole = sheets.summary(results)
    sheet = _narrowed(whole.head(MOST_ROWS), console.width)
    blocks = sheet.blocks(console.width - sum(_name_width(column) + 2 for column in sheet.names) + 2)
    # A long sweep gets the leading metrics only.
    shown = blocks if sheet.length * len(blocks) <= MOST_ROWS else blocks[:1]
    for block in shown:
        console.print(_table(block))
        console.print()
    caption = whole.caption
    if whole.length > sheet.length:
        caption += f" These are the first {sheet.length} of {whole.length} rows."
    if whole.length > sheet.length or len(shown) < len(blocks):
        caption += " Use --out for the rest." if results.folder == NOWHERE else " summary.csv has the rest."
    _say(console, caption, "dim")

    found = verdict(results)
    console.print()
    _say(console, found.headline, "bold")
    if found.findings:
        _say(console, found.lead_in)
    longest = min(max((len(name) for name, _ in found.findings), default=0), WIDEST_NAME)
    for name, finding in found.findings:
        _say(console, f"  {name:{longest}}  {finding}", indent=longest + 4)

    if results.warnings:
        console.print()
    for warning in results.warnings[:MOST_WARNINGS]:
        _say(console, f"Warning: {warning}", "yellow", indent=2)
    if len(results.warnings) > MOST_WARNINGS:
        _say(console, f"The report lists {len(results.warnings) - MOST_WARNINGS} more warnings.", "yellow")


def _say(console: Console, text: str, style: str = "", indent: int = 0) -> None:
    lines = textwrap.wrap(
        printable(text), console.width, subsequent_indent=" " * indent, break_on_hyphens=False
    )
    console.print(Text("\n".join(lines), style))


def _name_width(column: Column) -> int:
    return min(max(column.width, *(len(cell.text) for cell in column.cells)), WIDEST_NAME)


def _narrowed(sheet: Sheet, width: int) -> Sheet:
    """Break swept keys at their dots, and join them in one column if they would leave no room for numbers."""
    *keys, method = sheet.names
    broken = [replace(key, heading=key.heading.replace(".", ". ")) for key in keys]
    if len(keys) > 1 and sum(_name_width(column) + 2 for column in [*broken, method]) > width - 32:
        values = zip(*(key.cells for key in keys), strict=True)
        cells = [Cell(", ".join(cell.text for cell in row)) for row in values]
        broken = [Column(", ".join(key.heading for key in keys), cells)]
    return replace(sheet, names=[*broken, method])


def _table(sheet: Sheet) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for column in sheet.names:
        lines = textwrap.wrap(printable(column.heading), _name_width(column))
        heading = "\n".join(lines).replace(". ", ".")
        table.add_column(Text(heading), overflow="fold", max_width=WIDEST_NAME)
    for column in sheet.numbers:
        heading = "\n".join(textwrap.wrap(printable(column.heading), column.width))
        table.add_column(Text(heading), justify="right", overflow="fold", no_wrap=True)
    for row in sheet.rows():
        table.add_row(*(Text(printable(str(cell)), "bold" if cell.best else "") for cell in row))
    return table
