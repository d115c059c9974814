"""The learners' settings."""

from typing import ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from paretolab.rl.optimisers.schedules import Schedule
from paretolab.routing.model.architecture import Architecture, Critic, ValueCritic
from paretolab.routing.problems.problem import Prize, RoutingProblem, Size
from paretolab.study.method import Learner
from paretolab.study.settings import IdleRule, Share


class ModelSettings(Learner):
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
    gradient_norm: PositiveFloat | None = 1.0
    """Each network's gradient is clipped to this norm. Null for no clipping."""
    validations: int = Field(20, ge=1, le=10_000)
    """How often the model is scored greedily on validation instances. The best weights are kept."""
    validation_instances: int = Field(500, ge=1, le=10_000)
    """Of each training size, from the standard validation set."""

    def batch_mb(self, nodes: int) -> int:
        """About how much memory a step takes."""
        states = self.batch_size * self.rollouts * nodes
        return (states * nodes * 160 + self.batch_size * _encoding_bytes(self.model, nodes)) >> 20

    @property
    def forced_rollouts(self) -> int:
        return round(self.forced_starts * self.rollouts)

    def schedules(self) -> set[Schedule]:
        """Those of all its networks."""
        return {self.schedule}

    def idle_rules(self) -> list[IdleRule]:
        """When each of the settings has no effect."""
        always = {"steps", "model", *Learner.model_fields}
        of_training = " ".join(name for name in type(self).model_fields if name not in always)
        return [
            (self.weights, "model", "beside 'weights', which bring their own"),
            (not self.steps, of_training, "with 'steps: 0'"),
            ("cyclic" not in self.schedules(), "cycles", "without a cyclic schedule"),
            (self.schedules() == {"constant"}, "lowest_rate", "with a constant schedule"),
            (not self.forced_rollouts, "forced_starts", "when it rounds to none of the 'rollouts'"),
            (self.values_states and not self.weights, "model.tanh_clip", "on Q values"),
        ]

    def _needs_rollouts(self, what: str) -> None:
        if self.rollouts < 2:
            raise ValueError(
                f"{what} compares an instance's rollouts, so 'rollouts' must be over 1"
            )


def _encoding_bytes(shape: Architecture, nodes: int) -> int:
    return 4 * nodes * (shape.layers + 2) * (24 * shape.width + 6 * shape.heads * nodes)


class DiscountSettings(ModelSettings):
    discount: Share = 1.0
    """Of each later move's reward. Routes are always scored without it."""


class EntropySettings(ModelSettings):
    normalise_advantages: bool = True
    """Centre the advantages, and scale them to a standard deviation of 1. Without it, `pg` learns
    from the raw returns."""
    entropy_bonus: NonNegativeFloat | None = None
    """Its weight at the start. By default 0.1 for TSP and 0.35 for OP, which suits normalised
    advantages."""
    anneal_entropy: bool = True
    """Let that weight fall to 0 over the steps."""

    def entropy_weight(self, problem: RoutingProblem, progress: float) -> float:
        first = problem.entropy_bonus if self.entropy_bonus is None else self.entropy_bonus
        return first * (1 - progress) if self.anneal_entropy else first

    def idle_rules(self) -> list[IdleRule]:
        return [
            *super().idle_rules(),
            (self.entropy_bonus == 0, "anneal_entropy", "when 'entropy_bonus' is 0"),
        ]


