"""When a bag's messages arrived, and the clock on which they are replayed."""

from array import array

import numpy as np

from ..arrays import Array
from ..ros.relay import SKEW_OVER
from .findings import Finding, duration, regularity

RARELY = 0.99  # the quantile of the ages that is reported beside their median
SAME_PACE = 0.01


class Arrivals:
    """For each message of a topic, the recorder's time and its own stamp."""

    def __init__(self) -> None:
        self._received = array("d")
        self._stamps = array("d")

    def __len__(self) -> int:
        return len(self._stamps)

    def add(self, received: float, stamp: float) -> None:
        self._received.append(received)
        self._stamps.append(stamp)

    @property
    def received(self) -> Array:
        return np.array(self._received)

    @property
    def stamps(self) -> Array:
        return np.array(self._stamps)

    def are_within(self, seconds: float) -> bool:
        """Whether most stamps are that close to the recorder's clock."""
        return len(self) > 0 and bool(np.median(np.abs(self.received - self.stamps)) <= seconds)


class ReplayClock:
    """The node's clock. That is the recorder's, unless no sensor agrees with it.

    Then the bag was recorded on another computer or beside a simulator, and the clock is that of the `leading` stamps.
    """

    def __init__(self, leading: Arrivals, others: Arrivals, max_age: float) -> None:
        self._leading = leading
        self._received = np.maximum.accumulate(leading.received)
        self._is_recorders = leading.are_within(max_age) or others.are_within(max_age) or not np.ptp(leading.stamps)
        delays = np.pad(leading.received - leading.stamps, SKEW_OVER // 2, mode="edge")
        self._offsets = np.median(np.lib.stride_tricks.sliding_window_view(delays, SKEW_OVER), 1)

    def at(self, received: Array | float) -> Array:
        """The time at which messages would have reached the node."""
        offset = 0.0 if self._is_recorders else np.interp(received, self._received, self._offsets)
        return np.asarray(received - offset)

    def finding(self) -> Finding:
        if self._is_recorders:
            return Finding("Clock", "the recorder's")
        offset = float(np.median(self._offsets))
        pace = np.ptp(self._leading.stamps) / max(np.ptp(self._received), 1e-9)
        text = f"the robot's, which is {duration(offset)} {'behind' if offset > 0 else 'ahead of'} the recorder's"
        if abs(pace - 1) > SAME_PACE:
            text += f" and runs at {pace:.2f} times its pace"
        return Finding(
            "Clock", f"{text}. The node must be on that clock too: run it on the robot, or with use_sim_time"
        )

    def describe(self, arrivals: Arrivals) -> str:
        """How often a topic's messages came on this clock, and how old they were."""
        arrived = self.at(arrivals.received)
        usual, rare = np.quantile(arrived - arrivals.stamps, [0.5, RARELY])
        return f"{regularity(np.diff(arrived))}; stamps {_age(usual)} on arrival, one in 100 {_age(rare)}"


def _age(seconds: float) -> str:
    return f"{duration(seconds)} {'old' if seconds > -5e-4 else 'in the future'}"
