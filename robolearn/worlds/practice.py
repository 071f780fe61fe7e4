"""The generated worlds in which navigate is trained, and the places in them from which runs begin."""

import numpy as np
import torch
from torch import Tensor

from robolearn.robot.chance import Chance
from robolearn.runtime.arrays import Mask
from robolearn.runtime.routing.graph import TIGHT
from robolearn.runtime.routing.size import Size
from robolearn.worlds.course import Course
from robolearn.worlds.generated import generated_course, generated_plan, world_size
from robolearn.worlds.terrain import Terrain

HALL = 0  # the sheet of the empty hall
PLACES_IN_A_WORLD = 300
FARTHEST = 100.0  # metres of path distance, beyond which a place is cut off from the goal


class PracticeWorlds:
    """An empty hall and `count` generated worlds. Places [3, N] are x, y and the world's sheet.

    No place is within `nearest` metres of its world's goal.
    """

    def __init__(self, size: Size, count: int, nearest: float) -> None:
        self.side = world_size(size.radius)
        middle = self.side / 2
        hall = Course(generated_plan(size, None), (middle, middle, 0), (0.85 * self.side, 0.7 * self.side))
        worlds = [generated_course(size, "training", number) for number in range(count)]
        self.terrain = Terrain.of([hall.with_distance(), *worlds])

        def is_tight(course: Course) -> Mask:
            return (course.plan.clearance >= size.needed) & (course.plan.clearance < size.radius + TIGHT)

        self.roomy_places = _places(worlds, [world.plan.roomy for world in worlds], nearest)
        self.tight_places = _places(worlds, [is_tight(world) for world in worlds], nearest)


def _places(worlds: list[Course], marks: list[Mask], nearest: float) -> Tensor:
    """Some of each world's marked cells, from which its goal can be reached."""
    chance = Chance("places")
    places = []
    for sheet, (world, marked) in enumerate(zip(worlds, marks), HALL + 1):
        assert world.distance is not None
        cells = np.argwhere(marked & (world.distance > nearest) & (world.distance < FARTHEST))
        points = world.plan.frame.points(*cells[chance.integers(len(cells), PLACES_IN_A_WORLD).numpy()].T)
        places.append(np.column_stack([points, np.full(len(points), sheet)]))
    return torch.tensor(np.concatenate(places).T, dtype=torch.float32)
