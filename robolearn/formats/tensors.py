"""Tensors and settings as bytes. Nothing is ever pickled."""

import dataclasses
from collections.abc import Mapping

import safetensors.torch
import torch
import yaml
from torch import Tensor

from robolearn.config.schema import Settings


def packed(**groups: Mapping[str, Tensor] | None) -> bytes:
    """A safetensors file in which each group's tensors are named GROUP.NAME."""
    return safetensors.torch.save(
        {
            f"{group}.{name}": tensor.detach().clone(memory_format=torch.contiguous_format)
            for group, tensors in groups.items()
            for name, tensor in (tensors or {}).items()
        }
    )


def unpacked(content: bytes) -> dict[str, dict[str, Tensor]]:
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in safetensors.torch.load(content).items():
        group, _, name = key.partition(".")
        groups.setdefault(group, {})[name] = tensor.clone()
    return groups


def as_yaml(settings: Settings, **more: object) -> bytes:
    return yaml.safe_dump(dataclasses.asdict(settings) | more, sort_keys=False).encode()
