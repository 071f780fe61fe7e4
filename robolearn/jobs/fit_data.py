"""The driving that `fit` learns from, and the driving that it is judged on."""

import math
from pathlib import Path
from typing import NamedTuple

import torch

from robolearn.config.commands import FitSettings
from robolearn.formats.alignment import Aligned, aligned
from robolearn.formats.logs import read_logs
from robolearn.learning.identification.coverage import check_identifiable
from robolearn.robot.driving import Driving, Windows
from robolearn.runtime.errors import RobolearnError

JUDGED = 2.0  # seconds ahead
HELD_OUT_SHARE = 0.2
MOST_JUDGED = 50_000  # windows


class Data(NamedTuple):
    log: Aligned  # all of it
    fitted: Driving
    held_out: Driving
    measured_timeout: float  # infinite if there is none, or if the user has stated it
    notes: list[str]  # on how the logs were read

    def judged_windows(self) -> Windows:
        steps = self.held_out.steps(JUDGED)
        starts = self.held_out.starts(steps)
        if not len(starts):
            raise RobolearnError(
                "the held-out driving has no unbroken stretch of 2 s to judge on; give another holdout="
            )
        return self.held_out.windows(starts[:: 1 + len(starts) // MOST_JUDGED], steps)


def read_data(settings: FitSettings) -> Data:
    log, notes = _read(settings.log, settings, settings.command_timeout)
    driving = log.driving
    try:
        check_identifiable(driving, driving.steps(JUDGED))
    except RobolearnError as error:
        raise RobolearnError(f"{error} [{'; '.join(notes)}]") from None
    measured = log.timeout if settings.command_timeout is None else math.inf
    if (share := _share(settings.holdout)) is None:
        other, more_notes = _read(settings.holdout, settings, log.timeout if math.isfinite(log.timeout) else None)
        return Data(log, driving, other.driving, measured, notes + [f"holdout: {note}" for note in more_notes])
    early = torch.arange(len(driving.run)) < (1 - share) * len(driving.run)
    return Data(log, driving.where(early), driving.where(~early), measured, notes)


def _share(holdout: str | float | list[str] | None) -> float | None:
    """The last share of the log to hold out, or None if `holdout` names other logs."""
    if isinstance(holdout, list) or (isinstance(holdout, str) and Path(holdout).exists()):
        return None
    try:
        share = HELD_OUT_SHARE if holdout is None else float(holdout)
    except ValueError:
        return None
    if not 0 < share <= 0.8:
        raise RobolearnError(f"holdout must be a log, or a share of the log above 0 and up to 0.8, not {holdout}")
    return share


def _read(paths: object, settings: FitSettings, timeout: float | None) -> tuple[Aligned, list[str]]:
    """The driving in some logs, and notes on how they were read."""
    logs = read_logs(paths, settings)
    log = aligned(logs, settings.period, timeout)
    notes = list(dict.fromkeys(f"read {streams.source}" for streams in logs))
    notes += dict.fromkeys(note for streams in logs for note in streams.notes)
    if timeout is None and math.isfinite(log.timeout):
        notes.append(f"the base has a command timeout: it stops {log.timeout:.2f} s after each last command")
    return log, notes + [f"dropped {what}" for what in log.account()]
