"""Fitting a robot model to driving logs, and judging it beside two simple models."""

import dataclasses
import math
import shlex
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.commands import FitSettings
from robolearn.config.schema import Plain
from robolearn.control.cores import own_threads
from robolearn.formats.alignment import account, aligned
from robolearn.formats.folders import BOARD, draft
from robolearn.formats.logs import read_logs
from robolearn.formats.models import save_model
from robolearn.formats.trajectories import driving_table
from robolearn.jobs.finished import NOT_LEARNED, Finished
from robolearn.learning.fitting import Fitter
from robolearn.learning.identification.coverage import check_identifiable, covered
from robolearn.learning.identification.inverse import fit_inverse
from robolearn.learning.identification.response import OBEDIENT, UNLIMITED
from robolearn.learning.identification.selection import select_projection
from robolearn.learning.identification.verdict import Evidence, objection
from robolearn.models.projection import Projection
from robolearn.models.robot_model import RobotModel
from robolearn.report.board import Board, png
from robolearn.report.fit_plots import fit_figures
from robolearn.report.tables import table
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving, Windows
from robolearn.runtime.errors import RobolearnError
from robolearn.runtime.motion import SPEED

JUDGED = 2.0  # seconds ahead
HELD_OUT_SHARE = 0.2
MOST_JUDGED = 50_000  # windows
NAMES = {"learned": "learned P", "delay_lag": "delay + lag + gain", "obedient": "does what it is told"}


class Data(NamedTuple):
    everything: Driving  # of the log
    fitted: Driving
    held_out: Driving
    notes: list[str]  # on how the logs were read


@own_threads()
def fit(settings: FitSettings) -> Finished:
    started = time.perf_counter()
    chance = Chance(settings.seed, "fit")
    data = _data(settings)
    judged = _judged_windows(data.held_out)

    with draft(settings.out, "fit", "", dataclasses.asdict(settings)) as folder, Board(folder.path / BOARD) as board:
        fitter = Fitter(log=board.log)
        projection, chosen, simple = select_projection(data.fitted, fitter, chance)
        inverse = fit_inverse(data.fitted, projection, fitter, chance)
        limits = covered(data.fitted, projection.response)
        models = {"learned": projection, "delay_lag": simple, "obedient": Projection(0, OBEDIENT, settings.period)}
        named = {NAMES[key]: model for key, model in models.items()}
        for name, figure in fit_figures(named, data.fitted, data.held_out, judged, limits):
            board.image(f"fit/{name}", folder.write(f"{name}.png", png(figure)).read_bytes())
        folder.write("driving.csv", driving_table(data.everything))

        results = _figures(models, judged) | {
            "covered": dataclasses.asdict(limits),
            "fitted_seconds": round(len(data.fitted.run) * settings.period, 1),
            "held_out_seconds": round(len(data.held_out.run) * settings.period, 1),
            "model": chosen,
            "notes": data.notes,
            "seconds": round(time.perf_counter() - started, 2),
        }
        fault = objection(_evidence(results, judged))
        results["objection"] = fault
        save_model(folder, RobotModel(projection, inverse, limits, fault))
        folder.finish(results)
    return Finished(folder.path, results, _summary(results, folder.path), NOT_LEARNED if fault else 0)


def _data(settings: FitSettings) -> Data:
    driving, notes = _driving(settings.log, settings)
    try:
        check_identifiable(driving, driving.steps(JUDGED))
    except RobolearnError as error:
        raise RobolearnError(f"{error} [{'; '.join(notes)}]") from None
    if (share := _share(settings.holdout)) is None:
        held_out, more_notes = _driving(settings.holdout, settings)
        return Data(driving, driving, held_out, notes + [f"holdout: {note}" for note in more_notes])
    early = torch.arange(len(driving.run)) < (1 - share) * len(driving.run)
    return Data(driving, driving.where(early), driving.where(~early), notes)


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


