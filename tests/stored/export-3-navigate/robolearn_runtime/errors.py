"""The one error that users are meant to see."""

import importlib.util


class RobolearnError(ValueError):
    """Bad input. The message names the cause in one line, and commands print it without a traceback."""


def checked(value: float, name: str, least: float, most: float) -> float:
    """`value`, or an error that gives its `name` and range."""
    if not least <= value <= most:
        raise RobolearnError(f"{name} must be a number from {least:g} to {most:g}, not {value}")
    return float(value)


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error that names the optional `extra` if any of its `modules` is not installed."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise RobolearnError(
                f"{module} is not installed: it comes with the '{extra}' extra "
                f"(in a clone of robolearn, run: pip install '.[{extra}]')"
            )
