"""Training runs on disk: settings, weights with their scalers, and the exploration data."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from torch import Tensor, nn

from robolearn.config.robot import Limits
from robolearn.config.schema import build
from robolearn.config.training import TrainSettings, train_settings
from robolearn.control.controller import Controller
from robolearn.control.rollout import Trace
from robolearn.formats.folders import Draft, Stored
from robolearn.formats.tensors import as_yaml, packed, unpacked
from robolearn.models.guide import Guide
from robolearn.models.networks import Mlp
from robolearn.models.projection import Projection
from robolearn.tasks.loading import make_task

CONFIG, WEIGHTS, EXPLORATION = "config.yaml", "weights.safetensors", "exploration.safetensors"


class Run(NamedTuple):
    """A finished training run."""

    folder: Path
    settings: TrainSettings
    controller: Controller


def save_run(folder: Draft, settings: TrainSettings, controller: Controller, exploration: Trace) -> None:
    limits = dataclasses.asdict(controller.task.limits)
    folder.write(
        CONFIG, as_yaml(settings, out=None, limits=limits, lookahead=controller.lookahead, noise=controller.noise)
    )
    networks = {name: getattr(controller, name) for name in ("value", "positive_value", "opponent", "risk")}
    networks["guide"] = controller.task.guide
    weights = {name: network.state_dict() for name, network in networks.items() if network is not None}
    folder.write(WEIGHTS, packed(projection=controller.projection.tensors(), **weights))
    runs = {name: getattr(exploration, name) for name in ("commands", "run", "step", "outcome")}
    motions = {str(index): robot.motion for index, robot in enumerate(exploration.measured.robots)}
    folder.write(EXPLORATION, packed(runs=runs, motion=motions))


def load_run(folder: str | Path, source: str | None = None) -> Run:
    """The run in `folder`. `source` says where a user's task class is now, if its file has moved."""
    stored = Stored(folder, "train")
    values = yaml.safe_load(stored.read(CONFIG))
    limits, lookahead, noise = build(Limits, values.pop("limits")), values.pop("lookahead"), values.pop("noise")
    if stored.version == 1:
        _migrate(values)
    if source:
        values["task"]["source"] = source
    settings, weights = train_settings(values), unpacked(stored.read(WEIGHTS))

    def value(tensors: dict[str, Tensor]) -> nn.Module:
        if settings.value.name == "rbf_ce":
            from robolearn.baseline.value import RbfValue  # with much of scipy, which takes 0.3 s

            return RbfValue(tensors)
        return Mlp.restored(tensors)

    task = make_task(settings.learned_task, settings.robot, limits)
    task.guide = Guide(weights["guide"]) if "guide" in weights else None
    controller = Controller(
        task,
        Projection.restored(weights["projection"]),
        value(weights["value"]),
        lookahead,
        value(weights["positive_value"]) if "positive_value" in weights else None,
        Mlp.restored(weights["opponent"]) if "opponent" in weights else None,
        noise,
    )
    controller.risk = Mlp.restored(weights["risk"]) if "risk" in weights else None
    return Run(stored.path, settings, controller)


def _migrate(values: dict[str, Any]) -> None:
    """Bring the settings of format 1 up to date. It counted time in steps of 0.1 s."""
    for group, key in (("task", "hold"), ("task", "lookahead"), ("method", "lookahead")):
        steps = values[group].pop(key)
        values[group][f"{key}_time"] = steps and steps / 10
    values["task"]["spread"] = values["task"]["smoothness"] = 0.0
    values["task"]["braking"] = False  # V was learned without the check, and might stall against it
