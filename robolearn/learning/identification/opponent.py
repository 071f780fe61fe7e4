"""Learns the other robots' commands from what they did during exploration, for P_nob (equation 15)."""

from robolearn.control.trace import Trace
from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.models.networks import Mlp
from robolearn.robot.chance import Chance
from robolearn.robot.state import rows
from robolearn.runtime.motion import OTHERS
from robolearn.tasks.base import Task

WIDTH = 48
EPOCHS = 400


def fit_opponent(task: Task, trace: Trace, fitter: Fitter, chance: Chance) -> Mlp:
    """An MLP from the hidden part of the state to the commands of all robots but ours."""
    sent = trace.steps_left > 0
    inputs = rows(task.opponent_features(trace.measured))[:, sent]
    commands = trace.commands[OTHERS].flatten(0, 1)[:, sent]
    network = Mlp([len(inputs), WIDTH, WIDTH, len(commands)], chance).scaled_for(inputs, commands.std(1, keepdim=True))
    fitter.regress("opponent", network, inputs, commands, held_out_runs(trace.run[sent], chance), EPOCHS)
    return network
