"""Double DQN (van Hasselt et al., 2016) with n-step returns and action masks, and its training loop."""

import copy
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from vecsim.errors import InputError
from vecsim.learning import weights
from vecsim.learning.networks import arrays_of, load_into
from vecsim.learning.replay import Batch, Replay
from vecsim.learning.settings import DqnSettings

CHECKPOINT = "a DQN checkpoint"
UPDATES_PER_ROW = 100  # of the learning curve, where there are no episodes


class Environment(Protocol):
    """Gymnasium's interface. `info["action_mask"]`, if it is there, marks the actions allowed."""

    def reset(self, *, seed: int) -> tuple[Any, dict[str, Any]]: ...

    def step(self, action: int) -> tuple[Any, Any, bool, bool, dict[str, Any]]: ...


class Dqn:
    """Trains `network`, which maps a batch of float32 states to one value for each action.

    `frames` is the depth of a state that is a stack of images: see `Replay`.
    """

    def __init__(self, network: nn.Module, settings: DqnSettings, frames: int = 1) -> None:
        if settings.device == "cuda" and not torch.cuda.is_available():
            raise InputError("device is cuda, but torch finds no GPU")
        self.settings = settings
        self.device = torch.device(
            "cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu"
        )
        self.network = network.to(self.device)
        self.target = copy.deepcopy(network).requires_grad_(False).eval()
        self.optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        self.replay = Replay(settings.replay, settings.discount, settings.n_step, frames)
        self.rng = np.random.default_rng(settings.seed)
        self.steps = self.updates = 0
        # One row an episode: the steps so far, its summed reward, its mean loss (NaN if none) and epsilon.
        self.curve: dict[str, list[float]] = {"step": [], "reward": [], "loss": [], "epsilon": []}

    @property
    def share_done(self) -> float:
        return min(self.steps / self.settings.steps, 1.0)

    @property
    def epsilon(self) -> float:
        settings = self.settings
        left = max(1 - self.share_done / settings.exploring, 0) if settings.exploring else 0
        return settings.final_epsilon + left * (settings.first_epsilon - settings.final_epsilon)

    @property
    def learning_rate(self) -> float:
        first, final = self.settings.learning_rate, self.settings.final_learning_rate
        if final is None:
            return first
        return final + (first - final) * (1 + math.cos(math.pi * self.share_done)) / 2

    def values(self, states: NDArray[Any]) -> NDArray[np.float32]:
        """Every action's value in each of a batch of states."""
        with torch.no_grad():
            return self.network(self._tensor(states).float()).cpu().numpy()

    def act(self, state: Any, mask: Any = None, epsilon: float = 0.0) -> int:
        """The best allowed action or, with chance `epsilon`, any allowed one."""
        values = self.values(np.asarray(state)[None])[0]
        allowed = np.arange(len(values)) if mask is None else np.flatnonzero(mask)
        if epsilon and self.rng.random() < epsilon:
            return int(allowed[self.rng.integers(len(allowed))])
        return int(allowed[values[allowed].argmax()])

    def update(self, batch: Batch) -> float:
        """One gradient step. Returns the loss."""
        settings = self.settings
        targets = self._tensor(batch.rewards).float() * settings.reward_scale
        if settings.discount and batch.next_states is not None:
            targets += self._tensor(batch.discounts) * self._next_values(batch)
        values = self.network(self._tensor(batch.states).float())
        if batch.actions is not None:
            values = values.gather(1, self._tensor(batch.actions).long()[:, None])[:, 0]
        error = nn.functional.huber_loss if settings.loss == "huber" else nn.functional.mse_loss
        loss = error(values, targets)

        self.optimiser.zero_grad()
        loss.backward()
        if settings.max_gradient is not None:
            nn.utils.clip_grad_norm_(self.network.parameters(), settings.max_gradient)
        self.optimiser.param_groups[0]["lr"] = self.learning_rate
        self.optimiser.step()
        self.updates += 1
        if self.updates % settings.target_every == 0:
            self.target.load_state_dict(self.network.state_dict())
        return loss.item()

    @torch.no_grad()
    def _next_values(self, batch: Batch) -> torch.Tensor:
        """The network picks the next action and the target network values it, which curbs optimism."""
        states = self._tensor(batch.next_states).float()
        choices = self.network(states)
        if batch.next_masks is not None:
            choices = choices.masked_fill(~self._tensor(batch.next_masks), -math.inf)
        return self.target(states).gather(1, choices.argmax(1, keepdim=True))[:, 0]

    def train(
        self,
        env: Environment | None,
        *,
        sample: Callable[[int, np.random.Generator], Batch] | None = None,
        until: int | None = None,
        watch: Callable[[], None] = lambda: None,
        checkpoint: Path | None = None,
        checkpoint_every_s: float = 60.0,
    ) -> None:
        """Train up to step `until`, or to the last. A later call goes on from there, in a new episode.

        `sample(size, rng)` gives the batches in place of the replay buffer; with no `env`, it is the only
        source. `watch` runs after each row of the curve. Training resumes from `checkpoint` if it exists.
        """
        if checkpoint is not None and checkpoint.exists():
            self.restore(checkpoint)
        until = self.settings.steps if until is None else until
        saved_at = time.monotonic()
        while self.steps < until:
            reward, losses = self._episode(env, sample or self.replay.sample, until)
            row = (self.steps, reward, float(np.mean(losses)) if losses else math.nan, self.epsilon)
            for column, value in zip(self.curve.values(), row, strict=True):
                column.append(value)
            if checkpoint and (self.steps == until or time.monotonic() - saved_at >= checkpoint_every_s):
                self.save(checkpoint)
                saved_at = time.monotonic()
            watch()

    def _episode(
        self, env: Environment | None, sample: Callable[[int, np.random.Generator], Batch], until: int
    ) -> tuple[float, list[float]]:
        settings = self.settings
        total, losses, over = 0.0, [], False
        if env is not None:
            # Seeds come from the learner, so that a resumed run meets the episodes that it would have met.
            state, info = env.reset(seed=int(self.rng.integers(1 << 32, 1 << 62)))
            self.replay.begin(state, info.get("action_mask"))
        while not over and self.steps < until:
            self.steps += 1
            if env is None:
                over, due = self.steps % UPDATES_PER_ROW == 0, True
            else:
                action = self.act(state, info.get("action_mask"), self.epsilon)
                state, reward, terminated, truncated, info = env.step(action)
                # A truncated episode could have gone on, so its last state keeps its value.
                self.replay.add(action, reward, state, terminated, info.get("action_mask"))
                total += float(reward)
                over = terminated or truncated
                due = self.steps > settings.warm_up and self.steps % settings.update_every == 0
            if due:
                losses.append(self.update(sample(settings.batch, self.rng)))
        return total, losses

    def save(self, path: Path) -> None:
        """Write all that `restore` needs to go on exactly from here."""
        arrays = arrays_of(self.network, "network.") | arrays_of(self.target, "target.")
        for index, moments in self.optimiser.state_dict()["state"].items():
            arrays |= {f"adam.{index}.{name}": value.cpu().numpy() for name, value in moments.items()}
        facts = {"settings": self._lasting_settings(), "counts": [self.steps, self.updates]}
        facts |= {"rng": self.rng.bit_generator.state, "curve": self.curve}
        weights.save(path, CHECKPOINT, arrays | self.replay.arrays("replay."), facts)

    def restore(self, path: Path) -> None:
        saved = weights.load(path, CHECKPOINT)
        for name, value in self._lasting_settings().items():
            if (earlier := saved.fact("settings").get(name)) != value:
                raise InputError(
                    f"{path} was trained with {name} {earlier}, not {value}: delete it to start anew"
                )
        load_into(self.network, saved, "network.")
        load_into(self.target, saved, "target.")
        optimiser: dict[str, Any] = self.optimiser.state_dict() | {"state": {}}
        for key, array in saved.arrays.items():
            if key.startswith("adam."):
                _, index, name = key.split(".")
                optimiser["state"].setdefault(int(index), {})[name] = torch.tensor(array)
        self.optimiser.load_state_dict(optimiser)
        self.replay.restore(saved, "replay.")
        self.steps, self.updates = saved.fact("counts")
        self.rng.bit_generator.state, self.curve = saved.fact("rng"), saved.fact("curve")

    def _lasting_settings(self) -> dict[str, Any]:
        """The settings that a resumed run must share with its checkpoint."""
        return {name: value for name, value in self.settings if name not in ("steps", "device")}

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)
