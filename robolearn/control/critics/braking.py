"""The braking check, which does not depend on V."""

from robolearn.control.candidates import Candidates
from robolearn.control.critics.base import Critic, Scores
from robolearn.robot.state import tile

SPEED_MARGIN = 0.015  # seconds: the margin grows with speed, as the checked poses lie farther apart


class BrakingCritic(Critic):
    """Forbids candidates after which the robot could not stop `task.braking_margin` short of every obstacle."""

    def __call__(self, candidates: Candidates, scores: Scores) -> Scores:
        if not self.task.brakes:
            return scores
        task, future, state = self.task, candidates.stopping, candidates.state
        x, y, yaw = (each.flatten() for each in (future.x, future.y, future.yaw))
        context = tile(state.context, len(x) // state.size)
        poses = state._replace(robots=(future._replace(x=x, y=y, yaw=yaw),), context=context)
        room = task.obstacle_clearance(poses).reshape(future.x.shape) - SPEED_MARGIN * future.v.abs()
        least, margin = room[len(state.robot.pending) :].amin(0), task.settings.braking_margin
        # Where even braking at once comes closer than the margin, whatever comes no closer than that is allowed.
        return scores.allowing(least[:-1] >= least[-1:].clamp_max(margin + 2 * task.robot.position_noise))
