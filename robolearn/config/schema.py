"""Range checks for settings, and the conversion of plain mappings into checked, frozen dataclasses."""

import dataclasses
import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from omegaconf import MISSING, DictConfig, OmegaConf, errors

from robolearn.runtime.errors import RobolearnError

Plain = dict[str, Any]
"""A mapping as YAML or JSON holds it."""

_STAND_INS = str.maketrans("$?", "\ue000\ue001")


def as_text(value: Any, undo: bool = False) -> Any:
    """A value whose strings OmegaConf will not read as ${interpolations} or as ???, or with `undo` the original."""
    if isinstance(value, str):
        return value.translate({new: old for old, new in _STAND_INS.items()} if undo else _STAND_INS)
    if isinstance(value, dict):
        return {key: as_text(each, undo) for key, each in value.items()}
    return [as_text(each, undo) for each in value] if isinstance(value, list) else value


def plain(config: DictConfig, throw_on_missing: bool = False) -> Plain:
    """A config's values, with its interpolations resolved and the text that `as_text` hid restored."""
    return as_text(OmegaConf.to_container(config, resolve=True, throw_on_missing=throw_on_missing), undo=True)


def number(
    default: object = MISSING, *, above: float | None = None, least: float | None = None, most: float = 1e9
) -> Any:
    """A field that holds a finite number, or a list of them, within bounds. It is required if it has no default."""
    return dataclasses.field(default=default, metadata={"bounds": (above, least, most)})


def choice(default: str | None, *options: str) -> Any:
    """A field that holds one of a few words."""
    return dataclasses.field(default=default, metadata={"options": options})


@dataclass(frozen=True)
class Settings:
    """Base of all settings."""

    def check(self, prefix: str = "") -> None:
        """Raise `RobolearnError` for the first value that is out of range. `prefix` is this group's key."""
        for field in dataclasses.fields(self):
            key = prefix + field.name
            value = getattr(self, field.name)
            if value is not None and "bounds" in field.metadata:
                for item in value if isinstance(value, list | tuple) else [value]:
                    _check_number(key, item, *field.metadata["bounds"])
            elif value is not None and value not in field.metadata.get("options", [value]):
                raise RobolearnError(f"{key} must be one of {', '.join(field.metadata['options'])}, not '{value}'")


def _check_number(key: str, value: object, above: float | None, least: float | None, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise RobolearnError(f"{key} must be a finite number, not {value!r}")
    if above is not None and value <= above:
        raise RobolearnError(f"{key} must be greater than {above:g}, not {value:g}")
    if least is not None and value < least:
        raise RobolearnError(f"{key} must be at least {least:g}, not {value:g}")
    if value > most:
        raise RobolearnError(f"{key} must be at most {most:g}, not {value:g}")


SettingsType = TypeVar("SettingsType", bound=Settings)


def build(schema: type[SettingsType], values: Mapping[str, object], prefix: str = "") -> SettingsType:
    """Checked settings from a nested mapping. Values that are settings already are taken as they are."""
    groups = {key: value for key, value in values.items() if isinstance(value, Settings)}
    for field in dataclasses.fields(schema):
        if field.name not in groups and isinstance(field.type, type) and issubclass(field.type, Settings):
            group = values.get(field.name, {} if callable(field.default_factory) else None)
            if not isinstance(group, Mapping):
                raise RobolearnError(f"{prefix}{field.name} must be a group of settings, not {group!r}")
            groups[field.name] = build(field.type, group, f"{prefix}{field.name}.")
    try:
        given = {key: as_text(value) for key, value in values.items() if key not in groups}
        merged = cast(DictConfig, OmegaConf.merge(OmegaConf.structured(schema), given))
        own = OmegaConf.masked_copy(merged, [str(key) for key in merged if key not in groups])
        settings = schema(**plain(own, throw_on_missing=True), **groups)
    except errors.OmegaConfBaseException as error:
        raise RobolearnError(explain(error, prefix)) from None
    settings.check(prefix)
    return settings


def explain(error: errors.OmegaConfBaseException, prefix: str = "") -> str:
    """One line for an OmegaConf error, with the nearest known key if a key is misspelt."""
    key = prefix + str(error.full_key or error.key or "")
    if isinstance(error, errors.MissingMandatoryValue):
        return f"{key} must be given"
    if isinstance(error, errors.ConfigKeyError | errors.ConfigAttributeError):
        known = (
            [field.name for field in dataclasses.fields(error.object_type)]
            if dataclasses.is_dataclass(error.object_type)
            else []
        )
        nearest = difflib.get_close_matches(str(error.key), known, n=1)
        return f"unknown setting '{key}'" + (f"; did you mean '{nearest[0]}'?" if nearest else "")
    return f"{key.rstrip('.')}: {str(error).splitlines()[0]}"
