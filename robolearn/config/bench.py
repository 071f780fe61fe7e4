"""Settings of the benchmarks. Each suite is a file in conf/suite."""

from dataclasses import dataclass, field
from typing import Any

from robolearn.config.schema import Settings, number
from robolearn.config.training import CommandSettings
from robolearn.errors import RobolearnError

PEERS = ("dqn", "ppo", "dqn_in_p")


@dataclass(frozen=True)
class SuiteSettings(Settings):
    """`rows` maps a label to the overrides of `train`, and `drives` maps a label to those of `drive`, if any."""

    name: str = "custom"
    rows: dict[str, Any] = field(default_factory=dict)
    drives: dict[str, Any] = field(default_factory=dict)
    seeds: int = number(5, least=1, most=100)
    episodes: int = number(250, least=1, most=100_000)
    peers: dict[str, int] = field(default_factory=dict)  # seeds for each model-free learner, on the first row's task
    peer_steps: int = number(450_000, least=100)  # robot steps after which a peer is given up
    recorded: dict[str, Any] = field(default_factory=dict)  # a robot to record and fit, for rows with model=RECORDED
    mppi: bool = False  # whether pytorch_mppi drives the cylinder worlds too

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if unknown := [peer for peer in self.peers if peer not in PEERS]:
            raise RobolearnError(f"{prefix}peers may hold {', '.join(PEERS)}, not '{unknown[0]}'")


@dataclass(frozen=True, kw_only=True)
class BenchSettings(CommandSettings):
    suite: SuiteSettings
    only: list[str] | None = None  # the labels of the rows to run
    cylinders: str | None = None
    maps: list[str] | None = None
    jobs: int = number(1, least=1, most=256)  # side by side, on one core each; timings are only meaningful with 1

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if unknown := [label for label in self.only or [] if label not in self.suite.rows]:
            raise RobolearnError(f"only= may hold {', '.join(self.suite.rows)}, not '{unknown[0]}'")
        if self.suite.name == "barn" and not self.cylinders:
            raise RobolearnError("suite=barn needs cylinders=PATH, a CSV file with the columns world,x,y,radius")
