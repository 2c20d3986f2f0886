"""Types for the keys of a scenario that carry a unit."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from vecsim.model.units import USUAL_UNITS, parse


@dataclass(frozen=True)
class Quantity:
    """Marks a float field as a quantity of some kind within a range: `Annotated[float, Quantity("time")]`."""

    kind: str
    low: float = 0.0
    high: float = math.inf
    positive: bool = field(default=False, kw_only=True)

    def read(self, text: object) -> Any:
        value = parse(text, self.kind)
        if self.positive and value <= 0:
            raise ValueError(f"must be above 0, not {text}")
        if value < self.low:
            raise ValueError(f"must be at least {self.low:g}, not {text}")
        if value > self.high:
            raise ValueError(f"must be at most {self.high:g}, not {text}")
        return value

    def json_schema(self) -> dict[str, Any]:
        if self.kind == "number":
            return {"type": ["number", "string"]}
        return {"type": "string", "examples": [f"2 {USUAL_UNITS[self.kind]}"]}

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.read)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        return self.json_schema()


Seconds = Annotated[float, Quantity("time")]
Period = Annotated[float, Quantity("time", positive=True)]
Bits = Annotated[float, Quantity("size")]
BitsPerSecond = Annotated[float, Quantity("data rate", positive=True)]
Hertz = Annotated[float, Quantity("frequency", positive=True)]
PerSecond = Annotated[float, Quantity("rate")]
Metres = Annotated[float, Quantity("length")]
Length = Annotated[float, Quantity("length", positive=True)]
Coordinate = Annotated[float, Quantity("length", -math.inf)]
MetresPerSecond = Annotated[float, Quantity("speed", positive=True)]
Watts = Annotated[float, Quantity("power")]
Joules = Annotated[float, Quantity("energy", positive=True)]
Decibels = Annotated[float, Quantity("level", -200, 200)]
Number = Annotated[float, Quantity("number")]
Positive = Annotated[float, Quantity("number", positive=True)]
Share = Annotated[float, Quantity("number", 0, 1)]
