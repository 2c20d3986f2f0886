"""The forward pass of `networks.mlp` in NumPy, so that trained networks run without torch."""

from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vecsim.learning.weights import Weights


@dataclass(frozen=True)
class Mlp:
    """Linear layers with a ReLU between each two."""

    layers: tuple[tuple[NDArray[Any], NDArray[Any]], ...]  # weight (inputs x outputs) and bias

    @classmethod
    def read(cls, weights: Weights, inputs: int | None, outputs: int | None, prefix: str = "") -> Self:
        """The network under `prefix`, which must fit these sizes. None stands for any size."""
        # torch numbers the layers 0, 2, 4, ..., since the ReLUs count too.
        names = (f"{prefix}{index}" for index in count(2, 2))
        found = [f"{prefix}0", *takewhile(lambda name: f"{name}.weight" in weights.arrays, names)]
        layers = []
        for name in found:
            weight = weights.array(f"{name}.weight", outputs if name == found[-1] else None, inputs)
            inputs = len(weight)
            bias = weights.array(f"{name}.bias", inputs)
            layers.append((np.ascontiguousarray(weight.T, np.float32), bias.astype(np.float32)))
        return cls(tuple(layers))

    def __call__(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """The outputs for inputs of shape (..., features)."""
        values = np.asarray(inputs, np.float32)
        for weight, bias in self.layers[:-1]:
            values = np.maximum(values @ weight + bias, 0)
        weight, bias = self.layers[-1]
        return values @ weight + bias