class CriticSettings(ModelSettings):
    critic: Critic = Critic()
    """The critics' kind and shape. Twins share an encoder."""
    critic_learning_rate: PositiveFloat = 2e-3
    """The critic's highest learning rate."""
    critic_schedule: Schedule | None = None
    """By default the model's `schedule`."""

    @property
    def has_critic(self) -> bool:
        return True

    def schedules(self) -> set[Schedule]:
        return {self.schedule, (self.has_critic and self.critic_schedule) or self.schedule}

    def idle_rules(self) -> list[IdleRule]:
        pointer = self.has_critic and self.critic.kind == "pointer"
        return [
            *super().idle_rules(),
            (pointer, "critic.activation critic.invert_visited", "on a 'pointer' critic"),
        ]

    def batch_mb(self, nodes: int) -> int:
        encodings = self.rollouts * nodes if self.critic.kind == "reencode" else 1
        encoding = _encoding_bytes(self.critic, nodes)
        return super().batch_mb(nodes) + (self.batch_size * encodings * encoding >> 20)


class ReplaySettings(DiscountSettings):
    replay_instances: int = Field(64, ge=1, le=100_000)
    """Instances of each size whose episodes are kept for replay."""
    n_step: PositiveInt = 20
    """Steps of reward in a target before it bootstraps."""
    tau: float = Field(0.1, gt=0, le=1)
    """How far the target network moves towards the online one each time."""
    target_every: PositiveInt = 1
    """Steps between those moves. With `tau: 1` each is a copy."""
    shared_error_weight: Share = 0.1
    """The weight of the error that an instance's rollouts share, which ranks no move."""

    def batch_mb(self, nodes: int) -> int:
        kept = self.replay_instances * self.rollouts * nodes * (nodes + 40)
        return super().batch_mb(nodes) + (2 * len(self.sizes or [0]) * kept >> 20)

    def idle_rules(self) -> list[IdleRule]:
        return [
            *super().idle_rules(),
            (self.rollouts == 1, "shared_error_weight", "with 1 rollout"),
        ]


class ReinforceSettings(EntropySettings, CriticSettings):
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

    @property
    def has_critic(self) -> bool:
        return self.baseline == "critic"

    def idle_rules(self) -> list[IdleRule]:
        of_critic = "critic critic_learning_rate critic_schedule"
        return [
            *super().idle_rules(),
            (not self.has_critic, of_critic, "without 'baseline: critic'"),
        ]


class PolicyGradientSettings(EntropySettings, DiscountSettings):
    push_away: bool = False
    """For a bad move, raise log(1 - 0.99 p) instead of lowering log p."""


class A2cSettings(EntropySettings, CriticSettings, DiscountSettings):
    critic: ValueCritic = ValueCritic()
    """The critic's kind and shape."""
    gae_lambda: Share = 0.98
    """1 trusts the returns, and 0 the critic."""


class PpoSettings(A2cSettings):
    passes: int = Field(2, ge=1, le=100)
    """Updates from each batch. The clipping acts from the second on."""
    clip: PositiveFloat = 0.2
    """How far a move's probability may change before its gradient stops."""

    def idle_rules(self) -> list[IdleRule]:
        return [*super().idle_rules(), (self.passes == 1, "clip", "with 1 pass")]


class DqnSettings(ReplaySettings):
    values_states = True

    epsilon: tuple[Share, Share] = (1.0, 0.8)
    """The share of moves that explore, at the start and in the end."""
    exploration: Literal["softmax", "uniform"] = "softmax"
    """How an exploring move is drawn. Uniform moves are mostly so bad that they teach little."""
    exploration_temperature: PositiveFloat | None = None
    """Of that softmax over Q. By default 0.025 for TSP and 0.08 for OP."""

    def idle_rules(self) -> list[IdleRule]:
        return [
            *super().idle_rules(),
            (not any(self.epsilon), "exploration exploration_temperature", "when 'epsilon' is 0"),
            (self.exploration == "uniform", "exploration_temperature", "on uniform exploration"),
        ]


class SacSettings(ReplaySettings, CriticSettings):
    target_entropy_ratio: Share = 0.2
    """The entropy that the temperature aims at, as a share of ln(allowed moves)."""
    temperature: PositiveFloat = 0.05
    """At the start."""
    temperature_learning_rate: float = Field(1e-2, gt=0, le=1)
    """Of the temperature's logarithm."""
