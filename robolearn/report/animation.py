"""One episode from above, as a GIF: the robots, their trails, and the candidate successors coloured by value."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from PIL import Image, ImageColor, ImageFont

from robolearn.config.robot import RobotSettings
from robolearn.control.trace import Outcome, Trace
from robolearn.evaluation.driver import Glimpse
from robolearn.report import palette
from robolearn.report.candidates import Fan, fan_of
from robolearn.report.canvas import CAPTION, FINE, Canvas
from robolearn.robot.scenery import Area, Box, Disc, corners
from robolearn.runtime.arrays import Array, Grid
from robolearn.runtime.estimation.opponent import Estimated
from robolearn.runtime.geometry import Pose
from robolearn.runtime.motion import OURS, POSITION
from robolearn.runtime.status import Status
from robolearn.tasks.scenario import Scenario

MOST_FRAMES = 200  # longer episodes play faster
LAST_FRAME = 1500  # milliseconds
PREDICTED = 1.5  # seconds for which a mover's line reaches ahead
ENDINGS = {Outcome.SUCCESS: "success", Outcome.COLLISION: "collision", Outcome.TIMEOUT: "out of time"}


class Recorder:
    """A spectator that keeps every decision of one episode, to draw it afterwards."""

    def __init__(self, with_ball: bool) -> None:
        self._with_ball = with_ball
        self._fans: list[Fan | None] = []
        self._views: list[Mapping[str, Array]] = []
        self._statuses: list[str] = []
        self._opponents: list[Mapping[str, Estimated]] = []
        self._way_out = "recovering"

    def __call__(self, glimpse: Glimpse) -> None:
        if glimpse.controller.setup.networks.positive_value is not None:
            self._way_out = "following V+"
        self._views.append(glimpse.pilot.view())
        self._fans.append(fan_of(glimpse))
        self._statuses.append(glimpse.status)
        self._opponents.append(glimpse.pilot.opponent or {})

    def gif(self, scenario: Scenario, trace: Trace) -> bytes:
        colours = _colour_table()
        frames = [frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in self._frames(scenario, trace)]
        first, *later = frames
        durations = [round(1000 * trace.period)] * len(later) + [LAST_FRAME]
        file = io.BytesIO()
        first.save(file, "GIF", save_all=True, append_images=later, duration=durations, loop=0, optimize=False)
        return file.getvalue()

    def _frames(self, scenario: Scenario, trace: Trace) -> Iterator[Image.Image]:
        task = scenario.task
        poses = np.stack([robot.pose.T.numpy() for robot in trace.truth.robots])  # [R, T + 1, 3]
        area = _shown_area(scenario, poses[..., POSITION])
        font = ImageFont.load_default(FINE * 15)
        scenery = Canvas(area)
        scenery.grid()
        for shape in scenario.scenery(trace.truth.single(0)):
            scenery.shape(shape, palette.UNSEEN if scenario.lidar else palette.WALL)

        last = len(self._fans)
        stride = math.ceil(last / MOST_FRAMES)
        speed = f" ({stride}x)" if stride > 1 else ""
        for step in [*range(0, last, stride), last]:
            state = trace.truth.single(step)
            fan = self._fans[step] if step < last else None
            canvas = Canvas(area, palette.FLOOR)
            for shape in task.markings(state):
                canvas.shape(shape, palette.TARGET)
            canvas.image.paste(scenery.image, mask=scenery.image)
            _draw_view(canvas, self._views[min(step, last - 1)], scenario.origin)
            for mover in scenario.movers(state):
                canvas.shape(mover, palette.OPPONENT)
            self._draw_trails(canvas, poses[:, : step + 1, POSITION])
            if fan is not None:
                _draw_candidates(canvas, fan)
            self._draw_robots(canvas, task.robot, poses[:, step], fan)
            status = ENDINGS[Outcome(int(trace.outcome))] if step == last else self._caption(step)
            _draw_caption(
                canvas, font, f"{task.settings.name[:24]}   t = {step * trace.period:.1f} s{speed}   {status}"
            )
            _draw_estimates(canvas, font, self._opponents[min(step, last - 1)])
            yield canvas.image.reduce(FINE)

    def _caption(self, step: int) -> str:
        fan = self._fans[step]
        status = self._statuses[step]
        if fan is None or status not in (Status.DRIVING, Status.ESCAPING):
            return status
        return f"V = {fan.value:+.2f}" + (f"   local maximum: {self._way_out}" if fan.escaping else "")

    def _draw_trails(self, canvas: Canvas, trails: Grid) -> None:
        """`trails` [R, T, 2] of each robot. Ours is orange where recovery chose."""
        for index, trail in enumerate(trails):
            canvas.line(trail, palette.OURS if index == OURS else palette.OPPONENT, 2)
        for step, fan in enumerate(self._fans[: len(trails[OURS]) - 1]):
            if fan is not None and fan.escaping:
                canvas.line(trails[OURS, step : step + 2], palette.ESCAPE, 3)

    def _draw_robots(self, canvas: Canvas, robot: RobotSettings, poses: Grid, fan: Fan | None) -> None:
        ours, *others = (Pose(*pose) for pose in poses.tolist())
        _draw_robot(canvas, robot, ours, palette.ESCAPE if fan is not None and fan.escaping else palette.OURS)
        if self._with_ball:
            length = robot.length or robot.width
            canvas.shape(Disc(*ours.point(0.62 * length, 0), 0.17 * length), palette.BALL)
        for other in others:
            _draw_robot(canvas, robot, other, palette.OPPONENT)


def _shown_area(scenario: Scenario, positions: Grid) -> Area:
    """The task's area if it is small and has obstacles, and otherwise the part that the robots use."""
    left, right, bottom, top = scenario.task.area
    if scenario.task.obstacles() and max(right - left, top - bottom) < 15:
        return Area(left - 0.3, right + 0.3, bottom - 0.45, top + 0.45)
    around = 3.0 if scenario.lidar else 1.1
    left, bottom = positions.min((0, 1)) - around
    right, top = positions.max((0, 1)) + around
    return Area(left, right, bottom, top)


