"""The offline domain's methods and their settings."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from paretolab.offline.problems import Share
from paretolab.study.method import Learner, Method

if TYPE_CHECKING:
    from pathlib import Path

    from paretolab.offline.policy import Policy
    from paretolab.study.context import Context


class OfflineMethod(Method):
    """The base of every method of an offline study, a user's own included."""

    datasets: ClassVar[tuple[Literal["train", "expert"], ...]] = ()
    """What training reads, through `paretolab.offline.datasets.load`."""

    def train(self, study: Any, context: Context) -> None:
        """A baseline has nothing to learn."""

    @abstractmethod
    def policy(self, trained: Path) -> Policy:
        """The policy that training left in the folder `trained`."""


class Uniform(OfflineMethod):
    """Picks among the allowed actions at random."""

    def policy(self, trained: Path) -> Policy:
        from paretolab.offline.policy import UniformPolicy

        return UniformPolicy()


class Steering(OfflineMethod):
    """The swimmer's steering rule, which knows the simulator's constants."""

    random_share: Share = 0.0
    """The share of decisions made at random."""

    def policy(self, trained: Path) -> Policy:
        from paretolab.offline.swimmer.steering import SteeringPolicy

        return SteeringPolicy(self.random_share)


class NetworkMethod(OfflineMethod, Learner):
    steps: int = Field(10_000, ge=0)
    """Gradient steps."""
    hidden: list[Annotated[int, Field(ge=2, le=8192)]] = Field([128, 128], max_length=16)
    """The widths of the hidden layers. Saved `weights` bring their own."""
    learning_rate: PositiveFloat = 1e-4
    """AdamW's learning rate."""
    anneal: bool = False
    """Let the learning rate fall to 0 over the second half of the steps."""
    weight_decay: NonNegativeFloat = 0.01
    """AdamW's weight decay."""
    actor_gradient_norm: PositiveFloat = 1.0
    """The actor's gradient is clipped to this norm."""
    greedy: bool = False
    """Export a policy that takes its likeliest action, instead of sampling."""
    log_every: PositiveInt = 100
    """Steps for each point on the curves, which is their mean."""

    def policy(self, trained: Path) -> Policy:
        from paretolab.offline.network_policy import NetworkPolicy
        from paretolab.rl.weights import WEIGHTS_FILE

        return NetworkPolicy.load(trained / WEIGHTS_FILE)


class Cloning(NetworkMethod):
    """Imitates the expert set's decisions."""

    datasets = ("expert",)

    batch_size: PositiveInt = 128
    """Decisions in each step."""

    def train(self, study: Any, context: Context) -> None:
        from paretolab.offline.cloning import train

        train(self, context)


class Sac(NetworkMethod):
    """Discrete soft actor-critic on the training set. The defaults are the published ones."""

    datasets = ("train",)

    steps: int = Field(50_000, ge=0)
    """Gradient steps."""
    batch_size: PositiveInt = 256
    """Transitions in each step."""
    discount: Share = 0.99
    """The discount in training. The study's `discount` is that of evaluation."""
    tau: float = Field(0.002, gt=0, le=1)
    """How far the target critics move towards the critics in each step."""
    temperature: NonNegativeFloat = 0.1
    """The weight of the policy's entropy."""
    critic_gradient_norm: PositiveFloat = 0.1
    """Each critic's gradient is clipped to this norm."""

    def train(self, study: Any, context: Context) -> None:
        from paretolab.offline.sac import train

        train(self, context)
