"""The action values of `dgql` and `dqn`, and forecasts from them. `dgql_training` fits them."""

from typing import Any

import numpy as np

from vecsim.forecast.encoding import Encoder, Singles
from vecsim.forecast.fitted import Predictor
from vecsim.learning.mlp import Mlp
from vecsim.learning.weights import Weights


def action_values(head: Any, shortcut: Any, actions: Any) -> Any:
    """Q(s, a) for every action, from a network's two outputs and its linear path. For NumPy and for torch.

    Q is minus the expected distance from the action to the coming change. That is a rounded ridge: it peaks
    at the likeliest change and falls with slope 1 on both sides. So the network gives the ridge's place and
    depth, and need not learn its shape.
    """
    place, squared_depth = head[:, :1] + shortcut, head[:, 1:] ** 2 + 1e-6
    return -(((actions - place) ** 2 + squared_depth) ** 0.5)


class Ensemble:
    """Takes the action with the highest mean value."""

    def __init__(self, saved: Weights, width: int, networks: int) -> None:
        self.actions = saved.array("actions", None)
        self.members = [
            (Mlp.read(saved, width, 2, f"{index}.head."), saved.array(f"{index}.shortcut.weight", 1, width).T)
            for index in range(networks)
        ]

    def changes(self, states: Singles) -> Singles:
        values = sum(action_values(head(states), states @ path, self.actions) for head, path in self.members)
        return self.actions[np.argmax(values, axis=1)]


def predictor(saved: Weights) -> Predictor:
    encoder = Encoder.read(saved)
    ensemble = Ensemble(saved, encoder.width, int(saved.array("networks")))
    return encoder.predictor(lambda states, _: ensemble.changes(states))
