"""What `vecsim check` says of a scenario."""

from vecsim.experiment.manifest import written
from vecsim.experiment.replications import first_round
from vecsim.experiment.results import label_among
from vecsim.experiment.runner import prepare
from vecsim.experiment.studies import study_of
from vecsim.scenario.loading import Scenario


def facts(scenario: Scenario) -> dict[str, str]:
    """Of a sweep, the first and the last point are described."""
    points, study, settings = prepare(scenario), study_of(scenario.kind), scenario.settings
    labels = [method.label for method in settings.methods]
    found = {"scenario": f"{scenario.name} ({scenario.kind})", settings.METHODS_KEY: ", ".join(labels)}
    if len(labels) > 1 or settings.baseline:
        found["baseline"] = label_among(settings.baseline or labels[0], labels)
    with scenario.located():
        first = study.describe(points[0])
        last = study.describe(points[-1]) if len(points) > 1 else first
    for key in scenario.points[0].values:
        values = list(dict.fromkeys(written(point.values[key]) for point in scenario.points))
        found[f"swept {key}"] = ", ".join(values if len(values) <= 8 else [*values[:3], "...", values[-1]])
    for name, fact in first.items():
        other = last.get(name, fact)
        found[name] = fact if other == fact else f"{fact} at the first point; {other} at the last"
    cases, first_count = len(points) * len(labels), first_round(settings)
    fewest, most = cases * first_count, cases * settings.most_replications
    each = f"{first_count}" + (" or more" if most > fewest else "")
    factors = f"points {len(points)} x {settings.METHODS_KEY} {len(labels)} x replications {each}"
    return found | {"runs": f"{fewest}{f' to {most}' if most > fewest else ''} ({factors})"}
