"""Runs an exported robolearn controller. Needs numpy and onnxruntime, and scipy to navigate.

    controller = Runtime("path/to/export")
    v, w, status = controller.step([x, y, yaw, v, w], age=seconds_since_that_was_measured)  # every controller.period

robolearn_runtime/pilot.py has all of the controller's calls.
As a script, this replays a log or a bag as a dry run: python runtime.py LOG
"""

import hashlib
import importlib
import json
import runpy
import sys
import types
from pathlib import Path
from typing import Any

VERSION = 3
PACKAGE = "robolearn_runtime"
HERE = Path(__file__).parent.resolve()


def Runtime(folder: str | Path = HERE, max_age: float = 0.3) -> Any:
    """The controller of an export. A measurement older than `max_age` seconds is stale."""
    folder = Path(folder).resolve()
    if _checked_version(folder) < VERSION:  # an older export runs on the runtime that it holds
        return runpy.run_path(str(folder / "runtime.py"))["Runtime"](folder, max_age)
    return _module(folder, "exported").open_export(folder, max_age)


def run(program: str) -> None:
    """Run the `main` of one of this export's modules."""
    try:
        _checked_version(HERE)
        _module(HERE, program).main(HERE)
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"error: {error}")


def _checked_version(folder: Path) -> int:
    """An export's format version. Every file is checked against its checksum, before any of it is run."""
    path = folder / "manifest.json"
    if not path.is_file():
        raise ValueError(f"{folder} is not a finished export")
    try:
        manifest = json.loads(path.read_bytes())
        readable = manifest["command"] == "export" and manifest["version"] <= VERSION
        checksums = dict(manifest["files"]) if readable else {}
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged") from None
    if not readable:
        raise ValueError(f"{folder} is not an export that this runtime can read; each has its own runtime.py")
    for name, checksum in checksums.items():
        if not (folder / name).is_file():
            raise ValueError(f"{folder / name} is missing")
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != checksum:
            raise ValueError(f"{folder / name} is truncated or changed")
    return manifest["version"]


def _module(folder: Path, name: str) -> types.ModuleType:
    """A module of an export. Each export's package has a name of its own, so that several can run side by side."""
    package = f"{PACKAGE}_{hashlib.sha256((folder / 'manifest.json').read_bytes()).hexdigest()[:12]}"
    sys.modules.setdefault(package, types.ModuleType(package)).__path__ = [str(folder / PACKAGE)]
    return importlib.import_module(f"{package}.{name}")


if __name__ == "__main__":
    run("dry_run.command")
