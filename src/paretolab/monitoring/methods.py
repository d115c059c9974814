"""The monitoring domain's methods and their settings."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from paretolab.monitoring.constants import PLANNED_VISITS
from paretolab.monitoring.learning.architecture import Architecture
from paretolab.study.method import Learner, Method

if TYPE_CHECKING:
    from pathlib import Path

    from paretolab.monitoring.watcher import Watcher
    from paretolab.study.context import Context

EXPERT, SCENARIOS = "expert", "scenarios"
CLONED_WEIGHTS = "weights-cloned.safetensors"

Phase = Literal["cloning", "relabelling", "ppo"]


class MonitoringMethod(Method):
    """The base of every method of a monitoring study, a user's own included."""

    def reads(self) -> tuple[str, ...]:
        """The datasets that training needs."""
        return ()

    def train(self, study: Any, context: Context) -> None:
        """A baseline has nothing to learn."""

    @abstractmethod
    def watcher(self, trained: Path) -> Watcher:
        """What training left in the folder `trained`."""

    def variants(self, trained: Path) -> dict[str, Watcher]:
        """Other watchers from the same run, by label. They are scored on the main case only."""
        return {}


class Random(MonitoringMethod):
    """Takes any edge."""

    def watcher(self, trained: Path) -> Watcher:
        from paretolab.monitoring.planning.baselines import RandomWalk

        return RandomWalk()


class Lawnmower(MonitoringMethod):
    """Sweeps the square in lanes, back and forth."""

    def watcher(self, trained: Path) -> Watcher:
        from paretolab.monitoring.planning.baselines import Sweep

        return Sweep()


class TspLoop(MonitoringMethod):
    """Tours the places where the targets were last seen."""

    def watcher(self, trained: Path) -> Watcher:
        from paretolab.monitoring.planning.baselines import TargetLoop

        return TargetLoop()


class Planner(MonitoringMethod):
    """Searches the order of the next visits. With its defaults it is the teacher of `ppo`."""

    depth: int = Field(PLANNED_VISITS, ge=2, le=6)
    """Visits that it looks ahead."""
    unseen_weight: float = Field(0.0, ge=0, le=100)
    """What each unit of time unseen adds to a visit's worth, which is otherwise at most 1."""

    def watcher(self, trained: Path) -> Watcher:
        from paretolab.monitoring.planning.planner import LookAhead

        return LookAhead(self.depth, self.unseen_weight)


BASELINES: dict[str, type[MonitoringMethod]] = {
    "random": Random,
    "lawnmower": Lawnmower,
    "tsp_loop": TspLoop,
    "planner": Planner,
}


