"""Settings of a training run. The defaults are in conf/train.yaml and its groups."""

import dataclasses
from dataclasses import dataclass

from robolearn.config.robot import RobotSettings
from robolearn.config.schema import Plain, Settings, build, choice, number
from robolearn.config.task import TaskSettings, task_settings


@dataclass(frozen=True)
class CommandSettings(Settings):
    """What every command takes."""

    seed: int = number(0, least=0, most=2**32)
    out: str | None = None


@dataclass(frozen=True)
class MethodSettings(Settings):
    name: str = choice("refined", "refined", "paper")
    opponent: str = choice("rule", "rule", "learned")  # the default of task.opponent
    steps: int | None = number(least=200, most=1_000_000)  # exploration budget; null: task.paper_runs whole runs
    opponent_steps: int = number(least=200, most=1_000_000)  # the budget when an opponent has to be learned
    lookahead_time: float | None = number(above=0, most=2)  # replaces task.lookahead_time
    backward: bool | None = True  # whether to explore backward from the target; null: if task.enclosed
    escape: bool = True
    rounds: int = number(least=0, most=2000)
    runs: int = number(least=16, most=100_000)  # imagined runs a round
    decisions: int = number(least=2, most=1000)  # decisions of each run in a round
    epochs: int = number(least=1, most=10_000)  # epochs of V a round
    trace_decay: float = number(least=0, most=1)
    random_actions: float = number(least=0, most=1)

    @property
    def follows_paper(self) -> bool:
        """Whether this is the paper's recipe. With any rounds of refinement, it is not."""
        return self.name == "paper" and not self.rounds


@dataclass(frozen=True)
class ValueSettings(Settings):
    name: str = choice("mlp", "mlp", "rbf_ce")
    width: int | None = number(least=1, most=1024)  # units in a hidden layer, or radial basis functions
    depth: int = number(2, least=1, most=8)
    epochs: int = number(least=1, most=100_000)  # of the first fit; for rbf_ce, cross-entropy iterations


@dataclass(frozen=True)
class OptimizerSettings(Settings):
    name: str = choice("rprop", "rprop", "adam")
    step: float = number(0.01, above=0, most=10)  # Rprop's first step, or Adam's learning rate
    largest_step: float = number(0.1, above=0, most=50)  # Rprop only


@dataclass(frozen=True, kw_only=True)
class TrainSettings(CommandSettings):
    robot: RobotSettings
    task: TaskSettings
    method: MethodSettings
    value: ValueSettings
    optimizer: OptimizerSettings
    model: str | None = None
    force: bool = False  # whether to use a model that `fit` advised against
    device: str = "cpu"

    @property
    def learned_task(self) -> TaskSettings:
        """The task as this method learns it. Without refinement, values may fade at another rate."""
        if self.method.rounds or self.task.paper_horizon is None:
            return self.task
        return dataclasses.replace(self.task, horizon=self.task.paper_horizon)


def train_settings(values: Plain) -> TrainSettings:
    """Checked settings from the nested mapping that Hydra composes and a run stores."""
    return build(TrainSettings, {**values, "task": task_settings(values["task"])})
