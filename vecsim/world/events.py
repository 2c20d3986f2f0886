"""Calls at a time on SimPy's clock."""

from collections.abc import Callable
from typing import Any

from simpy import Environment

Served = Callable[[int, float], None]
"""Called with a task's slot and the time."""


def call_at(env: Environment, time: float, function: Callable[..., None], *arguments: object) -> None:
    delay = time - env.now
    env.timeout(delay if delay > 0 else 0, (function, arguments)).callbacks.append(_call)


def _call(event: Any) -> None:
    function, arguments = event.value
    function(*arguments)