def _draw_view(canvas: Canvas, view: Mapping[str, Array], origin: Sequence[float]) -> None:
    """What the runtime knows: its live map, its route, the latest scan, and the movers that it tracks."""
    if "obstacles" in view:
        canvas.dots(view["obstacles"] - origin, palette.INK, 0.03 * canvas.scale)
        canvas.dots(view["scan"] - origin, palette.BALL, 1.2 * FINE)
    if len(view.get("route", ())) > 1:
        canvas.line(view["route"] - origin, palette.SUCCESS, 1)
    for mover in view.get("movers", ()):
        position, velocity = np.split(mover, 2)
        x, y = position - origin
        canvas.line(corners(Disc(x, y, 0.36)), palette.INK, 1)
        canvas.line([(x, y), (x, y) + PREDICTED * velocity], palette.INK, 1.5)


def _draw_candidates(canvas: Canvas, fan: Fan) -> None:
    pixel = FINE / canvas.scale
    for index, (path, colour) in enumerate(zip(fan.paths, map(tuple, fan.colours.astype(int).tolist()))):
        is_chosen = index == len(fan.paths) - 1
        x, y = path[-1]
        canvas.line(path, colour, 3 if is_chosen else 1.5)
        if is_chosen:
            canvas.shape(Disc(x, y, 6 * pixel), palette.INK)
        canvas.shape(Disc(x, y, (4.5 if is_chosen else 3.5) * pixel), colour)


def _draw_robot(canvas: Canvas, robot: RobotSettings, pose: Pose, colour: str) -> None:
    length = robot.length or robot.width
    if robot.polygon:
        canvas.polygon([pose.point(*corner) for corner in robot.polygon], colour)
    else:
        canvas.shape(Disc(pose.x, pose.y, robot.radius), colour)
    for side in (-1, 1):
        wheel = Box(*pose.point(0, side * robot.track / 2), 1.8 * robot.wheel_radius, 0.13 * robot.width, pose.yaw)
        canvas.shape(wheel, palette.INK)
    arrow = [(0.36 * length, 0), (0, 0.17 * robot.width), (0.08 * length, 0), (0, -0.17 * robot.width)]
    canvas.polygon([pose.point(*corner) for corner in arrow], "white")


def _draw_caption(canvas: Canvas, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, text: str) -> None:
    pen = canvas.pen
    right = canvas.image.width
    middle = FINE * CAPTION // 2
    pen.rectangle((0, 0, right, FINE * CAPTION), fill=palette.INK)
    pen.text((FINE * 10, middle), text, fill="white", font=font, anchor="lm")
    pen.text((right - FINE * 126, middle), "worst", fill="white", font=font, anchor="rm")
    pen.text((right - FINE * 10, middle), "best", fill="white", font=font, anchor="rm")
    for index, colour in enumerate(palette.by_rank(np.linspace(0, 1, 12)).astype(int).tolist()):
        left = right - FINE * (120 - 6 * index)
        pen.rectangle((left, middle - FINE * 4, left + FINE * 6, middle + FINE * 4), fill=tuple(colour))


def _draw_estimates(
    canvas: Canvas, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, opponent: Mapping[str, Estimated]
) -> None:
    """In the lower left corner, what the control loop makes of the hidden context."""
    text = "   ".join(f"{name} {each['value']:.2f} ± {each['spread']:.2f}" for name, each in opponent.items())
    canvas.pen.text((FINE * 10, canvas.image.height - FINE * 8), text, fill=palette.INK, font=font, anchor="ls")


def _colour_table() -> Image.Image:
    """One palette for all frames, so that nothing flickers: the value scale, and each paint fading into the floor."""
    pairs = [(paint, ground) for paint in palette.PAINTS for ground in (palette.FLOOR, palette.TARGET)]
    pairs.append((palette.INK, "white"))
    fades = [np.linspace(ImageColor.getrgb(paint), ImageColor.getrgb(ground), 9) for paint, ground in pairs]
    scale = palette.by_rank(np.linspace(0, 1, 40))
    table = Image.new("P", (1, 1))
    table.putpalette(np.concatenate([*fades, scale, (scale + 250) / 2]).astype(np.uint8).tobytes())
    return table
