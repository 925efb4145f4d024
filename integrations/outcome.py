"""What the four training scripts share: their table, and the check that training took place."""

import math
from importlib.metadata import version

import torch

#: Short stacks keep the rewards small. With `strict`, a library that ignored the action mask would raise.
TABLE = {"num_players": 3, "stack": 100, "strict": True}


def weights(network: torch.nn.Module) -> torch.Tensor:
    return torch.nn.utils.parameters_to_vector(network.parameters()).detach().clone()


def report(library: str, losses: list[float], before: torch.Tensor, after: torch.Tensor) -> None:
    moved = (after - before).norm().item()
    if not (losses and all(map(math.isfinite, losses)) and 0 < moved < math.inf):
        raise SystemExit(
            f"{library} did not train: the losses were {losses}, and the weights moved by {moved}"
        )
    versions = ", ".join(f"{name} {version(name)}" for name in (library, "gymnasium", "pettingzoo"))
    print(f"{versions}: {len(losses)} updates moved the weights by {moved:.3g}")
