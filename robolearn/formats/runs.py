"""Training runs on disk: settings, weights with their scalers, and the exploration data."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml
from torch import Tensor, nn

from robolearn.config.robot import Limits
from robolearn.config.schema import build
from robolearn.config.training import TrainSettings, train_settings
from robolearn.control.controller import Controller
from robolearn.control.policy import Policy
from robolearn.control.setup import Networks, Setup
from robolearn.control.trace import Trace
from robolearn.formats.folders import Draft, Stored
from robolearn.formats.migration import migrate
from robolearn.formats.tensors import as_yaml, packed, unpacked
from robolearn.learning.recipe import Recipe
from robolearn.models.committee import Committee
from robolearn.models.guide import Guide
from robolearn.models.networks import Mlp, part
from robolearn.models.projection import Projection
from robolearn.recipes.choice import recipe_under
from robolearn.tasks.loading import make_task

CONFIG = "config.yaml"
WEIGHTS = "weights.safetensors"
EXPLORATION = "exploration.safetensors"


class Run(NamedTuple):
    """A finished training run."""

    folder: Path
    settings: TrainSettings
    recipe: Recipe
    controller: Controller

    def policy(self) -> Policy:
        return self.recipe.policy(self.controller)


def save_run(folder: Draft, settings: TrainSettings, setup: Setup, exploration: Trace) -> None:
    limits = dataclasses.asdict(setup.task.limits)
    folder.write(CONFIG, as_yaml(settings, out=None, limits=limits, lookahead=setup.lookahead, noise=setup.noise))
    modules = {**setup.networks._asdict(), "guide": setup.observer.guide}
    weights = {name: module.state_dict() for name, module in modules.items() if module is not None}
    folder.write(WEIGHTS, packed(projection=setup.projection.tensors(), **weights))
    runs = {name: getattr(exploration, name) for name in ("commands", "run", "step", "outcome")}
    motions = {str(index): robot.motion for index, robot in enumerate(exploration.measured.robots)}
    folder.write(EXPLORATION, packed(runs=runs, motion=motions))


def load_run(folder: str | Path, source: str | None = None) -> Run:
    """The run in `folder`. `source` says where a user's task class is now, if its file has moved."""
    stored = Stored(folder, "train")
    values = yaml.safe_load(stored.read(CONFIG))
    limits = build(Limits, values.pop("limits"))
    lookahead = values.pop("lookahead")
    noise = values.pop("noise")
    migrate(values, stored.version)
    if source:
        values["task"]["source"] = source
    settings = train_settings(values)

    weights = unpacked(stored.read(WEIGHTS))
    networks = Networks(
        value=_restored_value(settings, weights["value"]),
        positive_value=_restored_value(settings, weights["positive_value"]) if "positive_value" in weights else None,
        opponent=Mlp.restored(weights["opponent"]) if "opponent" in weights else None,
        risk=Mlp.restored(weights["risk"]) if "risk" in weights else None,
    )
    recipe = recipe_under(settings.method, make_task(settings.learned_task, settings.robot, limits))
    observer = recipe.observer(Guide(weights["guide"]) if "guide" in weights else None)
    controller = recipe.controller(observer, Projection.restored(weights["projection"]), networks, lookahead, noise)
    return Run(stored.path, settings, recipe, controller)


def _restored_value(settings: TrainSettings, tensors: Mapping[str, Tensor]) -> nn.Module:
    if settings.value.name == "rbf_ce":
        from robolearn.baseline.value import RbfValue  # with much of scipy, which takes 0.3 s

        return RbfValue(tensors)
    return Committee.restored(tensors) if part(tensors, "members") else Mlp.restored(tensors)
