"""The two controllers that learn, each with its senses, its network and its way of training."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from vecsim.crowd.controllers import SHIPPED, Controller
from vecsim.crowd.episode import Episode
from vecsim.crowd.grid import MOVES, STAY
from vecsim.crowd.scene import Scene
from vecsim.crowd.senses import PAPER_PIXELS, Camera, Density, Pixels, Sense
from vecsim.crowd.task import usable
from vecsim.errors import InputError, require
from vecsim.learning import weights
from vecsim.learning.mlp import Mlp
from vecsim.learning.settings import DqnSettings
from vecsim.learning.weights import Weights
from vecsim.model.arrays import Table
from vecsim.model.streams import Streams
from vecsim.scenario.settings import InputFile, Section, validate
from vecsim.scenario.units import Share


class LearnerOptions(Section):
    weights: InputFile | None = None
    """A file from `vecsim train`. The shipped one if left out."""
    training: dict[str, Any] = Field(default_factory=dict)
    """Changes to the `DqnSettings` of `vecsim train`."""
    roaming: Share = 0.5
    """The share of training episodes that start on any node, since dithering from a start finds little."""

    @field_validator("training")
    @classmethod
    def _known_settings(cls, changes: dict[str, Any]) -> dict[str, Any]:
        validate(DqnSettings, changes)
        return changes


class Learner(Controller):
    NAME: ClassVar[str]
    ACTIONS: ClassVar[int]
    sense: Sense

    def __init__(self, scene: Scene, options: LearnerOptions, rng: np.random.Generator) -> None:
        super().__init__(scene, options, rng)
        self.saved = weights.load(options.weights or SHIPPED / f"{self.NAME}.safetensors", self.purpose())
        self._trained_here = self.saved.fact("fingerprint") == scene.fingerprint
        if not self._trained_here:
            self.warnings.append(
                f"{self.NAME} was trained on another room, crowd or robot; "
                f"train it on this one with: vecsim train SCENARIO --scheduler {self.NAME} --out WEIGHTS"
            )
        self.load(self.saved)

    @classmethod
    def purpose(cls) -> str:
        return f"the {cls.NAME} controller"

    @classmethod
    def untrained(cls, scene: Scene, options: Any) -> tuple[Sense, Any, dict[str, Any]]:
        """Its senses, a fresh torch network and the default training settings."""
        raise NotImplementedError

    def load(self, saved: Weights) -> None:
        raise NotImplementedError

    def values(self, seen: Any) -> Any:
        raise NotImplementedError

    def warm_up(self) -> None:
        self.decide(Episode(self.scene, Streams(0), self.scene.start(0)))

    def decide(self, episode: Episode) -> int:
        values = self.values(self.sense(episode))
        return int(np.where(usable(episode, self.ACTIONS), values, -np.inf).argmax())

    def tables(self) -> dict[str, Table]:
        if not self._trained_here:  # its curve counts the people of another room
            return {}
        evacuated = self.saved.array("curve", None)
        return {"learning": {"episode": 1 + np.arange(len(evacuated)), "evacuated": evacuated}}


class Compact(Learner):
    """A small double DQN on the robot's place and a density grid. It runs without torch."""

    NAME, ACTIONS, Options = "dqn", len(MOVES), LearnerOptions
    HIDDEN = (128, 128)
    TRAINING: ClassVar[dict[str, Any]] = {
        "steps": 400_000, "discount": 0.97, "n_step": 5, "reward_scale": 0.1, "learning_rate": 1e-3,
        "final_learning_rate": 0, "batch": 128, "update_every": 4, "target_every": 250, "replay": 400_000,
        "warm_up": 5000, "exploring": 0.3, "final_epsilon": 0.05, "device": "cpu",
    }  # fmt: skip

    @classmethod
    def untrained(cls, scene: Scene, options: LearnerOptions) -> tuple[Sense, Any, dict[str, Any]]:
        from vecsim.learning.networks import mlp

        return Density(scene), mlp(*Density.shape, *cls.HIDDEN, cls.ACTIONS), cls.TRAINING

    def load(self, saved: Weights) -> None:
        self.sense, self._network = Density(self.scene), Mlp.read(saved, Density.shape[0], self.ACTIONS)

    def values(self, seen: Any) -> Any:
        return self._network(seen)


class Convolutional(Learner):
    """The paper's double DQN on the last four images. It needs torch."""

    class Options(LearnerOptions):
        pixels: Pixels = 84
        """The side of the images to train on: the paper's 84 on a GPU, 42 or 21 on a few cores."""
        roaming: Share = 0.0

    NAME, ACTIONS = "dqn-cnn", STAY  # the paper's robot never stands still
    PAPER_TRAINING: ClassVar[dict[str, Any]] = {
        "steps": 470 * 200, "discount": 1, "learning_rate": 1e-4, "batch": 64, "target_every": 1000,
        "replay": 400_000, "warm_up": 5000, "exploring": 0.7, "final_epsilon": 0.05,
    }  # fmt: skip
    # A few cores afford fewer updates, so these take the longer returns of the compact network.
    SMALL_TRAINING: ClassVar[dict[str, Any]] = Compact.TRAINING | {
        "steps": 100_000, "batch": 32, "target_every": 150, "device": "auto",
    }  # fmt: skip

    @classmethod
    def untrained(cls, scene: Scene, options: Options) -> tuple[Sense, Any, dict[str, Any]]:
        training = cls.PAPER_TRAINING if options.pixels == PAPER_PIXELS else cls.SMALL_TRAINING
        return Camera(scene, options.pixels), cls._network_for(options.pixels), training

    @classmethod
    def _network_for(cls, pixels: int) -> Any:
        require("torch", "learn")
        from vecsim.learning.networks import ImageNetwork

        if pixels == PAPER_PIXELS:
            return ImageNetwork(Camera.frames, pixels, cls.ACTIONS)
        scale = pixels // 21
        convolutions = ((16, 3 * scale, 2 * scale), (32, 4, 2), (64, 3, 1))
        return ImageNetwork(Camera.frames, pixels, cls.ACTIONS, convolutions, hidden=128)

    def load(self, saved: Weights) -> None:
        if (pixels := saved.fact("shape")[-1]) not in (84, 42, 21):
            raise InputError(f"{saved.path} is for images of {pixels} pixels, not 84, 42 or 21")
        self.sense, self._network = Camera(self.scene, pixels), self._network_for(pixels)
        from vecsim.learning.networks import load_into

        load_into(self._network.requires_grad_(False), saved)

    def values(self, seen: Any) -> Any:
        import torch

        return self._network(torch.from_numpy(seen)[None].float())[0].numpy()
