"""How well the control loop has estimated a task's hidden context, such as a defender's top speed and delay."""

import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from robolearn.config.schema import Plain
from robolearn.runtime.estimation.opponent import Estimated

EARLY = 3.0  # seconds into an episode, at which the estimate is judged for the first time


class Guess(NamedTuple):
    """Of one episode. Each field has a number for each row of the context, by its name."""

    truth: Mapping[str, float]
    early: Mapping[str, float]  # the estimate after `EARLY` seconds, or at the end if that came sooner
    final: Mapping[str, float]


def values_in(report: Mapping[str, Estimated]) -> dict[str, float]:
    return {name: estimated["value"] for name, estimated in report.items()}


def estimate_errors(guesses: Sequence[Guess]) -> Plain | None:
    """For each row of the context, how far off the estimates were. None if nothing was estimated."""
    if not guesses:
        return None
    errors = {}
    for name in guesses[0].truth:
        early = [abs(guess.early[name] - guess.truth[name]) for guess in guesses]
        final = [abs(guess.final[name] - guess.truth[name]) for guess in guesses]
        errors[name] = {
            "median_after_3s": round(statistics.median(early), 3),
            "median_at_end": round(statistics.median(final), 3),
            "largest_at_end": round(max(final), 3),
        }
    return errors


def guesses_in_words(guesses: Sequence[Guess]) -> list[str]:
    """The first episode's estimate, and the errors of all."""
    if (errors := estimate_errors(guesses)) is None:
        return []
    first = guesses[0]
    found = ", ".join(f"{name} {value:.2f} (truly {first.truth[name]:.2f})" for name, value in first.final.items())
    off = ", ".join(f"{name} {error['median_after_3s']:.3f}" for name, error in errors.items())
    return [
        f"The opponent as estimated in the first episode: {found}.",
        f"The median error of its estimate after {EARLY:g} s: {off}.",
    ]
