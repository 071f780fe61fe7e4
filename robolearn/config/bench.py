"""Settings of the benchmarks. Each suite is a file in conf/suite."""

from dataclasses import dataclass, field

from robolearn.config.schema import Plain, Settings, number
from robolearn.config.training import CommandSettings
from robolearn.runtime.errors import RobolearnError

PEERS = ("dqn", "ppo", "dqn_in_p")
DRIVERS = ("export", "eager", "V at zero", "risk at zero", "MPPI", "MPPI with ideal kinematics")


@dataclass(frozen=True)
class SuiteSettings(Settings):
    """`rows` maps a label to the overrides of `train`, and `drives` maps a label to those of `drive`, if any."""

    name: str = "custom"
    rows: Plain = field(default_factory=dict)
    drives: Plain = field(default_factory=dict)
    seeds: int = number(5, least=1, most=100)
    vary: dict[str, list[float]] = field(default_factory=dict)  # every row is trained with each value of each setting
    episodes: int = number(250, least=0, most=100_000)  # of each drive; with 0 there are only the closing evaluations
    feedback: str | None = None  # the drive of the corridor for which steering is searched, in the first row's models
    peers: dict[str, int] = field(default_factory=dict)  # seeds for each model-free learner, on the first row's task
    peer_steps: int = number(450_000, least=100)  # robot steps after which a peer is given up
    recorded: Plain = field(default_factory=dict)  # a robot to record and fit, for rows with model=RECORDED
    peer_rows: list[str] = field(default_factory=list)  # the rows beside which the peers run; by default the first
    peer_time: float | None = number(None, above=0)  # times our seconds, after which a peer is given up
    barn: bool = False  # whether the drives are in the cylinder worlds
    stress: bool = False  # whether each episode is a draw of the stress suite
    drivers: list[str] = field(default_factory=list)  # of `DRIVERS`; with none, the drives go through `drive`
    peer_episodes: int | None = number(None, least=1)  # for each driver but the first, on the first seed alone

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if unknown := [driver for driver in self.drivers if driver not in DRIVERS]:
            raise RobolearnError(f"{prefix}drivers may hold {', '.join(DRIVERS)}, not '{unknown[0]}'")
        if unknown := [peer for peer in self.peers if peer not in PEERS]:
            raise RobolearnError(f"{prefix}peers may hold {', '.join(PEERS)}, not '{unknown[0]}'")
        if self.feedback is not None and self.feedback not in self.drives:
            raise RobolearnError(f"{prefix}feedback must be one of the suite's drives, not '{self.feedback}'")
        if not self.episodes and (self.peers or self.drivers or self.feedback):
            raise RobolearnError(f"{prefix}episodes must be at least 1 in a suite with peers, drivers or feedback")

    @property
    def trainings(self) -> dict[str, list[str]]:
        """The overrides of each row or, if the suite varies settings, of each row with each value."""
        if not self.vary:
            return dict(self.rows)
        return {
            varied_label(row, key, value): [*overrides, f"{key}={value}"]
            for row, overrides in self.rows.items()
            for key, values in self.vary.items()
            for value in values
        }


def varied_label(row: str, key: str, value: float) -> str:
    return f"{row}-{key}-{value:g}"


@dataclass(frozen=True, kw_only=True)
class BenchSettings(CommandSettings):
    suite: SuiteSettings
    only: list[str] | None = None  # the labels of the rows to run
    drives: list[str] | None = None  # and of the drives
    cylinders: str | None = None
    maps: list[str] | None = None  # a drive that names MAP is repeated for each
    recordings: list[str] | None = None  # and one that names RECORDING
    trained: str | None = None  # another suite's folder, whose runs of the same label and seed are used again
    jobs: int = number(1, least=1, most=256)  # side by side, on one core each; timings are only meaningful with 1

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if unknown := [label for label in self.only or [] if label not in self.suite.trainings]:
            raise RobolearnError(f"only= may hold {', '.join(self.suite.trainings)}, not '{unknown[0]}'")
        if unknown := [label for label in self.drives or [] if label not in self.suite.drives]:
            raise RobolearnError(f"drives= may hold {', '.join(self.suite.drives)}, not '{unknown[0]}'")
        if self.suite.barn and not self.cylinders:
            raise RobolearnError(
                f"suite={self.suite.name} needs cylinders=PATH, a CSV file with the columns world,x,y,radius"
            )
