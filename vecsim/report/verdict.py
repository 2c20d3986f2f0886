"""What the results say about the deciding metric, in plain words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from vecsim.experiment.results import Results
from vecsim.experiment.statistics import NO_DIFFERENCE, TOO_FEW
from vecsim.report import points, sheets
from vecsim.report.measures import BOUND, Measure, measure, rounded


@dataclass(frozen=True)
class Verdict:
    headline: str
    lead_in: str = ""
    findings: list[tuple[str, str]] = field(default_factory=list)  # a method, and how it compares


def verdict(results: Results) -> Verdict:
    deciding = measure(results, results.metrics[0])
    rows = results.summary[np.isfinite(deciding.means(results.summary))]
    if rows.empty:
        return Verdict(f"No run gave a value for {deciding.noun}.")
    swept = len(points.every(results)) > 1
    headline = (_sweep_headline if swept else _headline)(results, deciding, rows)
    if results.differences.empty:
        return Verdict(headline)
    compared = results.differences[results.differences["metric"] == deciding.name]
    findings = [
        (str(name), _tally(each["verdict"]) if swept else _finding(deciding, each))
        for name, each in compared.groupby(results.method, sort=False, observed=True)
    ]
    lead_in = f"{deciding.metric.label} against {results.baseline}"
    if not sheets.tested(results):
        return Verdict(headline, f"{lead_in} (a test needs at least 2 replications):", findings)
    return Verdict(headline, f"{lead_in} (95% intervals, {sheets.method(results)}):", findings)


def _headline(results: Results, deciding: Measure, rows: pd.DataFrame) -> str:
    best = _best(deciding, rows)
    leaders = list(best[results.method])
    figure = _figure(deciding, best)
    if deciding.name == "utility" and BOUND in best and (bound := best[BOUND].iloc[0]) > 0:
        figure += f", which is {best['utility'].iloc[0] / bound:.0%} of the upper bound {bound:.3f}"
    if len(rows) == 1:
        return f"{leaders[0]}: {deciding.noun} {figure}."
    verb = "has" if len(leaders) == 1 else "share"
    headline = f"{_listed(leaders)} {verb} the {_extreme(deciding)} {deciding.noun}: {figure}."
    # Testing against a winner picked afterwards flatters it, so that test is only used to doubt its lead.
    rivals = results.against(leaders[0]).differences
    rivals = rivals[(rivals["metric"] == deciding.name) & (rivals["verdict"] == NO_DIFFERENCE)]
    close = [name for name in rivals[results.method] if name not in leaders]
    return (
        f"{headline} There is {NO_DIFFERENCE} between {leaders[0]} and {_listed(close, 'or')}."
        if close
        else headline
    )


def _sweep_headline(results: Results, deciding: Measure, rows: pd.DataFrame) -> str:
    keys = list(results.swept)
    if len(results.methods) == 1:
        ordered = rows.sort_values(deciding.name)
        low, high = (
            f"{_figure(deciding, end)} ({points.describe(end[keys].to_dict('records')[0])})"
            for end in (ordered.head(1), ordered.tail(1))
        )
        return f"{results.methods[0]}: {deciding.noun} runs from {low} to {high}."
    rows = rows[rows.duplicated(keys, keep=False)]  # nobody wins a point that has no rival
    if rows.empty:
        return f"No point has a value for {deciding.noun} from more than one {results.method}."
    grouped = rows.groupby(keys, dropna=False, observed=True)[deciding.name]
    best = rows[rows[deciding.name] == grouped.transform("min" if _extreme(deciding) == "lowest" else "max")]
    tied = best.duplicated(keys, keep=False)
    if not tied.any() and best[results.method].nunique() == 1:
        winner = best[results.method].iloc[0]
        return f"{winner} has the {_extreme(deciding)} mean {deciding.noun} at {_all(len(best))}."
    wins = [f"{name} at {count}" for name, count in Counter(best[~tied][results.method]).most_common()]
    if tied.any():
        wins.append(f"a tie at {len(best[tied].drop_duplicates(keys))}")
    return f"The {_extreme(deciding)} mean {deciding.noun}, over {grouped.ngroups} points: {_listed(wins)}."


def _extreme(deciding: Measure) -> str:
    return "lowest" if deciding.metric.better == "lower" else "highest"


def _best(deciding: Measure, rows: pd.DataFrame) -> pd.DataFrame:
    means = rows[deciding.name]
    return rows[means == (means.min() if _extreme(deciding) == "lowest" else means.max())]


def _figure(deciding: Measure, rows: pd.DataFrame) -> str:
    """The first row's mean, with its interval and unit."""
    return f"{rounded(deciding.means(rows)[0], deciding.margins(rows)[0])} {deciding.unit}".rstrip()


def _finding(deciding: Measure, row: pd.DataFrame) -> str:
    (difference,), (margin,) = deciding.scaled(row["difference"]), sheets.margins(deciding, row)
    if difference == margin == 0:
        return f"{NO_DIFFERENCE}, equal in every replication"
    unit = "points" if deciding.unit == "%" else deciding.unit
    size = f"{rounded(difference, margin, signed=True)} {unit}".rstrip()
    if np.isfinite(relative := row["relative"].iloc[0]):
        size += f" ({relative:+z.1%})"
    word = row["verdict"].iloc[0]
    return f"{'not tested' if word == TOO_FEW else word}, {size}"


def _tally(verdicts: pd.Series) -> str:
    counts = Counter(verdicts.replace(TOO_FEW, "not tested")).most_common()
    if len(counts) == 1:
        return f"{counts[0][0]} at {_all(len(verdicts))}"
    return f"{_listed(f'{word} at {count}' for word, count in counts)} of {len(verdicts)} points"


def _all(count: int) -> str:
    return f"all {count} points" if count > 1 else "the one shared point"


def _listed(items: Iterable[str], word: str = "and") -> str:
    *most, last = items
    return f"{', '.join(most)} {word} {last}" if most else last
