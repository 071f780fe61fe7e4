"""For how long an action is held. A slow robot holds its actions longer, or V could not tell them apart."""

from robolearn.control.observer import Observer

HOLD_DISTANCE = 0.15  # metres for which an action is held by default, unless the target is smaller
SHORTEST_HOLD = 0.3  # seconds
LONGEST_HOLD = 0.8
FURTHER_LOOKAHEAD = 0.1  # seconds beyond the hold
MOST_STRETCH = 4  # of a time that the task sets, for a robot that is slower than the task


def hold_steps(observer: Observer) -> int:
    """Steps between two decisions in refinement."""
    return _steps(observer, observer.task.settings.hold_time, _usual_hold(observer))


def lookahead_steps(observer: Observer) -> int:
    """Steps for which an action is projected after the dead time."""
    return _steps(observer, observer.task.settings.lookahead_time, _usual_hold(observer) + FURTHER_LOOKAHEAD)


def _usual_hold(observer: Observer) -> float:
    distance = HOLD_DISTANCE if observer.guide is None else min(HOLD_DISTANCE, 2 * float(observer.guide.size))
    return min(max(distance / observer.task.speed, SHORTEST_HOLD), LONGEST_HOLD)


def _steps(observer: Observer, given: float | None, usual: float) -> int:
    task = observer.task
    seconds = given * min(task.settings.speed / task.speed, MOST_STRETCH) if given else usual
    return max(1, round(seconds / task.robot.period))
