"""Values that are drawn: `{uniform: [1 s, 2 s]}` and its kin."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecsim.errors import suggest
from vecsim.model.arrays import Floats
from vecsim.scenario.units import Quantity

FORMS = {
    "constant": "{constant: VALUE}",
    "uniform": "{uniform: [LOW, HIGH]}",
    "exponential": "{exponential: MEAN}",
    "normal": "{normal: [MEAN, SD]}",
    "lognormal": "{lognormal: [MEAN, SD]}",
    "choice": "{choice: [A, B, ...], weights: [1, 3, ...]}",
}


@dataclass(frozen=True)
class Distribution:
    """A distribution, cut to the range [low, high] that its key allows."""

    form: str
    values: tuple[float, ...]
    weights: tuple[float, ...] = ()
    low: float = 0.0
    high: float = math.inf

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        """One uniform number a value, so a longer sample starts with the shorter one."""
        if self.form == "constant":
            return np.full(count, self.values[0])
        return self.quantile(rng.random(count))

    def quantile(self, share: Floats) -> Floats:
        first, last = self.values[0], self.values[-1]
        if self.form in ("constant", "uniform"):
            return first + (last - first) * share
        if self.form == "choice":
            edges = np.cumsum(self.weights)
            return np.take(self.values, np.searchsorted(edges, share * edges[-1], side="right"), mode="clip")
        if self.form == "exponential":
            below, above = (-math.expm1(-limit / first) for limit in (self.low, self.high))
            return -first * np.log1p(-(below + (above - below) * share))
        if self.form == "normal":
            return _cut_normal(first, last, self.low, self.high, share)
        sigma = math.sqrt(math.log1p((last / first) ** 2))
        low = math.log(self.low) if self.low > 0 else -math.inf
        return np.exp(_cut_normal(math.log(first) - sigma**2 / 2, sigma, low, math.log(self.high), share))

    @property
    def mean(self) -> float:
        if self.form in ("constant", "uniform", "choice"):
            return float(np.average(self.values, weights=self.weights or None))
        if self.form != "normal" and (self.low, self.high) == (0, math.inf):
            return self.values[0]
        return float(self.quantile((np.arange(10_000) + 0.5) / 10_000).mean())

    @property
    def largest(self) -> float:
        """The largest value, or the 99th percentile where there is none."""
        if self.form in ("constant", "uniform", "choice"):
            return max(self.values)
        return self.high if math.isfinite(self.high) else float(self.quantile(np.array([0.99]))[0])


def _cut_normal(mean: float, sd: float, low: float, high: float, share: Floats) -> Floats:
    from scipy.special import ndtr, ndtri

    below, above = ndtr((low - mean) / sd), ndtr((high - mean) / sd)
    return np.clip(mean + sd * ndtri(below + (above - below) * share), low, high)


def constant(value: float) -> Distribution:
    return Distribution("constant", (value,))


class Drawn(Quantity):
    """Marks a field as a quantity or a distribution of it: `Annotated[Distribution, Drawn("size")]`."""

    def read(self, text: object) -> Distribution:
        one = super().read
        if isinstance(text, list):
            raise ValueError("a list is not a value; write {uniform: [LOW, HIGH]} or {choice: [A, B, ...]}")
        if not isinstance(text, dict):
            return constant(one(text))
        named = {str(key).casefold(): value for key, value in text.items()}
        weights = named.pop("weights", None) if "choice" in named else None
        if len(named) != 1:
            raise ValueError(f"expected one distribution, such as {FORMS['uniform']}")
        ((form, given),) = named.items()
        if form not in FORMS:
            raise ValueError(f"unknown distribution '{form}'; {suggest(form, FORMS)}")
        items = given if isinstance(given, list) else [given]
        if len(items) != {"constant": 1, "exponential": 1, "choice": max(len(items), 1)}.get(form, 2):
            raise ValueError(f"write it as {FORMS[form]}")
        if form == "choice":
            return _choice([one(item) for item in items], weights)
        if form in ("normal", "lognormal"):
            values = (one(items[0]), Quantity(self.kind).read(items[1]))
        else:
            # The ends of a range are never drawn, so 0 may be one even where a value must be above it.
            ends = Quantity(self.kind, self.low, self.high).read
            values = (*(ends(item) for item in items[:-1]), one(items[-1]))
        if form == "uniform" and values[0] > values[1]:
            raise ValueError(f"the low end {items[0]} is above the high end {items[1]}")
        if form in ("exponential", "lognormal") and values[0] <= 0:
            raise ValueError(f"the mean of {FORMS[form]} must be above 0")
        if form == "constant" or (form in ("normal", "lognormal") and values[1] == 0):
            return constant(values[0])
        return Distribution(form, values, low=self.low, high=self.high)

    def json_schema(self) -> dict[str, Any]:
        forms = {"type": "object", "propertyNames": {"enum": [*FORMS, "weights"]}}
        return {"anyOf": [super().json_schema(), forms]}


def _choice(values: list[float], given: object) -> Distribution:
    if given is None:
        given = [1] * len(values)
    if not isinstance(given, list) or len(given) != len(values):
        raise ValueError(f"give one weight for each of the {len(values)} choices")
    weights = [Quantity("number").read(weight) for weight in given]
    kept = [pair for pair in zip(values, weights, strict=True) if pair[1] > 0]
    if not kept:
        raise ValueError("at least one weight must be above 0")
    return Distribution("choice", *zip(*kept, strict=True))
