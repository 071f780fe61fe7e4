"""What the runtime is told of a controller."""

import numpy as np

from robolearn.control.setup import Setup
from robolearn.robot.state import State
from robolearn.runtime.response import Response
from robolearn.runtime.spec import Spec

# Metres by which a pose may overlap an obstacle, as an error of localisation causes, before the robot stops.
BRAKED_GRAZE = 0.08  # with the braking check, and at most a quarter of the robot's width
GRAZE = 0.02  # without it


def spec_of(setup: Setup, example: State, brakes: bool) -> Spec:
    """`example` is a single state of the task, with the context that is to be the default."""
    task = setup.task
    robot = task.robot
    projection = setup.projection
    bulge = task.footprint.half_width - robot.half_width  # of the circles that cover the robot
    graze = min(BRAKED_GRAZE, robot.half_width / 2) if brakes else GRAZE
    return Spec(
        task=task.settings.name,
        period=robot.period,
        time_limit=task.step_limit * robot.period,
        robots=len(example.robots),
        context=example.context.flatten().tolist(),
        memory_size=len(task.begin(example).memory),
        area=None if example.others else [float(edge) for edge in task.area],
        radius=robot.radius,
        graze=bulge + graze,
        brakes=brakes,
        action_noise=setup.noise,
        least_command=task.limits.least,
        most_command=task.limits.most,
        largest_action=setup.largest_action,
        history=projection.history,
        delay=projection.dead_time / projection.period,
        response=Response(**{name: np.array(rows.tolist()) for name, rows in projection.response.named().items()}),
        memory_steps=task.memory_steps,
        hidden_context={name: [float(value) for value in values] for name, values in task.hidden_context().items()},
    )
