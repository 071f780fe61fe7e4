"""What the commands share: Hydra in front, one line for any bad input, and the exit status."""

import gc
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

import hydra
import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from robolearn import sweep
from robolearn.config.composition import CONF, require_robot, with_located_source
from robolearn.config.schema import Plain, Settings, as_text, explain, plain
from robolearn.formats.folders import OUTPUTS, unique_name
from robolearn.runtime.errors import RobolearnError, require_extra

BAD_INPUT = 1
INTERRUPTED = 130
PATH_KEYS = {
    "out",
    "run",
    "model",
    "map",
    "known",
    "people",
    "log",
    "holdout",
    "source",
    "task.source",
    "cylinders",
    "recordings",
    "trained",
    "maps",
}
LAUNCHER_PLUGINS = {"parallel": "joblib", "joblib": "joblib", "slurm": "submitit", "submitit": "submitit"}

Checker = Callable[[Plain], Settings]
"""From the composed config to a command's typed settings."""


def main(name: str, description: str | None, checked: Checker, job: str) -> NoReturn:
    """Run `job` as the Hydra app that conf/NAME.yaml configures, once or as a sweep, and exit.

    `job` is given as "module:function". It is imported only once the settings are checked, as torch takes seconds.
    """
    sweeping = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(sys.argv))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them
    with _plain_errors():
        arguments = [_as_override(argument, sweeping) for argument in sys.argv[1:]]
        require_robot(name, dict(each.lstrip("+").partition("=")[::2] for each in sys.argv[1:]))
        extra = [f"hydra.help.header={_quoted(description or '')}"]
        if sweeping:
            out = next((each.removeprefix("out=") for each in sys.argv if each.startswith("out=")), None)
            folder = Path(out).expanduser() if out else OUTPUTS / unique_name(f"sweep-{name}")
            sweep.prepare(folder)
            extra.append(f"hydra.sweep.dir={_quoted(str(folder))}")
        sys.argv[1:] = _flags_first(arguments + extra)
        hydra.main("pkg://robolearn.conf", name, version_base="1.3")(_as_task(checked, job))()
        status = sweep.summarise(folder) if sweeping else 0
    gc.freeze()  # or Python spends a second on searching the exporter's objects for garbage as it exits
    sys.exit(status)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        print("\ninterrupted", *getattr(interrupt, "__notes__", []), sep="; ", file=sys.stderr)
        sys.exit(INTERRUPTED)
    except (
        RobolearnError,
        OSError,
        HydraException,
        MissingConfigException,
        OmegaConfBaseException,
        yaml.YAMLError,
    ) as error:
        print(f"error: {_one_line(error)}", file=sys.stderr)
        sys.exit(BAD_INPUT)


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _as_override(argument: str, sweeping: bool) -> str:
    """Let any key through to the typed settings, which know best what is wrong with it, and take paths as they are."""
    key, equals, value = argument.partition("=")
    if key == "hydra/launcher" and (plugin := LAUNCHER_PLUGINS.get(value.partition("_")[0])):
        require_extra("sweep", "hydra_plugins", f"hydra_plugins.hydra_{plugin}_launcher")
    if not equals or not key[:1].isalpha() or key.startswith("hydra") or (CONF / key).is_dir():
        return argument
    if key in PATH_KEYS and value != "null" and not value.startswith(("'", '"')):
        value = as_text(value)
        listed = value.startswith("[") and value.endswith("]")
        if listed or (sweeping and key != "out"):
            items = ",".join(_quoted(item.strip(" '\"")) for item in (value[1:-1] if listed else value).split(","))
            value = f"[{items}]" if listed else items
        else:
            value = _quoted(value)
    return f"++{key}={value}"


def _flags_first(arguments: list[str]) -> list[str]:
    """Hydra's parser wants all overrides in one piece."""
    return sorted(arguments, key=lambda argument: "=" in argument and not argument.startswith("-"))


def _as_task(checked: Checker, job: str) -> Callable[[DictConfig], None]:
    def task(config: DictConfig) -> None:
        runtime = HydraConfig.get()
        folders = [Path(source.path) for source in runtime.runtime.config_sources if source.schema == "file"]

        def run(**more: str) -> tuple[int, Plain]:
            settings = checked(with_located_source(plain(config) | more, [*folders, Path.cwd()]))
            finished = _imported(job)(settings)
            print(finished.summary)
            return finished.status, finished.results

        if runtime.mode == RunMode.MULTIRUN:
            sweep.run_job(runtime, partial(run, out=runtime.runtime.output_dir))
        else:
            with _plain_errors():  # here, because Hydra would print a line of its own first
                status, _ = run()
                sys.exit(status)

    return task


@cache
def _imported(name: str) -> Any:
    """Import "module:function". Its libraries' objects stay for good, and searching them for garbage takes 0.5 s."""
    gc.disable()
    try:
        return pkgutil.resolve_name(name)
    finally:
        gc.freeze()
        gc.enable()


def _one_line(error: BaseException) -> str:
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        return f"unknown {group} '{option}'; choose from {', '.join(error.options)}"
    if isinstance(error, OmegaConfBaseException):
        return explain(error)
    if isinstance(error, HydraException):
        override = getattr(error, "override", None)
        return (f"cannot read '{override.lstrip('+')}': " if override else "") + str(error).splitlines()[0]
    return " ".join(str(error).split())
