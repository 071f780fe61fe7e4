"""What `fit` prints."""

import math
import shlex
from pathlib import Path

from robolearn.config.schema import Plain
from robolearn.report.tables import table

MODEL_NAMES = {"learned": "learned P", "delay_lag": "delay + lag + gain", "obedient": "does what it is told"}


def fit_summary(results: Plain, folder: Path) -> str:
    def found(axis: str, name: str, unit: str, limit: str) -> list[object]:
        least, most = (results["covered"][f"{end}_{limit}"] for end in ("least", "most"))
        figures = [results[key][axis] for key in ("gain", "lag", "top", "acceleration")]
        return [f"{name} ({unit})", *figures, f"{least:.2f} to {most:.2f}", f"{results['unexplained'][axis]:.0%}"]

    robot = [found("v", "speed", "m/s", "speed"), found("w", "turn rate", "rad/s", "turn_rate")]
    errors = [
        [name, 1000 * results["error_2s"][key], math.degrees(results["heading_error_2s"][key])]
        for key, name in MODEL_NAMES.items()
    ]
    if results["objection"]:
        advice = f"Do not train with this model: {results['objection']}."
    else:
        advice = f"Train with it:   python -m robolearn.train model={shlex.quote(str(folder))} robot=YOUR_ROBOT"
    lines = [
        *(f"Note: {note}" for note in results["notes"]),
        f"\nFitted to {results['fitted_seconds']:.0f} s of driving. Dead time: {results['dead_time']:.2f} s.",
        table(["", "gain", "lag (s)", "top", "change per s", "commands covered", "unexplained"], robot),
        f"\nError 2 s ahead, on {results['held_out_seconds']:.0f} s of held-out driving:",
        table(["model", "position (mm)", "heading (°)"], errors),
        f"\nCross-validation chose {results['model']}.",
        f"Model and plots: {folder}",
        advice,
    ]
    return "\n".join(lines)
