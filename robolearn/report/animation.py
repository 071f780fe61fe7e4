"""One episode from above, as a GIF: the robots, their trails, and the candidate successors coloured by value."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageColor, ImageDraw, ImageFont

from robolearn.control.controller import Controller, Decision
from robolearn.control.rollout import Outcome, Trace
from robolearn.report import palette
from robolearn.report.candidates import Fan, fan_of
from robolearn.robot.scenery import Area, Box, Disc, Shape, corners
from robolearn.robot.state import State
from robolearn.runtime.loop import ControlLoop
from robolearn.tasks.base import Task
from robolearn.tasks.scenario import Scenario

WIDTH, TALLEST, CAPTION = 760, 480, 30  # pixels
FINE = 2  # frames are drawn this many times larger, and shrunk for smooth edges
MOST_FRAMES = 200  # longer episodes play faster
ENDINGS = {Outcome.SUCCESS: "success", Outcome.COLLISION: "collision", Outcome.TIMEOUT: "out of time"}


class Canvas:
    """Draws in metres on an image that shows at least `area`."""

    def __init__(self, area: Area) -> None:
        self.scale = FINE * min(WIDTH / (area.right - area.left), TALLEST / (area.top - area.bottom))
        self.size = (FINE * WIDTH, FINE * (round((area.top - area.bottom) * self.scale / FINE) + CAPTION))
        self.left = (area.left + area.right - self.size[0] / self.scale) / 2
        self.top = area.top + FINE * CAPTION / self.scale
        self.begin(Image.new("RGB", self.size, palette.FLOOR))

    def begin(self, image: Image.Image) -> None:
        self.image, self.pen = image, ImageDraw.Draw(image)

    def pixels(self, points: Sequence[Sequence[float]] | np.ndarray) -> list[float]:
        return ((np.asarray(points) - (self.left, self.top)) * (self.scale, -self.scale)).ravel().tolist()

    def shape(self, shape: Shape, colour: str | tuple[int, ...]) -> None:
        self.pen.polygon(self.pixels(corners(shape)), fill=colour)

    def line(self, points: Sequence[Sequence[float]] | np.ndarray, colour: str | tuple[int, ...], width: float) -> None:
        self.pen.line(self.pixels(points), fill=colour, width=round(FINE * width), joint="curve")

    def grid(self) -> None:
        right, bottom = self.left + self.size[0] / self.scale, self.top - self.size[1] / self.scale
        for x in range(math.ceil(self.left), math.ceil(right)):
            self.line([(x, bottom), (x, self.top)], palette.GRID, 1)
        for y in range(math.ceil(bottom), math.ceil(self.top)):
            self.line([(self.left, y), (right, y)], palette.GRID, 1)


class Recorder:
    """A spectator that keeps every decision of one episode, to draw it afterwards."""

    def __init__(self) -> None:
        self.decisions: list[Fan | None] = []
        self.views: list[Mapping[str, Any]] = []
        self.has_positive_value = False

    def __call__(
        self, loop: ControlLoop, controller: Controller, state: State, decided: tuple[State, Decision] | None
    ) -> None:
        self.has_positive_value = controller.positive_value is not None
        self.views.append(loop.view())
        self.decisions.append(decided and fan_of(controller, state, *decided))

    def gif(self, scenario: Scenario, trace: Trace) -> bytes:
        stride = math.ceil(len(self.decisions) / MOST_FRAMES)
        colours = _colour_table()
        frames = [
            frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in self._frames(scenario, trace, stride)
        ]
        durations = [round(1000 * trace.period)] * (len(frames) - 1) + [1500]
        file = io.BytesIO()
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=False)
        return file.getvalue()

    def _frames(self, scenario: Scenario, trace: Trace, stride: int) -> Iterator[Image.Image]:
        world, first = scenario.task, trace.truth.take(torch.tensor([0]))
        poses = np.stack([robot.motion[:3].T.numpy() for robot in trace.truth.robots])  # [R, T + 1, 3]
        canvas, font = Canvas(_view(scenario, poses)), ImageFont.load_default(FINE * 15)
        scenery = Canvas(_view(scenario, poses))
        scenery.begin(Image.new("RGBA", canvas.size))
        scenery.grid()
        for shape in scenario.scenery(first):
            scenery.shape(shape, palette.UNSEEN if scenario.lidar else palette.WALL)
        way_out = "following V+" if self.has_positive_value else "recovering"
        last = len(self.decisions)
        for step in [*range(0, last, stride), last]:
            canvas.begin(Image.new("RGB", canvas.size, palette.FLOOR))
            for shape in world.markings(trace.truth.take(torch.tensor([step]))):
                canvas.shape(shape, palette.TARGET)
            canvas.image.paste(scenery.image, mask=scenery.image)
            _draw_view(canvas, self.views[min(step, last - 1)], scenario.origin)
            for mover in scenario.movers(trace.truth.take(torch.tensor([step]))):
                canvas.shape(mover, palette.OPPONENT)
            for index, trail in enumerate(poses[:, : step + 1, :2]):
                canvas.line(trail, palette.OPPONENT if index else palette.OURS, 2)
            for escaped in (each for each in range(step) if (fan := self.decisions[each]) and fan.escaping):
                canvas.line(poses[0, escaped : escaped + 2, :2], palette.ESCAPE, 3)
            decision = self.decisions[step] if step < last else None
            if decision is not None:
                _draw_candidates(canvas, decision)
            for index, pose in enumerate(poses[:, step].tolist()):
                ours = palette.ESCAPE if decision is not None and decision.escaping else palette.OURS
                _draw_robot(
                    canvas, world, pose, palette.OPPONENT if index else ours, ball=world.carries_ball and not index
                )
            status = f"V = {decision.value:+.2f}" if decision else "stopped"
            status = ENDINGS[Outcome(int(trace.outcome[0]))] if step == last else status
            status += f"   local maximum: {way_out}" if decision is not None and decision.escaping else ""
            speed = f" ({stride}x)" if stride > 1 else ""
            _draw_caption(
                canvas, font, f"{world.settings.name[:24]}   t = {step * trace.period:.1f} s{speed}   {status}"
            )
            yield canvas.image.reduce(FINE)


def _view(scenario: Scenario, poses: np.ndarray) -> Area:
    """The task's area if the robots use much of it, and otherwise the part that they use."""
    world, around = scenario.task, 3.0 if scenario.lidar else 1.1
    low, high = poses[..., :2].min((0, 1)) - around, poses[..., :2].max((0, 1)) + around
    left, right, bottom, top = world.area
    if world.obstacles() and max(right - left, top - bottom) < 15:
        return Area(left - 0.3, right + 0.3, bottom - 0.45, top + 0.45)
    return Area(low[0], high[0], low[1], high[1])


