"""Runs an exported robolearn controller. Needs numpy and onnxruntime, and scipy to navigate.

    controller = Runtime("path/to/export")
    v, w, status = controller.step([x, y, yaw, v, w], age=seconds_since_that_was_measured)  # every controller.period

As a script, it replays a log or a bag as a dry run: python runtime.py LOG
"""

import hashlib
import importlib
import json
import os
import sys
import types
from pathlib import Path
from typing import Any

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

VERSION = 2


def Runtime(folder: str | Path = Path(__file__).parent, max_age: float = 0.3) -> Any:
    """The control loop of an export (see loop.py). A measurement older than `max_age` seconds is stale."""
    folder = Path(folder).resolve()
    files = _checked_files(folder)
    about, options = json.loads(files["controller.json"]), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level, options.enable_mem_reuse = 1, 3, False
    session = onnxruntime.InferenceSession(files["controller.onnx"], options, ["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]

    def policy(request: dict[str, Any]) -> list[Any]:
        return [output[0] for output in session.run(None, {name: request[name][None] for name in names})]

    module, _, name = about["loop"].partition(":")
    loop = getattr(_module(folder, module), name)(about, policy, max_age)
    if "map.npz" in files:
        with np.load(folder / "map.npz", allow_pickle=False) as stored:
            loop.set_map(stored["free"], float(stored["resolution"]), stored["origin"].tolist())
    return loop


def _checked_files(folder: Path) -> dict[str, bytes]:
    """Every file of an export, checked against its checksum before any of it is run."""
    if not (folder / "manifest.json").is_file():
        raise ValueError(f"{folder} is not a finished export")
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        readable = (manifest["command"], manifest["version"]) == ("export", VERSION)
        checksums = dict(manifest["files"]) if readable else {}
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{folder / 'manifest.json'} is damaged") from None
    if not readable:
        raise ValueError(f"{folder} is not an export that this runtime can read; each has its own runtime.py")
    files = {name: (folder / name).read_bytes() if (folder / name).is_file() else None for name in checksums}
    for name, content in files.items():
        if content is None or hashlib.sha256(content).hexdigest() != checksums[name]:
            raise ValueError(f"{folder / name} is {'missing' if content is None else 'truncated or changed'}")
    return {name: content or b"" for name, content in files.items()}


def _module(folder: Path, name: str) -> Any:
    """A module of an export. Each export is a package of its own, so that no name clashes with the caller's."""
    package = "robolearn_export_" + hashlib.sha256((folder / "manifest.json").read_bytes()).hexdigest()[:12]
    sys.modules.setdefault(package, types.ModuleType(package)).__path__ = [str(folder)]
    return importlib.import_module(f"{package}.{name}")


def run(program: str) -> None:
    """Run the `main` of one of this export's modules with its control loop."""
    try:
        controller = Runtime()
        _module(Path(__file__).parent.resolve(), program).main(controller)
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    run("replay")
