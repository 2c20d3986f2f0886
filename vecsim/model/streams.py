"""Random numbers, one named stream per purpose, so that one draw never shifts another."""

import zlib
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Streams:
    """The randomness of one replication. Every method compared in it gets the same."""

    seed: int
    replication: int = 0

    def __call__(self, *purpose: str) -> np.random.Generator:
        """A fresh generator at the start of the stream of this name."""
        key = (self.replication, *(zlib.crc32(word.encode()) for word in purpose))
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))
