import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from vecsim.report.exports import write_tables


@pytest.fixture
def odd(made_up, odd_names):
    return made_up(odd_names, sweep={"a_b.$c": ["[1, 2]", "=2"]})


def test_csv_holds_the_summary_and_no_formula(odd, tmp_path):
    write_tables(odd, tmp_path)
    table = pd.read_csv(tmp_path / "summary.csv")
    assert table["Mean latency (ms)"].tolist() == pytest.approx(1e3 * odd.summary["latency_mean_s"])
    assert table["Accuracy (%) ci95"].tolist() == pytest.approx(100 * odd.summary["accuracy_ci95"])
    assert table["Scheduler"].tolist() == odd.summary["scheduler"].replace("=1+1", "'=1+1").tolist()
    assert set(table["a_b.$c"]) == {"[1, 2]", "'=2"}
    gaps = pd.read_csv(tmp_path / "differences.csv")
    assert gaps["Utility"].tolist() == pytest.approx([-0.01 * place for place in range(1, 8)] * 2)
    assert set(gaps["Utility verdict"]) == {"worse"}


def test_markdown_renders_to_the_same_names(odd, tmp_path):
    write_tables(odd, tmp_path)
    html = MarkdownIt("commonmark").enable("table").render((tmp_path / "summary.md").read_text("utf-8"))
    rows = ElementTree.fromstring(f"<div>{html}</div>").findall("table/tbody/tr")
    assert [[row[0].text, row[1].text] for row in rows] == odd.summary[
        ["a_b.$c", "scheduler"]
    ].values.tolist()
    assert rows[0][2].find("strong").text == "0.510 ± 0.025"


def test_latex_escapes_what_it_would_obey(odd, tmp_path):
    write_tables(odd, tmp_path)
    source = (tmp_path / "summary.tex").read_text("utf-8")
    for escaped in (r"a\_b\%", r"\textless{}b\textgreater{}x", r"\$x", r"a\_b.\$c", "\n{[}1, 2]"):
        assert escaped in source


@pytest.mark.skipif(
    not shutil.which("pdflatex") or not shutil.which("pdftotext"), reason="needs LaTeX and Poppler"
)
@pytest.mark.parametrize("points", [2, 9], ids=["table", "longtable"])
def test_latex_compiles_fits_the_page_and_prints_the_names(made_up, odd_names, tmp_path, points):
    write_tables(made_up(odd_names, sweep={"a_b": [f"[{i}]" for i in range(points)]}), tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs,longtable}"
        r"\begin{document}\input{summary}\input{differences}\end{document}"
    )
    log = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, check=True
    )
    assert b"Overfull" not in log.stdout
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "paper.pdf", "-"], encoding="utf-8")
    assert [name for name in odd_names if name not in text] == []
