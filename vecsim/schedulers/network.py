"""The prior as a torch network, and its loss. `prior` runs the same layers without torch."""

import torch
from torch import Tensor, nn

from vecsim.schedulers import prior
from vecsim.schedulers.lessons import Lesson


class PriorNetwork(nn.ModuleDict):
    """Shared hidden layers, and a head for each sub-decision."""

    def __init__(self) -> None:
        super().__init__(
            {name: nn.Linear(inputs, outputs) for name, (outputs, inputs) in prior.LAYERS.items()}
        )
        for head in prior.HEADS:  # so that it starts as the prior that the prices alone give
            for parameter in self[f"{head}2"].parameters():
                nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        hidden = features
        for name in prior.SHARED:
            hidden = self[name](hidden).relu()
        heads = [self[f"{head}2"](self[f"{head}1"](hidden).relu()) for head in prior.HEADS]
        return prior.OUTPUT_SCALE * torch.cat(heads, dim=1)

    def weights(self) -> prior.Weights:
        return {name: tensor.numpy().copy() for name, tensor in self.state_dict().items()}

    def cross_entropy(self, lesson: Lesson) -> Tensor:
        """From the visits to the prior: the mean over tasks of both sub-decisions' sum."""
        features, logit, fullness, share, group, task, rejected = map(torch.from_numpy, lesson)
        out = self(features)
        speed = _log_softmax(logit + out[:, 2] + out[:, 3] * fullness, group, len(task))
        server = _sums(speed.exp().detach() * (logit + out[:, 0] + out[:, 1] * fullness), group, len(task))
        tasks = len(rejected)
        lane = _log_softmax(
            torch.cat([server, torch.zeros(tasks)]), torch.cat([task, torch.arange(tasks)]), tasks
        )
        lane_share = torch.cat([_sums(share, group, len(task)), rejected])
        return -(share @ speed + lane_share @ lane) / tasks


def _sums(values: Tensor, part: Tensor, parts: int) -> Tensor:
    return torch.zeros(parts).index_add(0, part, values)


def _log_softmax(logits: Tensor, part: Tensor, parts: int) -> Tensor:
    """Within each part."""
    largest = torch.full((parts,), -torch.inf).scatter_reduce(0, part, logits.detach(), "amax")
    logits = logits - largest[part]
    return logits - _sums(logits.exp(), part, parts).log()[part]
