"""Settings of the RBF-CE experiments. The paper's values are in conf/experiment."""

from dataclasses import dataclass, field

from robolearn.config.schema import Settings, choice, number
from robolearn.config.training import CommandSettings
from robolearn.runtime.errors import RobolearnError

METHODS = ("em", "cross_entropy_plain", "random_search", "gradient", "gradient_through", "polished")
"""What an experiment may run beside `uniform` and `cross_entropy`."""


@dataclass(frozen=True)
class ExperimentSettings(Settings):
    name: str = choice("small", "small", "large", "basis_count")
    size: int = number(least=10, most=2000)  # cells along a side
    steps: int = number(least=100, most=5_000_000)
    functions: list[int] = number(least=1, most=100)
    score: str = choice("bellman", "bellman", "monte_carlo")  # equation 11 or 13
    spacing: int = number(1, least=1, most=100)  # of the representative states, in cells
    candidates: int | None = number(None, least=2, most=10_000)
    candidates_per_function: int = number(20, least=2, most=1000)  # where `candidates` is null
    elite: float = number(above=0, most=0.99)
    iterations: int = number(least=1, most=10_000)
    plain_iterations: int | None = number(None, least=1, most=10_000)  # where the paper's search gets fewer
    centre_spread: float = number(0.2, above=0, most=10)  # of tuned cross-entropy's first candidates
    spread_smoothing: float = number(0.7, above=0, most=1)  # the elite's weight in tuned cross-entropy's next spreads
    polish: int = number(300, least=1, most=100_000)  # evaluations of L-BFGS from each start
    polish_starts: int = number(3, least=1, most=10)
    methods: list[str] = field(default_factory=list)

    def check(self, prefix: str = "") -> None:
        super().check(prefix)
        if unknown := [name for name in self.methods if name not in (*METHODS, "uniform", "cross_entropy")]:
            raise RobolearnError(f"{prefix}methods may hold {', '.join(METHODS)}, not '{unknown[0]}'")
        if not self.functions:
            raise RobolearnError(f"{prefix}functions must list at least one number")
        if self.spacing > self.size // 2:
            raise RobolearnError(f"{prefix}spacing must be at most half of {prefix}size")


@dataclass(frozen=True, kw_only=True)
class BaselineSettings(CommandSettings):
    experiment: ExperimentSettings
    repeats: int = number(1, least=1, most=1000)