class Ppo(MonitoringMethod, Learner):
    """The attention policy. Budgets count decisions, and are rounded up to whole rounds."""

    network: Architecture = Architecture()
    """Saved `weights` bring their own."""
    greedy: bool = True
    """Be scored by the likeliest actions, in place of sampled ones."""

    steps: int = Field(800_000, ge=0, le=10**10)
    """Decisions of PPO."""
    cloning_steps: int = Field(24_000, ge=0, le=10**10)
    """Decisions from the expert set, cloned first. By default none with `weights`."""
    relabelling_steps: int = Field(24_000, ge=0, le=10**10)
    """The learner's own decisions, which the planner corrects. By default none with `weights`."""
    cloning_learning_rate: PositiveFloat = 5e-3
    """The highest rate in cloning and relabelling."""
    cloning_passes: int = Field(2, ge=1, le=100)
    """Over a round's decisions in cloning and relabelling."""
    cloning_temperature: PositiveFloat = 0.01
    """An edge that the planner values this share below its best is e times less likely."""

    environments: int = Field(64, ge=1, le=1024)
    """Episodes that run side by side."""
    rollout_steps: int = Field(64, ge=1, le=4096)
    """Decisions of each episode in a round."""
    passes: int = Field(1, ge=1, le=100)
    """Over a round's decisions."""
    batch_size: PositiveInt = 256
    """Decisions in an update."""
    optimiser: Literal["muon", "adam"] = "muon"
    """For all three phases."""
    learning_rate: PositiveFloat = 7e-4
    """The highest rate in PPO."""
    schedule: Literal["linear", "constant"] = "linear"
    """`linear` warms up, holds and falls, once for the teaching and once for PPO."""
    gradient_norm: PositiveFloat = 1.0
    """The gradient is clipped to this norm."""

    reward: Literal["objective", "published"] = "objective"
    """Minus the uncertainty for each distance, or pay for each fall in a target's uncertainty."""
    unseen_weight: float = Field(0.008, ge=0, le=100)
    """The objective's charge for each unit of time since the most neglected target was seen."""
    discount: float = Field(0.98, ge=0, le=1)
    """For each sensing with the objective, and for each decision with the published reward."""
    gae_lambda: float = Field(0.9, ge=0, le=1)
    """GAE's lambda for the advantages."""
    value_lambda: float | None = Field(0.95, ge=0, le=1)
    """GAE's lambda for the value's targets. Null for `gae_lambda`."""
    hindsight: bool = True
    """Let the value, and never the policy, see the targets' true state in training."""
    clip: PositiveFloat = 0.2
    """PPO stops pushing an action once its probability has changed by this share."""
    value_weight: NonNegativeFloat = 0.25
    """The weight of the value's squared error in the loss."""
    entropy_weight: NonNegativeFloat = 0.0
    """PPO's bonus for the policy's entropy."""
    regret_weight: NonNegativeFloat = 2.5
    """PPO's charge for the share of the planner's best value that an action gives up."""
    curriculum: float = Field(0.05, ge=0, le=1)
    """The share of `steps` over which the targets speed up to the study's training speeds."""
    curriculum_start: float = Field(0.5, ge=0, le=1)
    """The share of their speed that they start with."""

    @model_validator(mode="before")
    @classmethod
    def _saved_weights_need_no_teaching(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("weights"):
            return {"cloning_steps": 0, "relabelling_steps": 0} | given
        return given

    @property
    def round_steps(self) -> int:
        return self.environments * self.rollout_steps

    def rounds(self) -> list[Phase]:
        budgets: dict[Phase, int] = {
            "cloning": self.cloning_steps,
            "relabelling": self.relabelling_steps,
            "ppo": self.steps,
        }
        return [phase for phase, n in budgets.items() for _ in range(0, n, self.round_steps)]

    def speed_share(self, progress: float) -> float:
        risen = min(progress / self.curriculum, 1) if self.curriculum else 1
        return self.curriculum_start + (1 - self.curriculum_start) * risen

    def reads(self) -> tuple[str, ...]:
        return (EXPERT,) if self.cloning_steps else ()

    def train(self, study: Any, context: Context) -> None:
        from paretolab.monitoring.learning.training import train

        train(self, study.problem, study.training, context)

    def watcher(self, trained: Path) -> Watcher:
        from paretolab.rl.weights import WEIGHTS_FILE

        return self._watcher(trained / WEIGHTS_FILE, self.greedy)

    def variants(self, trained: Path) -> dict[str, Watcher]:
        from paretolab.rl.weights import WEIGHTS_FILE

        other = "sampled" if self.greedy else "greedy"
        variants = {other: self._watcher(trained / WEIGHTS_FILE, not self.greedy)}
        if (trained / CLONED_WEIGHTS).exists():
            variants["cloned"] = self._watcher(trained / CLONED_WEIGHTS, self.greedy)
        return variants

    def _watcher(self, weights: Path, greedy: bool) -> Watcher:
        from paretolab.monitoring.learning.network import Network
        from paretolab.monitoring.learning.policy import NetworkWatcher
        from paretolab.rl.weights import choose_device

        # On a cluster the scoring job may get no GPU.
        device = choose_device("cpu" if self.device == "cpu" else "auto")
        return NetworkWatcher(Network.load(weights).to(device), greedy)


class Cloning(Ppo):
    """The same policy, taught by the planner alone."""

    steps: int = Field(0, ge=0, le=0)
    """Use `ppo` for more."""
