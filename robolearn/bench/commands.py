"""Runs robolearn's commands as a user does, and measures the whole process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from robolearn.config.schema import Plain
from robolearn.formats.folders import MANIFEST, RESULTS

MEASURES = "process.json"


def measured(command: str, overrides: Sequence[str], out: Path, threads: int | None) -> Plain:
    """The command's results, with `process_seconds` and `memory_mb`. One that finished earlier is not run again."""
    if not (out / MEASURES).exists():
        begun = out.with_name(f"{out.name}.begun")
        if (out / MANIFEST).exists():
            if not begun.exists():
                raise OSError(f"{out} holds results that the benchmark did not make; move them elsewhere")
            shutil.rmtree(out)  # it finished, but the benchmark was stopped before it noted the time
        begun.touch()
        environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
        arguments = [sys.executable, "-m", f"robolearn.{command}", *overrides, f"out={out}"]
        with tempfile.TemporaryFile("w+") as messages:
            started = time.perf_counter()
            process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=messages, env=environment)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            if not (out / MANIFEST).exists():
                messages.seek(0)
                *_, last_line = messages.read().strip().split("\n")
                raise OSError(f"{command} {' '.join(overrides)} failed: {last_line}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        (out / MEASURES).write_text(json.dumps({"process_seconds": round(seconds, 2), "memory_mb": round(megabytes)}))
        begun.unlink()
    return dict(json.loads((out / RESULTS).read_bytes()) | json.loads((out / MEASURES).read_bytes()))
