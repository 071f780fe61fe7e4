"""The share of a step's change of velocity that its travel shows: a half if that changes evenly, and 1 if at once."""

EVENLY = 0.5
FIRST_VARIANCE = 0.2
DRIFT = 0.001  # added to the variance at each measurement
SHARE_VARIANCE = 0.01  # of the share that one step shows, with exact poses
TELLING = 0.25  # rad/s by which the turn rate must change in a step, to show anything


class Promptness:
    """A Kalman filter that is fed by the turn rate."""

    def __init__(self) -> None:
        self.value = EVENLY
        self._variance = FIRST_VARIANCE

    def update(self, before: float, after: float, mean: float, noise: float) -> None:
        """Take in the turn rates reported `before` and `after` a step, and the `mean` that the poses show.

        `noise` is that of a heading, divided by the step's seconds.
        """
        if abs(after - before) <= TELLING:
            return
        share = (mean - before) / (after - before)
        variance = SHARE_VARIANCE + 2 * (noise / (after - before)) ** 2
        gain = self._variance / (self._variance + variance)
        self.value = min(max(self.value + gain * (share - self.value), 0), 1)
        self._variance = (1 - gain) * self._variance + DRIFT
