"""Where torch runs."""

import torch

from poker_engine.validation import choice


def torch_device(name: str) -> torch.device:
    """The device that a setting names, if this machine has it."""
    choice("device", name, "cpu", "cuda")
    if name == "cuda" and not torch.cuda.is_available():
        raise ValueError(
            'device is "cuda", but torch finds no GPU: it needs an NVIDIA driver and a CUDA build'
        )
    return torch.device(name)
