"""`fit` finds a base's timeout, and names the cause where its model explains a log badly."""

import math
from functools import cache

import numpy as np
import pytest
import torch
from recorded import Base, Log, driven, key_presses, streamed, write_tables

from robolearn import api
from robolearn.formats.alignment import aligned
from robolearn.formats.streams import Streams
from robolearn.learning.identification.residuals import Residuals
from robolearn.learning.identification.response import OBEDIENT
from robolearn.learning.identification.verdict import Evidence, objection
from robolearn.models.projection import Projection
from robolearn.runtime.response import Response

BASE = Base(dead_time=0.2, lag=0.01)
SECONDS = 80


def aligned_log(log, timeout=None):
    return aligned([Streams("log", log.commands, log.motions[:, :4])], 0.1, timeout)


@pytest.mark.parametrize(
    "base",
    [
        Base(timeout=0.3, acceleration=(1.5, 4), noise=(0.002, 0.004)),
        Base(timeout=0.8, dead_time=0.3, lag=0.2, pose_rate=10),
        Base(noise=(0.002, 0.004)),
    ],
)
def test_a_bases_timeout_is_measured(base):
    assert aligned_log(driven(base, key_presses(1, 40))).timeout == pytest.approx(base.timeout, abs=0.015)


def test_commands_that_never_pause_show_no_timeout():
    assert aligned_log(driven(Base(timeout=0.25), streamed(key_presses(2, 40), rate=5))).timeout == math.inf


@pytest.mark.training
def test_keyboard_teleoperation_gives_the_true_gains():
    base = Base(timeout=0.65, gains=(0.78, 1.15))
    fitted = api.fit(write_tables("keys", driven(base, key_presses(3, 50))))
    assert fitted.results["command_timeout"] == pytest.approx(0.65, abs=0.01)
    assert tuple(fitted.results["gain"].values()) == pytest.approx(base.gains, rel=0.03)
    assert "has a command timeout" in fitted.summary
    assert "Train with it" in fitted.summary
    assert (fitted.folder / "residuals.png").exists()


def objection_to(log, timeout=None, measured=math.inf):
    """To the true model of `BASE`, so that nothing need be fitted."""
    found = aligned_log(log, timeout)
    response = Response(**OBEDIENT.named() | {"gain": torch.tensor(BASE.gains).diag()})
    early = torch.arange(len(found.driving.run)) < 0.8 * len(found.driving.run)
    residuals = Residuals(Projection(2, response, 0.1), found.driving.where(early), found.driving.where(~early))
    gain, lag = dict(zip("vw", BASE.gains)), {"v": 0, "w": 0}
    return objection(
        Evidence(0.2, gain, lag, 0.01, 0.01, 0.1, 0.5, found.lapsed_share, measured, found.driving, residuals)
    )


@cache
def commands(seed=4):
    return streamed(key_presses(seed, SECONDS + 5))[: SECONDS * 10]


def between(start, stop, changed):
    return lambda times, wanted: np.where(((times > start) & (times < stop))[:, None], changed(wanted), wanted)


def other_commands(wanted):
    return np.resize(commands(5)[:, 1:].repeat(10, 0), wanted.shape)


@pytest.mark.parametrize("noise", [(0, 0), (0.01, 0.02)])
def test_a_log_that_is_explained_gets_no_objection(noise):
    assert objection_to(driven(Base(dead_time=0.2, lag=0.01, noise=noise), commands())) is None


@pytest.mark.parametrize(
    ("upset", "cause"),
    [
        (between(30, 45, lambda wanted: 0 * wanted), "stands while it is told to move"),
        (between(20, 38, other_commands), "Another source may have been steering"),
        (between(45, 99, lambda wanted: 0.7 * wanted), "30% lower in one part"),
        (lambda times, wanted: wanted * (np.abs(wanted) > (0.2, 0)), "ignores small commands of speed"),
        (lambda times, wanted: (wanted + other_commands(wanted)) / 2, "do not explain the motion"),
    ],
)
def test_a_robot_that_does_not_obey_is_told_why(upset, cause):
    assert cause in objection_to(driven(BASE, commands(), upset))


def test_a_drifting_clock_is_named():
    log = driven(BASE, commands())
    assert "delay changes by about 0." in objection_to(Log(log.commands * (1 - 0.6 / SECONDS, 1, 1), log.motions))


def test_a_localisers_jumps_and_a_turned_heading_are_told_apart():
    log = driven(BASE, commands())
    jumping = log.motions.copy()
    jumping[:, 1:3] += np.random.default_rng(0).normal(0, 0.06, (SECONDS, 2))[jumping[:, 0].astype(int)]
    assert "poses jump" in objection_to(Log(log.commands, jumping))
    assert "moves sideways" in objection_to(Log(log.commands, log.motions + np.array([0, 0, 0, 0.4, 0, 0])))


def test_a_timeout_that_was_not_allowed_for_is_named():
    log = driven(Base(dead_time=0.2, lag=0.01, timeout=0.5), key_presses(6, SECONDS))
    assert "stops by itself" in objection_to(log, timeout=99)
    assert objection_to(log, timeout=0.5) is None


def test_bursts_that_are_too_short_to_show_the_gains_are_named():
    base, keys = Base(dead_time=0.2, lag=0.01, timeout=0.3), key_presses(7, SECONDS)
    assert "hold each key down" in objection_to(driven(base, keys), timeout=0.3, measured=0.3)
    half_held = np.vstack([keys[keys[:, 0] < 40], streamed(keys)[400:]])
    assert objection_to(driven(base, half_held), timeout=0.3, measured=0.3) is None


def test_held_out_commands_of_a_new_kind_are_named():
    told = commands() * (1, 1, 0.2)
    told[-150:, 1:] = (0.5, 3)
    assert "unlike any" in objection_to(driven(BASE, told, lambda times, wanted: wanted.clip(-1, 1)))
