"""The tables as CSV, Markdown and LaTeX. Names stay text in all three."""

import re
import textwrap
from pathlib import Path

import pandas as pd

from vecsim.experiment.files import write_atomically
from vecsim.experiment.results import Results
from vecsim.experiment.spreadsheet import csv_text
from vecsim.report.sheets import Cell, Column, Sheet, printable, sheets

PAGE_LETTERS = 78  # of \small type, across the text of a plain article
PAGE_ROWS = 36
_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$", "\N{GREEK SMALL LETTER MU}": r"$\mu$",
    "[": "{[}", "*": "{*}",  # at the start of a row, the line break before would take them as its own
    "`": r"\textasciigrave{}",
}  # fmt: skip


def write_tables(results: Results, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for sheet in sheets(results):
        for suffix, render in (("csv", csv), ("md", markdown), ("tex", latex)):
            paths.append(folder / f"{sheet.name}.{suffix}")
            write_atomically(paths[-1], render(sheet))
    return paths


def csv(sheet: Sheet) -> str:
    """Unrounded, in the units of the headings."""
    columns: dict[str, list[str] | list[float]] = {
        column.heading: [cell.text for cell in column.cells] for column in sheet.names
    }
    for column in sheet.numbers:
        columns[column.heading] = [cell.value for cell in column.cells]
        columns[f"{column.heading} ci95"] = [cell.margin for cell in column.cells]
        if any(cell.verdict for cell in column.cells):
            columns[f"{column.heading} verdict"] = [cell.verdict for cell in column.cells]
    return csv_text(pd.DataFrame(columns))


def markdown(sheet: Sheet) -> str:
    def text(cell: Cell) -> str:
        return f"**{cell}**" if cell.bold else _markdown_text(str(cell))

    rows = [
        [_markdown_text(column.heading) for column in sheet.columns],
        [":--"] * len(sheet.names) + ["--:"] * len(sheet.numbers),
        *([text(cell) for cell in row] for row in sheet.rows()),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{_markdown_text(sheet.full_caption)}\n"


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", printable(text))


def latex(sheet: Sheet) -> str:
    """One table for each group of columns that fits a page's width. Long ones break across pages."""
    long = sheet.length > PAGE_ROWS
    names = sum(max(column.width, len(column.heading)) + 2 for column in sheet.names)
    lines = [f"% Needs \\usepackage{{booktabs{',longtable' if long else ''}}}"]
    for block in sheet.blocks(PAGE_LETTERS - names):
        layout = f"{{@{{}}{'l' * len(block.names)}{'r' * len(block.numbers)}@{{}}}}"
        caption = f"\\caption{{{_latex_text(block.full_caption)}}}"
        head = ["\\toprule", " & ".join(map(_latex_heading, block.columns)) + r" \\", "\\midrule"]
        body = [_latex_row(row, len(block.names)) for row in block.rows()]
        if long:
            lines += [
                "",
                f"{{\\small\\setlength{{\\tabcolsep}}{{4pt}}\\begin{{longtable}}{layout}",
                rf"{caption} \\",
                *head,
                "\\endfirsthead",
            ]
            lines += [*head, "\\endhead", *body, "\\bottomrule", "\\end{longtable}}"]
        else:
            lines += [
                "",
                "\\begin{table}",
                "\\centering\\small\\setlength{\\tabcolsep}{4pt}",
                f"{caption}\\smallskip",
                f"\\begin{{tabular}}{layout}",
            ]
            lines += [*head, *body, "\\bottomrule", "\\end{tabular}", "\\end{table}"]
    return "\n".join(lines) + "\n"


def _latex_heading(column: Column) -> str:
    lines = textwrap.wrap(column.heading, column.width) if column.measure else [column.heading]
    stacked = r" \\ ".join(map(_latex_text, lines))
    return f"\\begin{{tabular}}[b]{{@{{}}r@{{}}}}{stacked}\\end{{tabular}}" if len(lines) > 1 else stacked


def _latex_row(row: tuple[Cell, ...], names: int) -> str:
    return (
        " & ".join([*(_latex_text(cell.text) for cell in row[:names]), *map(_latex_number, row[names:])])
        + r" \\"
    )


def _latex_number(cell: Cell) -> str:
    if cell.text == "n/a":
        return cell.text
    text = re.sub(r"e\+(\d+)", r" \\times 10^{\1}", str(cell)).replace("±", r"\pm")
    return f"$\\mathbf{{{text}}}$" if cell.bold else f"${text}$"


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(letter, letter) for letter in printable(text))
    return re.sub("-(?=-)", "-{}", escaped)
