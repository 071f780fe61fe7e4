"""Output folders. One is finished when, and only when, it has a manifest, which is written last and atomically."""

import errno
import hashlib
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from robolearn.runtime.errors import RobolearnError

OUTPUTS = Path("outputs")
MANIFEST = "manifest.json"
RESULTS = "results.json"
UNFINISHED = "unfinished.json"
LOCK = ".lock"
BOARD = "tensorboard"

VERSIONS = {"train": 3, "drive": 1, "fit": 2, "export": 3, "baseline": 1, "bench": 1, "ros": 1}
"""The format version of each command's folder."""

NOUNS = {"train": "training run", "fit": "robot model", "export": "export"}


def unique_name(prefix: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', prefix)[:60]}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk, `path` holds either what it held before or all of `content`."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _json(content: Mapping[str, object]) -> bytes:
    return (json.dumps(content, indent=2) + "\n").encode()


class Draft:
    """A folder that a command is writing."""

    def __init__(self, path: Path, command: str) -> None:
        self.path = path
        self.command = command
        self.checksums: dict[str, str] = {}

    def write(self, name: str, content: bytes) -> Path:
        """Store a file that the manifest vouches for."""
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path / name, content)
        self.checksums[name] = hashlib.sha256(content).hexdigest()
        return self.path / name

    def finish(self, results: Mapping[str, object]) -> None:
        manifest = {"command": self.command, "version": VERSIONS[self.command], "finished": time.time()}
        write_atomically(self.path / RESULTS, _json(results))
        write_atomically(self.path / MANIFEST, _json(manifest | {"files": self.checksums}))
        (self.path / UNFINISHED).unlink()


@contextmanager
def draft(out: str | Path | None, command: str, label: str, settings: Mapping[str, object]) -> Iterator[Draft]:
    """Claim `out`, or a new folder under outputs/.

    A folder that the same command left unfinished with the same `settings` is taken up again. With other settings its
    work is kept, and the folder is refused. If the command refuses its input, a folder made here is removed.
    """
    path = Path(out).expanduser() if out else OUTPUTS / unique_name(f"{command}-{label}".rstrip("-"))
    if path.is_file():
        raise RobolearnError(f"out={path} is a file, not a folder")
    created = not path.exists()
    if (path / LOCK).exists() and not (path / UNFINISHED).exists():
        _may_resume(path, b"")  # locking would empty a file of that name, which may be the user's
    path.mkdir(parents=True, exist_ok=True)
    intent = _json({"command": command, "settings": {key: value for key, value in settings.items() if key != "out"}})
    try:
        lock = FileLock(path / LOCK, timeout=0).acquire()
    except Timeout:
        raise RobolearnError(f"another command is writing to {path}") from None
    with lock:
        try:
            resumed = _may_resume(path, intent)
            write_atomically(path / UNFINISHED, intent)
            try:
                yield Draft(path, command)
            except RobolearnError:
                if not resumed and not any(path.glob(f"*/{MANIFEST}")):  # all in it is ours, and of no use
                    for entry in path.iterdir():
                        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                    if created:
                        path.rmdir()
                raise
            except OSError as error:
                if error.errno == errno.ENOSPC and not error.filename:
                    error.filename = str(path)
                raise
        finally:
            (path / LOCK).unlink(missing_ok=True)


def _may_resume(path: Path, intent: bytes) -> bool:
    if (path / MANIFEST).exists():
        raise RobolearnError(f"{path} holds a finished run, which is never overwritten; choose another out=")
    if (path / UNFINISHED).exists():
        if (path / UNFINISHED).read_bytes() != intent:
            raise RobolearnError(
                f"{path} holds unfinished work with other settings; repeat those, or choose another out="
            )
        return True
    ours = {f".{UNFINISHED}.partial", *[LOCK] * ((path / LOCK).is_file() and not (path / LOCK).stat().st_size)}
    if any(entry.name not in ours for entry in path.iterdir()):
        raise RobolearnError(f"{path} holds files that robolearn did not write; choose an empty or new folder as out=")
    return False


class Stored:
    """A finished folder, opened for reading."""

    def __init__(self, folder: str | Path, command: str) -> None:
        self.path = Path(folder).expanduser()
        noun = NOUNS[command]
        if not self.path.is_dir():
            raise RobolearnError(f"there is no {noun} at {self.path}: no such folder")
        if not (self.path / MANIFEST).exists():
            cause = "it was never finished" if (self.path / UNFINISHED).exists() else f"it has no {MANIFEST}"
            raise RobolearnError(f"{self.path} is not a {noun}: {cause}")
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            made_by = manifest["command"]
            self.version = int(manifest["version"])
            self.checksums = dict(manifest.get("files", {}))
        except (ValueError, KeyError, TypeError):
            raise RobolearnError(f"{self.path / MANIFEST} is damaged") from None
        if made_by != command:
            raise RobolearnError(f"{self.path} is not a {noun}: robolearn.{made_by} wrote it")
        if self.version > VERSIONS[command]:
            raise RobolearnError(
                f"{self.path} has format version {self.version}, newer than {VERSIONS[command]}: upgrade robolearn"
            )

    def read(self, name: str) -> bytes:
        if not (self.path / name).is_file():
            raise RobolearnError(f"{self.path / name} is missing")
        content = (self.path / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != self.checksums.get(name):
            raise RobolearnError(f"{self.path / name} is truncated or changed: its checksum is not that in {MANIFEST}")
        return content


def newest(command: str) -> Path | None:
    """The folder under outputs/ that `command` finished last, sweep jobs included."""
    finished: dict[Path, float] = {}
    for path in (*OUTPUTS.glob(f"*/{MANIFEST}"), *OUTPUTS.glob(f"*/*/{MANIFEST}")):
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["command"] == command:
                finished[path.parent] = float(manifest["finished"])
        except (OSError, ValueError, KeyError, TypeError):
            continue  # not ours, or damaged
    return max(finished, key=finished.__getitem__, default=None)
