"""Torch networks, and their weights as NumPy arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn

from vecsim.learning.weights import Weights

# Filters, kernel and stride of each convolution in Mnih et al. (2015), for images of 84 pixels.
NATURE_CONVOLUTIONS = ((32, 8, 4), (64, 4, 2), (64, 3, 1))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Networks made inside start from the same weights each time. torch's own generator is put back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def mlp(*sizes: int) -> nn.Sequential:
    """Linear layers of these sizes, inputs first, with a ReLU between each two. `Mlp` runs it in NumPy."""
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


class ImageNetwork(nn.Module):
    """Convolutions, then one hidden layer, on stacks of square grey images with levels 0 to 255."""

    def __init__(
        self,
        frames: int,
        pixels: int,
        outputs: int,
        convolutions: tuple[tuple[int, int, int], ...] = NATURE_CONVOLUTIONS,
        hidden: int = 512,
    ) -> None:
        super().__init__()
        self.features = nn.Sequential()
        channels = frames
        for filters, kernel, stride in convolutions:
            self.features.extend([nn.Conv2d(channels, filters, kernel, stride), nn.ReLU()])
            channels, pixels = filters, (pixels - kernel) // stride + 1
        self.head = mlp(channels * pixels**2, hidden, outputs)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(images / 255).flatten(1))


def arrays_of(network: nn.Module, prefix: str = "") -> dict[str, NDArray[Any]]:
    """A copy of a network's weights, for `weights.save`."""
    return {prefix + name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_into(network: nn.Module, weights: Weights, prefix: str = "") -> None:
    """Give a network the saved weights of one of the same shape."""
    shapes = {name: value.shape for name, value in network.state_dict().items()}
    network.load_state_dict(
        {name: torch.tensor(weights.array(prefix + name, *shape)) for name, shape in shapes.items()}
    )
