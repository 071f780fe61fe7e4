"""Robot models on disk: P, P- and the range of commands that their driving log covers."""

from pathlib import Path

import yaml

from robolearn.config.robot import Limits
from robolearn.config.schema import build
from robolearn.formats.folders import Draft, Stored
from robolearn.formats.tensors import as_yaml, packed, unpacked
from robolearn.models.inverse import InverseProjection
from robolearn.models.projection import Projection
from robolearn.models.robot_model import RobotModel

LIMITS = "limits.yaml"
WEIGHTS = "model.safetensors"
OBJECTION = "objection.txt"


def save_model(folder: Draft, model: RobotModel) -> None:
    if model.objection:
        folder.write(OBJECTION, model.objection.encode())
    folder.write(LIMITS, as_yaml(model.limits))
    folder.write(WEIGHTS, packed(projection=model.projection.tensors(), inverse=model.inverse.state_dict()))


def load_model(folder: str | Path) -> RobotModel:
    stored = Stored(folder, "fit")
    weights = unpacked(stored.read(WEIGHTS))
    limits = build(Limits, yaml.safe_load(stored.read(LIMITS)))
    objection = stored.read(OBJECTION).decode() if OBJECTION in stored.checksums else None
    return RobotModel(
        Projection.restored(weights["projection"]), InverseProjection.restored(weights["inverse"]), limits, objection
    )
