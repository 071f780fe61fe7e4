"""Fitting a robot model to driving logs, and judging it beside two simple models."""

import dataclasses
import shlex
import time
from collections import Counter
from pathlib import Path
from typing import Any

import torch

from robolearn.config.commands import FitSettings
from robolearn.control.cores import own_threads
from robolearn.errors import RobolearnError
from robolearn.formats.alignment import account, aligned
from robolearn.formats.folders import BOARD, draft
from robolearn.formats.logs import read_logs
from robolearn.formats.models import save_model
from robolearn.formats.trajectories import driving_table
from robolearn.jobs.finished import NOT_LEARNED, Finished
from robolearn.learning.coverage import check_identifiable, covered
from robolearn.learning.fitting import Fitter
from robolearn.learning.identification import OBEDIENT, UNLIMITED
from robolearn.learning.inversion import fit_inverse
from robolearn.learning.selection import select_projection
from robolearn.learning.verdict import objection
from robolearn.models.projection import Projection
from robolearn.models.robot_model import RobotModel
from robolearn.report.board import Board, png
from robolearn.report.fit_plots import fit_figures
from robolearn.report.tables import table
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Driving

JUDGED = 2.0  # seconds ahead
HELD_OUT_SHARE = 0.2
MOST_JUDGED = 50_000  # windows
NAMES = {"learned": "learned P", "delay_lag": "delay + lag + gain", "obedient": "does what it is told"}


@own_threads()
def fit(settings: FitSettings) -> Finished:
    started, chance = time.perf_counter(), Chance(settings.seed, "fit")
    driving, notes = _driving(settings.log, settings)
    period, steps = settings.period, driving.steps(JUDGED)
    try:
        check_identifiable(driving, steps)
    except RobolearnError as error:
        raise RobolearnError(f"{error} [{'; '.join(notes)}]") from None
    everything = driving
    if (share := _share(settings.holdout)) is None:
        held_out, more = _driving(settings.holdout, settings)
        notes += [f"holdout: {note}" for note in more]
    else:
        early = torch.arange(len(driving.run)) < (1 - share) * len(driving.run)
        driving, held_out = driving.where(early), driving.where(~early)
    starts = held_out.starts(steps)
    if not len(starts):
        raise RobolearnError("the held-out driving has no unbroken stretch of 2 s to judge on; give another holdout=")
    judged = held_out.windows(starts[:: 1 + len(starts) // MOST_JUDGED], steps)

    with draft(settings.out, "fit", "", dataclasses.asdict(settings)) as folder, Board(folder.path / BOARD) as board:
        fitter = Fitter(log=board.log)
        projection, simple, chosen = select_projection(driving, fitter, chance)
        model = RobotModel(
            projection, fit_inverse(driving, projection, fitter, chance), covered(driving, projection.response)
        )
        models = {"learned": projection, "delay_lag": simple, "obedient": Projection(0, OBEDIENT, period)}
        errors = {name: each.errors(judged) for name, each in models.items()}
        for name, figure in fit_figures(
            {NAMES[name]: each for name, each in models.items()}, driving, held_out, judged, model.limits
        ):
            board.image(f"fit/{name}", folder.write(f"{name}.png", png(figure)).read_bytes())
        folder.write("driving.csv", driving_table(everything))
        response = projection.response
        results = {
            "dead_time": round(projection.dead_time, 3),
            "error_2s": {name: round(float(position[-1]), 5) for name, (position, _) in errors.items()},
            "heading_error_2s": {name: round(float(heading[-1]), 5) for name, (_, heading) in errors.items()},
            "gain": _rounded(response.gain.diagonal()),
            "lag": _rounded(-period / (1 - response.rate).clamp_min(1e-9).log()),
            "top": _rounded(response.top),
            "acceleration": _rounded(response.ramp / period),
            "covered": dataclasses.asdict(model.limits),
            "fitted_seconds": round(len(driving.run) * period, 1),
            "held_out_seconds": round(len(held_out.run) * period, 1),
            "model": chosen,
            "notes": notes,
            "seconds": round(time.perf_counter() - started, 2),
        }
        results["objection"] = fault = objection(results, float(judged.velocities[:, 0].abs().mean()) * JUDGED)
        save_model(folder, model._replace(objection=fault))
        folder.finish(results)
    return Finished(folder.path, results, _summary(results, folder.path), NOT_LEARNED if fault else 0)


def _share(holdout: Any) -> float | None:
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


def _driving(paths: Any, settings: FitSettings) -> tuple[Driving, list[str]]:
    logs, dropped = read_logs(paths, settings), Counter[str]()
    driving = Driving.joined([aligned(streams, dropped, settings.period) for streams in logs])
    sources = dict.fromkeys(streams.source for streams in logs)
    said = dict.fromkeys(note for streams in logs for note in streams.notes)
    lost = (f"dropped {what}" for what in account(dropped, settings.period))
    return driving, [*(f"read {source}" for source in sources), *said, *lost]


def _rounded(values: torch.Tensor) -> dict[str, float | None]:
    """None stands for a limit that the log never reaches."""
    return {
        axis: round(value, 3) if value < UNLIMITED else None for axis, value in zip("vw", values.flatten().tolist())
    }


def _summary(results: dict[str, Any], folder: Path) -> str:
    limits = results["covered"]
    ranges = {
        "v": (limits["least_speed"], limits["most_speed"]),
        "w": (limits["least_turn_rate"], limits["most_turn_rate"]),
    }
    found = [
        [
            name,
            *(results[key][axis] for key in ("gain", "lag", "top", "acceleration")),
            "{:.2f} to {:.2f}".format(*ranges[axis]),
        ]
        for axis, name in (("v", "speed (m/s)"), ("w", "turn rate (rad/s)"))
    ]
    errors = [
        [name, 1000 * results["error_2s"][key], 57.296 * results["heading_error_2s"][key]]
        for key, name in NAMES.items()
    ]
    return "\n".join(
        [
            *(f"Note: {note}" for note in results["notes"]),
            f"\nFitted to {results['fitted_seconds']:.0f} s of driving. Dead time: {results['dead_time']:.2f} s.",
            table(["", "gain", "lag (s)", "top", "change per s", "commands covered"], found),
            f"\nError 2 s ahead, on {results['held_out_seconds']:.0f} s of held-out driving:",
            table(["model", "position (mm)", "heading (°)"], errors),
            f"\nCross-validation chose {results['model']}.",
            f"Model and plots: {folder}",
            f"Do not train with this model: {results['objection']}."
            if results["objection"]
            else f"Train with it:   python -m robolearn.train model={shlex.quote(str(folder))} robot=YOUR_ROBOT",
        ]
    )