def _driving(paths: object, settings: FitSettings) -> tuple[Driving, list[str]]:
    """The driving in some logs, and notes on how they were read."""
    logs = read_logs(paths, settings)
    dropped: Counter[str] = Counter()
    driving = Driving.joined([aligned(streams, dropped, settings.period) for streams in logs])
    sources = dict.fromkeys(f"read {streams.source}" for streams in logs)
    said = dict.fromkeys(note for streams in logs for note in streams.notes)
    lost = (f"dropped {what}" for what in account(dropped, settings.period))
    return driving, [*sources, *said, *lost]


def _judged_windows(held_out: Driving) -> Windows:
    steps = held_out.steps(JUDGED)
    starts = held_out.starts(steps)
    if not len(starts):
        raise RobolearnError("the held-out driving has no unbroken stretch of 2 s to judge on; give another holdout=")
    return held_out.windows(starts[:: 1 + len(starts) // MOST_JUDGED], steps)


def _figures(models: Mapping[str, Projection], judged: Windows) -> Plain:
    """What the learned model says of the robot, and every model's errors."""
    learned = models["learned"]
    response = learned.response
    errors = {name: model.errors(judged) for name, model in models.items()}
    return {
        "dead_time": round(learned.dead_time, 3),
        "error_2s": {name: round(float(position[-1]), 5) for name, (position, _) in errors.items()},
        "heading_error_2s": {name: round(float(heading[-1]), 5) for name, (_, heading) in errors.items()},
        "gain": _rounded(response.gain.diagonal()),
        "lag": _rounded(-learned.period / (1 - response.rate).clamp_min(1e-9).log()),
        "top": _rounded(response.top),
        "acceleration": _rounded(response.ramp / learned.period),
    }


def _rounded(pair: Tensor) -> dict[str, float | None]:
    """None stands for a limit that the log never reaches."""
    return {axis: round(value, 3) if value < UNLIMITED else None for axis, value in zip("vw", pair.flatten().tolist())}


def _evidence(results: Plain, judged: Windows) -> Evidence:
    return Evidence(
        dead_time=results["dead_time"],
        gain=results["gain"],
        lag=results["lag"],
        error=results["error_2s"]["learned"],
        heading_error=results["heading_error_2s"]["learned"],
        obedient_error=results["error_2s"]["obedient"],
        driven=float(judged.velocities[:, SPEED].abs().mean()) * JUDGED,
    )


def _summary(results: Plain, folder: Path) -> str:
    def found(axis: str, name: str, unit: str, limit: str) -> list[object]:
        least, most = (results["covered"][f"{end}_{limit}"] for end in ("least", "most"))
        figures = [results[key][axis] for key in ("gain", "lag", "top", "acceleration")]
        return [f"{name} ({unit})", *figures, f"{least:.2f} to {most:.2f}"]

    robot = [found("v", "speed", "m/s", "speed"), found("w", "turn rate", "rad/s", "turn_rate")]
    errors = [
        [name, 1000 * results["error_2s"][key], math.degrees(results["heading_error_2s"][key])]
        for key, name in NAMES.items()
    ]
    if results["objection"]:
        advice = f"Do not train with this model: {results['objection']}."
    else:
        advice = f"Train with it:   python -m robolearn.train model={shlex.quote(str(folder))} robot=YOUR_ROBOT"
    lines = [
        *(f"Note: {note}" for note in results["notes"]),
        f"\nFitted to {results['fitted_seconds']:.0f} s of driving. Dead time: {results['dead_time']:.2f} s.",
        table(["", "gain", "lag (s)", "top", "change per s", "commands covered"], robot),
        f"\nError 2 s ahead, on {results['held_out_seconds']:.0f} s of held-out driving:",
        table(["model", "position (mm)", "heading (°)"], errors),
        f"\nCross-validation chose {results['model']}.",
        f"Model and plots: {folder}",
        advice,
    ]
    return "\n".join(lines)
