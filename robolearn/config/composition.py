"""Reads conf/ for Python callers. Hydra's `compose` needs its one global instance, which the caller's app may hold."""

import os
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import cast

import yaml
from omegaconf import DictConfig, OmegaConf

from robolearn.config.schema import Plain, as_text, plain
from robolearn.runtime.errors import RobolearnError

CONF = Path(str(files("robolearn.conf")))


def compose(command: str, choices: Mapping[str, object]) -> Plain:
    """The values of conf/COMMAND.yaml with `choices` applied.

    A choice for a group is the name of one of its files or the path of a YAML file. Any other is a value, under a
    plain or a dotted key.
    """
    require_robot(command, choices)
    root = _read(CONF / f"{command}.yaml")
    values = dict(choices)
    config = OmegaConf.create({"seed": 0, "out": None})
    folders = [Path.cwd()]
    for entry in root.pop("defaults"):
        for group, default in entry.items() if isinstance(entry, DictConfig) else ():
            name = values.pop(str(group)) if isinstance(values.get(str(group)), str | os.PathLike) else default
            if name is not None:
                path = _option(str(group), str(name))
                config[group] = _with_defaults(path)
                folders.append(path.parent.parent)
    config.merge_with(root)
    for key, value in values.items():
        OmegaConf.update(config, key, as_text(_without_paths(value)), force_add=True)
    return with_located_source(plain(config), reversed(folders))


def require_robot(command: str, choices: Mapping[str, object]) -> None:
    """A robot model holds no footprint, and the default robot's would be a guess."""
    if (
        command == "train"
        and choices.get("model") not in (None, "null")
        and not any(re.match(r"robot($|\.(width|footprint)$)", key) for key in choices)
    ):
        raise RobolearnError("model= holds no footprint, so name your robot too, as in robot=turtlebot3")


def _without_paths(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_without_paths(item) for item in value]
    return str(value) if isinstance(value, os.PathLike) else value


def _option(group: str, name: str) -> Path:
    path = Path(name).expanduser() if name.endswith((".yaml", ".yml")) else CONF / group / f"{name}.yaml"
    if not path.is_file():
        known = ", ".join(sorted(option.stem for option in (CONF / group).glob("*.yaml")))
        raise RobolearnError(f"unknown {group} '{name}'; choose from {known}, or give the path of a YAML file")
    return path


def _read(path: Path) -> DictConfig:
    try:
        return cast(DictConfig, OmegaConf.load(path))
    except yaml.YAMLError as error:
        raise RobolearnError(" ".join(str(error).split())) from None


def _with_defaults(path: Path) -> DictConfig:
    """A group's file on top of those of the same group that its defaults list names."""
    own = _read(path)
    names = [name for name in own.pop("defaults", []) if name != "_self_"]
    return cast(DictConfig, OmegaConf.merge(*(_with_defaults(_option(path.parent.name, name)) for name in names), own))


def with_located_source(values: Plain, folders: Iterable[Path]) -> Plain:
    """`values` with a user's task.source made absolute. The file lies in one of the config `folders` or its task/."""
    task = values.get("task")
    if isinstance(task, dict) and task.get("source"):
        file, _, name = str(task["source"]).rpartition(":")
        places = [place / Path(file).expanduser() for folder in folders for place in (folder / "task", folder)]
        found = next((place for place in places if place.is_file()), None)
        if found is None:
            raise RobolearnError(
                f"task.source={task['source']} must be FILE.py:CLASS, with FILE.py in the config folder"
            )
        task["source"] = f"{found.resolve()}:{name}"
    return values
