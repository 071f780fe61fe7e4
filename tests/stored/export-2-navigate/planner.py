"""Keeps the fields around the robot that the policy reads: clearance, path distance, and the room to brake in.

Three levels give the path distance, each taking its values at its edge from the one before: the given map in blocks,
once for each goal; with a lidar, the live map in blocks; and a window around the robot, cell by cell. Replanning
follows the count of steps, and the two lower levels take turns, so that no step pays for both.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .live_map import SIGHT, LiveMap
from .occupancy import Frame
from .route import (
    ROOM,
    RoutedFloor,
    Size,
    block_seeds,
    coarse_graph,
    coarsened,
    fine_graph,
    goal_seeds,
)
from .scans import Sweep
from .grids import Grid, Mask, clearance_of, crop

CELL = 0.05  # without a map
DRIFT = 0.8  # metres from the window's middle at which it is laid anew
FINE_EVERY, COARSE_EVERY = 0.4, 1.2  # seconds between replans, with a lidar
REGION = 36.0  # metres from the robot within which routes allow for the live map
SLACK = 1.05  # blocks count as this much longer, so that no route leaves the window only to come back cheaper
WEDGE_AHEAD, GAP_RADIUS = 0.8, 0.15  # metres: how far along the route a gap that stops the robot lies; how much is shut
SCAN_ROOM = 0.03  # more room that a route under a lidar keeps while it can, as scanned gaps flicker by a cell
FORGET_AFTER = 5.0  # seconds without a route, after which obstacles out of sight are forgotten


class Planner:
    """Positions are in metres along the axes of `frame`."""

    clearance: Grid
    distance: Grid
    room: Grid  # the clearance within the space known to be free
    _free_planned: Any

    def __init__(self, about: Mapping[str, Any], size: Size, given: RoutedFloor | None, position: Any) -> None:
        self.about, self.given, self.size = about, given, size
        self.frame = given.floor.frame if given else Frame(CELL, (round(position[0]), round(position[1]), 0.0))
        self.cell = self.frame.cell
        self.block = given.block if given else self.size.block(CELL)
        self.half = math.ceil((about["view"] + DRIFT) / self.cell)
        self.shape = (2 * self.half + 1,) * 2
        self.live: LiveMap | None = None
        self.goal: Any = None
        self.low: Any = None
        """The row and column of the window's first cell."""

    def aim(self, goal: Any, distances: Grid | None) -> None:
        """Head for a goal, to which `distances` are those through the given map's blocks."""
        self.goal, self._far, self.low = goal, distances, None
        self._coarse, self._coarse_low, self._planned = distances, np.zeros(2, int), cast(Any, None)
        self._fine_age = self._coarse_age = math.inf
        self._lost, self._closed, self._roomy = 0.0, list[Any](), True

    @property
    def _needs(self) -> Size:
        return self.size._replace(half_width=self.size.half_width + SCAN_ROOM * (self._roomy and self.live is not None))

    def close_gap(self, position: Any) -> bool:
        """Route round the tightest place just ahead, at which the robot is wedged. False if there is no other way."""
        ahead = downhill(self.distance, self._index(position))[: round(WEDGE_AHEAD / self.cell)]
        tightest = min(ahead, key=self.clearance.__getitem__)
        if self.clearance[tightest] >= self.size.radius + ROOM + self.cell:
            return False
        before = len(self._closed)
        for closed in ([*self._closed, (tightest + self.low + 0.5)[::-1] * self.cell], self._closed):
            self._closed, self._free_planned = closed, None
            if self.live is not None:
                self._plan_coarse(position)
            elif self.given is not None:
                graph = coarse_graph(self._without_gaps(self.given.blocks, 0), self.block * self.cell)
                self._coarse = graph.distances(block_seeds(graph, self.goal, self.size))
            self._plan_fine(self.low)
            if self.reachable(position):
                return len(closed) > before
        return False

    def _shut(self, low: Any, shape: Sequence[int], side: float) -> Mask:
        """The cells or blocks of this `side` that lie in gaps found too tight."""
        shut = np.zeros(shape, bool)
        for gap in self._closed:
            shut |= np.isfinite(
                goal_seeds(shape, gap - np.flip(np.broadcast_to(low, 2)) * side, side, max(GAP_RADIUS, 0.75 * side))
            )
        return shut

    def _without_gaps(self, blocks: Grid, low: Any) -> Grid:
        return blocks * ~self._shut(low, blocks.shape[1:], self.block * self.cell)

    def moved_to(self, given: RoutedFloor, position: Any) -> "Planner":
        """A planner for another map, with what the scans have shown around the robot, which is at `position`."""
        assert self.live is not None
        other = Planner(self.about, given.size, given, position)
        here = other.frame.local(position).tolist()
        other.live, other._scanned = LiveMap(other.cell, other.block, here), True
        part, x, y = other.live.around(here, SIGHT)
        places = self.frame.local(other.frame.world(np.stack(np.broadcast_arrays(x, y), -1)))
        cells = tuple(
            np.clip(
                np.floor(places[..., ::-1] / self.cell).astype(int) - self.live.low, 0, self.live.size - 1
            ).transpose(2, 0, 1)
        )
        other.live.evidence[part], other.live.seen[part] = self.live.evidence[cells], self.live.seen[cells]
        other._lay_blocks(afresh=True)
        return other

    def see(self, sweep: Sweep, fixed: Mask, position: Sequence[float]) -> None:
        fresh = self.live is None
        if self.live is None:
            self.live = LiveMap(self.cell, self.block, position)
        if self.live.follow(position) or fresh:
            self._lay_blocks(fresh)
        if (
            fresh
            or not self.live.known(
                np.floor(np.array([position[1], position[0]]) / self.cell).astype(int), (1, 1)
            ).item()
        ):
            self.live.stood_at(position, self.size.radius + 2 * self.cell)
        self.live.add(sweep, fixed)
        self._scanned = True

    def _lay_blocks(self, afresh: bool) -> None:
        """The live map's blocks begin as the given map's, or as open floor."""
        assert self.live is not None
        low, shape = self.live.low // self.block, (self.live.size // self.block,) * 2
        blocks = crop(self.given.blocks, low, shape, 0) if self.given else np.ones((3, *shape), np.float32)
        if not afresh:
            kept = crop(self._blocks, low - self._blocks_low, shape, -1)
            blocks = np.where(kept < 0, blocks, kept)
        self._blocks: Grid = blocks
        self._blocks_low: Any = low

    def _free(self, low: Any, shape: Sequence[int]) -> Mask:
        """Where routes may lead: unseen space too, but never the given map's walls and unknown cells."""
        free = crop(self.given.floor.free, low, shape, False) if self.given else np.ones(shape, bool)
        return free if self.live is None else free & ~self.live.occupied(low, shape)

    def update(self, position: Any) -> bool:
        """Bring the window up to date for one more step. Returns whether the path distance was computed anew."""
        period, middle = self.about["period"], np.floor(position[::-1] / self.cell).astype(int)
        self._fine_age, self._coarse_age = self._fine_age + period, self._coarse_age + period
        moved = self.low is None or np.abs(middle - self.low - self.half).max() * self.cell > DRIFT
        replan = moved or (self.live is not None and self._fine_age > FINE_EVERY - 1e-6)
        if self.live is not None and (self._planned is None or (self._coarse_age > COARSE_EVERY and not replan)):
            self._plan_coarse(position)
        if replan:
            replan = self._plan_fine(middle - self.half if moved else self.low)
        if self.live is None:
            self.room = self.clearance
        elif self._scanned or moved:
            known = self._free(self.low, self.shape) & self.live.known(self.low, self.shape)
            self.room, self._scanned = clearance_of(known, self.cell, self.about["braking_reach"], depth=2), False
        self._lost = 0.0 if self.reachable(position) else self._lost + period
        if (
            self.live is not None and self._lost > FINE_EVERY and (self._roomy or self._closed)
        ):  # any gap is better than none
            self._roomy, self._closed, self._planned = False, [], None
        if self.live is not None and self._lost > FORGET_AFTER:
            self.live.forget_beyond(position, 2.0)
            self._lay_blocks(afresh=True)
            self._lost, self._planned = -4 * FORGET_AFTER, None
        return replan

    def _plan_coarse(self, position: Any) -> None:
        assert self.live is not None
        side, self._coarse_age = self.block * self.cell, 0.0
        middle, rim = np.floor(position[::-1] / side).astype(int), math.ceil(self.size.reach / side)
        half = math.ceil((SIGHT + 1) / side) + rim
        free = self._free((middle - half) * self.block, ((2 * half + 1) * self.block,) * 2)
        fresh = coarsened(clearance_of(free, self.cell, self.size.reach, depth=0), self.block, self._needs)
        rows, columns = (slice(each - half + rim, each + half + 1 - rim) for each in middle - self._blocks_low)
        self._blocks[:, rows, columns] = fresh[:, rim:-rim, rim:-rim]

        if self.given:
            low, high = np.zeros(2), np.array(self.given.blocks.shape[1:])
        else:  # all that has been seen, the goal, and a way round
            corners = (
                np.array([*self.live.bounds + np.array([[-1], [1]]) * (SIGHT + 1), self.goal - 2, self.goal + 2])[
                    :, ::-1
                ]
                / side
            )
            low, high = corners.min(0) // 8 * 8, corners.max(0) // 8 * 8 + 8
        low = np.maximum(np.maximum(low, middle // 8 * 8 - REGION // side), self._blocks_low).astype(int)
        high = np.minimum(
            np.minimum(high, middle // 8 * 8 + REGION // side), self._blocks_low + self._blocks.shape[1:]
        ).astype(int)
        blocks = crop(self._blocks, low - self._blocks_low, np.maximum(high - low, 1).tolist(), 0)
        blocks = self._without_gaps(blocks, low)
        if (
            self._planned is not None
            and np.array_equal(low, self._coarse_low)
            and np.array_equal(blocks, self._planned)
        ):
            return
        graph, shape = coarse_graph(blocks, side), blocks.shape[1:]
        seeds = block_seeds(graph, self.goal - low[::-1] * side, self.size)
        if self._far is not None:
            seeds = _with_edge(seeds, crop(self._far, low, shape, np.inf))
        elif not np.isfinite(seeds).any():
            y, x = ((first + np.arange(size) + 0.5) * side for first, size in zip(low, shape))
            seeds = _with_edge(seeds, np.hypot(x - self.goal[0], y[:, None] - self.goal[1]).astype(np.float32))
        self._coarse, self._coarse_low, self._planned = graph.distances(seeds), low, blocks
        self._free_planned = None

    def _plan_fine(self, low: Any) -> bool:
        free, self._fine_age = self._free(low, self.shape), 0.0
        if low is self.low and np.array_equal(free, self._free_planned):
            return False
        self.low, self._free_planned = low, free
        self.clearance = clearance_of(free, self.cell, self.about["sight"])
        graph = fine_graph(self.clearance * ~self._shut(low, self.shape, self.cell), self.cell, self._needs)
        assert self._coarse is not None
        rows, columns = (
            (first + np.arange(self.shape[0])) // self.block - offset for first, offset in zip(low, self._coarse_low)
        )
        beyond = crop(
            self._coarse, (rows[0], columns[0]), (rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1), np.inf
        )
        beyond = SLACK * beyond[rows - rows[0]][:, columns - columns[0]] + np.float32(self.block * self.cell)
        seeds = goal_seeds(self.shape, self.goal - low[::-1] * self.cell, self.cell, 0.75 * self.cell)
        if not np.isfinite(seeds[graph.passable]).any():  # something has come to stand near the goal
            seeds = goal_seeds(self.shape, self.goal - low[::-1] * self.cell, self.cell, self.about["tolerance"])
        reached = graph.distances(_with_edge(seeds, beyond))
        self._reached = np.isfinite(reached).ravel()[graph.nearest[0]]
        self.distance = graph.everywhere(reached)
        return True

    def _index(self, position: Any) -> tuple[int, int]:
        row, column = np.clip(np.floor(position[::-1] / self.cell).astype(int) - self.low, 0, 2 * self.half)
        return row, column

    def reachable(self, position: Any) -> bool:
        return bool(self._reached[self._index(position)])

    def distance_at(self, position: Any) -> float:
        return float(self.distance[self._index(position)])

    def route(self, position: Any) -> NDArray[np.float64]:
        """The way downhill from a position [N, 2], through the window and on through the blocks."""
        fine = (np.array(downhill(self.distance, self._index(position))) + self.low + 0.5) * self.cell
        assert self._coarse is not None
        side, onward = self.block * self.cell, np.zeros((0, 2))
        if math.dist(fine[-1, ::-1], self.goal) > 2 * side:
            onward = (
                np.array(downhill(self._coarse, np.floor(fine[-1] / side).astype(int) - self._coarse_low))
                + self._coarse_low
                + 0.5
            ) * side
        return np.concatenate([fine, onward[1:]])[:, ::-1]


def _with_edge(seeds: Grid, beyond: Grid) -> Grid:
    """`seeds` with the values of `beyond` along their edge."""
    edged = np.minimum(seeds, beyond)
    edged[1:-1, 1:-1] = seeds[1:-1, 1:-1]
    return edged


def downhill(field: Grid, start: Any) -> list[tuple[int, int]]:
    padded, way = (
        np.pad(field, 1, constant_values=np.inf),
        [cast(tuple[int, int], tuple(np.clip(start, 0, np.array(field.shape) - 1)))],
    )
    while True:
        row, column = way[-1]
        around = padded[row : row + 3, column : column + 3]
        if not around.min() < around[1, 1]:
            return way
        up, right = divmod(int(around.argmin()), 3)
        way.append((row + up - 1, column + right - 1))
