"""The routing domain's methods and their settings."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from paretolab.rl.optimisers.schedules import Schedule
from paretolab.routing.model.architecture import Architecture, Critic, ValueCritic
from paretolab.routing.settings import Prize, Size
from paretolab.study.method import Learner, Method
from paretolab.study.settings import Share

if TYPE_CHECKING:
    from numpy.random import Generator

    from paretolab.routing.learning.trainer import Trainer
    from paretolab.routing.model.network import Model
    from paretolab.routing.problems.instances import Instances, Routes
    from paretolab.study.context import Context


class RoutingMethod(Method):
    kinds: ClassVar[tuple[str, ...]] = ("tsp", "op")
    """The problems that it solves."""


class Heuristic(RoutingMethod):
    """The base of every method that builds one route for each instance without the model."""

    def train(self, study: Any, context: Context) -> None:
        """A heuristic has nothing to learn."""

    @abstractmethod
    def routes(self, instances: Instances, rng: Generator) -> Routes: ...


class Random(Heuristic):
    """Moves to an allowed node at random."""

    def routes(self, instances: Instances, rng: Generator) -> Routes:
        from paretolab.routing.problems.heuristics import random_routes

        return random_routes(instances, rng)


class NearestNeighbour(Heuristic):
    """From node 0, always moves to the nearest allowed node."""

    def routes(self, instances: Instances, rng: Generator) -> Routes:
        from paretolab.routing.problems.heuristics import nearest_neighbour

        return nearest_neighbour(instances)


class FarthestInsertion(Heuristic):
    """Inserts the city farthest from the tour where it adds least."""

    kinds = ("tsp",)

    def routes(self, instances: Instances, rng: Generator) -> Routes:
        from paretolab.routing.problems.heuristics import farthest_insertion

        return farthest_insertion(instances)


class Tsiligirides(Heuristic):
    """Always moves to the allowed node with the most prize for its distance."""

    kinds = ("op",)

    def routes(self, instances: Instances, rng: Generator) -> Routes:
        from paretolab.routing.problems.heuristics import tsiligirides

        return tsiligirides(instances)


class ModelMethod(RoutingMethod, Learner):
    """The base of every method that trains the attention model."""

    values_states: ClassVar[bool] = False
    """Whether the model's scores are Q values."""

    steps: int = Field(2000, ge=0)
    """Batches of fresh instances."""
    batch_size: int = Field(16, ge=1, le=65_536)
    """Instances in a batch."""
    rollouts: int = Field(32, ge=1, le=4096)
    """Episodes played on each instance, which all use one encoding of it."""
    forced_starts: Share = 0.0
    """The share of them whose first moves are spread over all nodes, as in POMO."""
    sizes: list[Size] | None = Field(None, min_length=1, max_length=100)
    """Sizes to train on, a batch of each in turn. By default the problem's."""
    prizes: list[Prize] | None = Field(None, min_length=1, max_length=100)
    """OP's kinds of prize to train on, each with every size in turn. By default the problem's."""
    model: Architecture = Architecture()
    """The network's shape. Saved `weights` bring their own."""
    optimiser: Literal["muon", "adam"] = "muon"
    """Muon learns about twice as much from a batch."""
    learning_rate: PositiveFloat = 2e-3
    """The model's highest learning rate."""
    schedule: Schedule = "linear"
    """`linear` holds the rate for 30% of the steps, then lowers it. `cyclic` is triangular2."""
    lowest_rate: float = Field(0.01, gt=0, le=1)
    """Where a schedule ends, as a share of the highest rate."""
    cycles: PositiveInt = 3
    """Of a cyclic schedule."""
    gradient_norm: PositiveFloat = 1.0
    """Each network's gradient is clipped to this norm."""
    validations: int = Field(20, ge=1, le=10_000)
    """How often the model is scored greedily on validation instances. The best weights are kept."""
    validation_instances: int = Field(500, ge=1, le=10_000)
    """Of each training size, from the standard validation set."""

    def batch_mb(self, nodes: int) -> int:
        """About how much memory a step takes."""
        states = self.batch_size * self.rollouts * nodes
        return (states * nodes * 160 + self.batch_size * _encoding_bytes(self.model, nodes)) >> 20

    @abstractmethod
    def trainer(self, model: Model) -> Trainer: ...

    def train(self, study: Any, context: Context) -> None:
        from paretolab.routing.learning.training import train

        train(self, study.problem, context)

    def _needs_rollouts(self, what: str) -> None:
        if self.rollouts < 2:
            raise ValueError(
                f"{what} compares an instance's rollouts, so 'rollouts' must be over 1"
            )


def _encoding_bytes(shape: Architecture, nodes: int) -> int:
    return 4 * nodes * (shape.layers + 2) * (24 * shape.width + 6 * shape.heads * nodes)


class _WithEntropy(ModelMethod):
    entropy_bonus: NonNegativeFloat | None = None
    """Its weight at the start, against advantages of deviation 1. It falls to 0. By default 0.1
    for TSP and 0.35 for OP."""

    def entropy_weight(self, kind: str, progress: float) -> float:
        first = {"tsp": 0.1, "op": 0.35}[kind] if self.entropy_bonus is None else self.entropy_bonus
        return first * (1 - progress)