def _draw_view(canvas: Canvas, view: Mapping[str, Any], origin: Sequence[float]) -> None:
    """What the control loop knows: its live map, its route, the latest scan, and the movers that it tracks."""
    for name, colour, radius in (("obstacles", palette.INK, 0.03 * canvas.scale), ("scan", palette.BALL, 1.2 * FINE)):
        for x, y in np.reshape(canvas.pixels(view.get(name, np.zeros((0, 2))) - origin), (-1, 2)).tolist():
            canvas.pen.rectangle((x - radius, y - radius, x + radius, y + radius), fill=colour)
    if len(view.get("route", ())) > 1:
        canvas.line(view["route"] - origin, palette.SUCCESS, 1)
    for track in view.get("movers", ()):
        place = track[:2] - origin
        canvas.line(corners(Disc(place[0], place[1], 0.36)), palette.INK, 1)
        canvas.line([place, place + 1.5 * track[2:4]], palette.INK, 1.5)


def _draw_candidates(canvas: Canvas, decision: Fan) -> None:
    for index, (path, colour) in enumerate(zip(decision.paths, decision.colours.astype(int).tolist())):
        chosen = index == len(decision.paths) - 1
        canvas.line(path, tuple(colour), 3 if chosen else 1.5)
        if chosen:
            canvas.shape(Disc(path[-1, 0], path[-1, 1], FINE * 6 / canvas.scale), palette.INK)
        canvas.shape(Disc(path[-1, 0], path[-1, 1], FINE * (4.5 if chosen else 3.5) / canvas.scale), tuple(colour))


def _draw_robot(canvas: Canvas, world: Task, pose: list[float], colour: str, ball: bool) -> None:
    (x, y, yaw), robot = pose, world.robot
    length = robot.length or robot.width

    def at(ahead: float, left: float) -> tuple[float, float]:
        return x + ahead * math.cos(yaw) - left * math.sin(yaw), y + ahead * math.sin(yaw) + left * math.cos(yaw)

    body = [at(*corner) for corner in robot.polygon] if robot.polygon else corners(Disc(x, y, robot.radius))
    canvas.pen.polygon(canvas.pixels(body), fill=colour)
    for side in (-1, 1):
        canvas.shape(
            Box(*at(0, side * robot.track / 2), 1.8 * robot.wheel_radius, 0.13 * robot.width, yaw), palette.INK
        )
    arrow = [at(0.36 * length, 0), at(0, 0.17 * robot.width), at(0.08 * length, 0), at(0, -0.17 * robot.width)]
    canvas.pen.polygon(canvas.pixels(arrow), fill="white")
    if ball:
        canvas.shape(Disc(*at(0.62 * length, 0), 0.17 * length), palette.BALL)


def _draw_caption(canvas: Canvas, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, text: str) -> None:
    pen, right, middle = canvas.pen, canvas.size[0], FINE * CAPTION // 2
    pen.rectangle((0, 0, right, FINE * CAPTION), fill=palette.INK)
    pen.text((FINE * 10, middle), text, fill="white", font=font, anchor="lm")
    pen.text((right - FINE * 126, middle), "worst", fill="white", font=font, anchor="rm")
    pen.text((right - FINE * 10, middle), "best", fill="white", font=font, anchor="rm")
    for index, colour in enumerate(palette.by_rank(np.linspace(0, 1, 12)).astype(int).tolist()):
        left = right - FINE * (120 - 6 * index)
        pen.rectangle((left, middle - FINE * 4, left + FINE * 6, middle + FINE * 4), fill=tuple(colour))


def _colour_table() -> Image.Image:
    """One palette for all frames, so that nothing flickers: the value scale, and each paint fading into the floor."""
    paints = (
        palette.WALL,
        palette.INK,
        palette.OURS,
        palette.OPPONENT,
        palette.ESCAPE,
        palette.BALL,
        palette.GRID,
        palette.SUCCESS,
    )
    pairs = [(paint, ground) for paint in paints for ground in (palette.FLOOR, palette.TARGET)] + [
        (palette.INK, "white")
    ]
    fades = [np.linspace(ImageColor.getrgb(paint), ImageColor.getrgb(ground), 9) for paint, ground in pairs]
    scale = palette.by_rank(np.linspace(0, 1, 40))
    table = Image.new("P", (1, 1))
    table.putpalette(np.concatenate([*fades, scale, (scale + 250) / 2]).astype(np.uint8).tobytes())
    return table
