"""The loop's time: what the caller says it is, or else the count of steps."""

SMOOTHING = 0.1  # the weight of the latest interval in the pace
ON_TIME = 0.03  # a pace this near to 1 counts as 1
PACES = (0.25, 4.0)
HICCUP = 2.0  # times the usual interval, beyond which a late call says no more about the next


class Timekeeper:
    """`seconds` count from the first step. The `pace` is the length of a step as a share of the nominal period."""

    def __init__(self, period: float, now: float | None) -> None:
        self._period = period
        self._told = now
        self._seconds_when_told = 0.0
        self._steps_since_told = 0
        self._mean_pace: float | None = None
        self.seconds = 0.0
        self.pace = 1.0

    @property
    def step_seconds(self) -> float:
        return self.pace * self._period

    @property
    def told_pace(self) -> float:
        """The pace by the caller's clock, or 1 if the caller gives no time."""
        return 1.0 if self._mean_pace is None or abs(self._mean_pace - 1) < ON_TIME else self._mean_pace

    def advance(self) -> None:
        """Go on to the next step."""
        self.seconds += self.step_seconds
        self._steps_since_told += 1

    def tell(self, now: float) -> None:
        """Take in the caller's time of this step. A clock that stands or jumps back is followed from there on."""
        if self._told is not None and now > self._told and self._steps_since_told:
            elapsed = now - self._told
            self.seconds = self._seconds_when_told + elapsed
            self._note_pace(elapsed / self._steps_since_told / self._period)
        self._told = now
        self._seconds_when_told = self.seconds
        self._steps_since_told = 0

    def infer(self, pace: float) -> None:
        """Take in the pace that the poses show. The caller's clock goes before it."""
        if self._mean_pace is None:
            self.pace = pace

    def _note_pace(self, latest: float) -> None:
        usual = self._mean_pace or 1.0
        slowest = min(max(PACES), HICCUP * usual)
        latest = min(max(latest, min(PACES)), slowest)
        self._mean_pace = latest if self._mean_pace is None else usual + SMOOTHING * (latest - usual)
        self.pace = self.told_pace