class _WithCritic(ModelMethod):
    critic: Critic = Critic()
    """The critics' kind and shape. Twins share an encoder."""
    critic_learning_rate: PositiveFloat = 2e-3
    """The critic's highest learning rate."""
    critic_schedule: Schedule | None = None
    """By default the model's `schedule`."""

    def batch_mb(self, nodes: int) -> int:
        encodings = self.rollouts * nodes if self.critic.kind == "reencode" else 1
        encoding = _encoding_bytes(self.critic, nodes)
        return super().batch_mb(nodes) + (self.batch_size * encodings * encoding >> 20)


class _OffPolicy(ModelMethod):
    replay_instances: int = Field(64, ge=1, le=100_000)
    """Instances of each size whose episodes are kept for replay."""
    n_step: PositiveInt = 20
    """Steps of reward in a target before it bootstraps."""
    tau: float = Field(0.1, gt=0, le=1)
    """How far the target network moves towards the online one at each step."""
    shared_error_weight: Share = 0.1
    """The weight of the error that an instance's rollouts share, which ranks no move."""

    def batch_mb(self, nodes: int) -> int:
        kept = self.replay_instances * self.rollouts * nodes * (nodes + 40)
        return super().batch_mb(nodes) + (2 * len(self.sizes or [0]) * kept >> 20)


class Reinforce(_WithEntropy, _WithCritic):
    """Makes a whole route likelier by how far it beats a baseline."""

    baseline: Literal["shared", "rollout", "critic", "exponential", "none"] = "shared"
    """The instance's other rollouts (POMO), the best model's greedy route, a critic, the running
    mean, or nothing."""
    critic: ValueCritic = ValueCritic()
    """The kind and shape of the critic, which only `baseline: critic` has."""

    @model_validator(mode="after")
    def _sharing_needs_rollouts(self) -> Self:
        if self.baseline == "shared":
            self._needs_rollouts("the shared baseline")
        return self

    def trainer(self, model: Model) -> Trainer:
        from paretolab.routing.learning.reinforce import ReinforceTrainer

        return ReinforceTrainer(self, model)


class PolicyGradient(_WithEntropy):
    """Makes each move likelier by the return that followed it."""

    push_away: bool = False
    """For a bad move, raise log(1 - 0.99 p) instead of lowering log p."""

    def trainer(self, model: Model) -> Trainer:
        from paretolab.routing.learning.policy_gradient import PolicyGradientTrainer

        return PolicyGradientTrainer(self, model)


class A2c(_WithEntropy, _WithCritic):
    """Advantage actor-critic."""

    critic: ValueCritic = ValueCritic()
    """The critic's kind and shape."""
    gae_lambda: Share = 0.98
    """1 trusts the returns, and 0 the critic."""

    def trainer(self, model: Model) -> Trainer:
        from paretolab.routing.learning.actor_critic import A2cTrainer

        return A2cTrainer(self, model)


class Ppo(A2c):
    """Proximal policy optimisation."""

    passes: int = Field(2, ge=2, le=100)
    """Updates from each batch. The clipping acts from the second on."""
    clip: PositiveFloat = 0.2
    """How far a move's probability may change before its gradient stops."""

    def trainer(self, model: Model) -> Trainer:
        from paretolab.routing.learning.actor_critic import PpoTrainer

        return PpoTrainer(self, model)


class Dqn(_OffPolicy):
    """Double Q-learning with n-step targets."""

    values_states = True

    epsilon: tuple[Share, Share] = (1.0, 0.8)
    """The share of moves that explore, at the start and in the end."""
    exploration: Literal["softmax", "uniform"] = "softmax"
    """How an exploring move is drawn. Uniform moves are mostly so bad that they teach little."""
    exploration_temperature: PositiveFloat | None = None
    """Of that softmax over Q. By default 0.025 for TSP and 0.08 for OP."""

    def trainer(self, model: Model) -> Trainer:
        from paretolab.routing.learning.dqn import DqnTrainer

        return DqnTrainer(self, model)


class Sac(_OffPolicy, _WithCritic):
    """Discrete soft actor-critic with twin Q."""

    target_entropy_ratio: Share = 0.2
    """The entropy that the temperature aims at, as a share of ln(allowed moves)."""
    temperature: PositiveFloat = 0.05
    """At the start."""
    temperature_learning_rate: float = Field(1e-2, gt=0, le=1)
    """Of the temperature's logarithm."""

    def trainer(self, model: Model) -> Trainer:
        from paretolab.routing.learning.sac import SacTrainer

        return SacTrainer(self, model)


class StraightThrough(ModelMethod):
    """Descends the tour's length itself, as if each hard choice were its softmax."""

    kinds = ("tsp",)

    def trainer(self, model: Model) -> Trainer:
        from paretolab.routing.learning.straight_through import StraightThroughTrainer

        return StraightThroughTrainer(self, model)
