"""The settings of the policy's network, and of its training."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from paretolab.rl.optimisers.schedules import rate_share
from paretolab.study.method import Learner
from paretolab.study.settings import Settings, idle_notes

Phase = Literal["cloning", "dagger", "ppo"]


class Architecture(Settings):
    width: int = Field(32, ge=4, le=1024)
    """Of each encoding of a node or a target."""
    heads: int = Field(2, ge=1)
    """Of each attention block."""
    hidden: int = Field(64, ge=4, le=4096)
    """The width of the blocks' MLPs."""
    view: int | None = Field(11, ge=2)
    """Nodes attended to: the current one, all its neighbours, then the nearest. Null for all."""
    history: int = Field(10, ge=0, le=200)
    """Earlier decisions that the policy sees."""
    pool: int = Field(5, ge=1)
    """Decisions that are averaged into one frame of the history."""
    reuse_frames: bool = True
    """Encode a frame once and remember its encoding, in place of encoding it at every decision."""
    eigenvectors: int = Field(0, ge=0, le=64)
    """Coordinates of each node from the roadmap's Laplacian. They serve a wide `view`."""
    tracking: bool = True
    """Beside the Gaussian processes, see the particle filter's view of the targets."""

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"'width', {self.width}, must be a multiple of 'heads', {self.heads}")
        return self

    @property
    def frames(self) -> int:
        return -(-self.history // self.pool)


class PpoSettings(Learner):
    network: Architecture = Architecture()
    """Saved `weights` bring their own."""
    greedy: bool = True
    """Be scored by the likeliest actions, in place of sampled ones."""

    steps: int = Field(800_000, ge=0, le=10**10)
    """Decisions of PPO."""
    cloning_steps: int = Field(24_000, ge=0, le=10**10)
    """Decisions from the expert set, cloned first. By default none with `weights`."""
    relabelling_steps: int = Field(24_000, ge=0, le=10**10)
    """Decisions of DAgger (dataset aggregation): the learner's own, which the planner corrects. By
    default none with `weights`."""
    cloning_learning_rate: PositiveFloat = 5e-3
    """The highest rate in cloning and DAgger."""
    cloning_passes: int = Field(2, ge=1, le=100)
    """Over a round's decisions in cloning and DAgger."""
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
    schedule: Literal["linear", "constant", "step"] = "linear"
    """`linear` warms up, holds and falls, and `step` decays. Each runs once for the teaching and
    once for PPO."""
    decay: float = Field(0.96, gt=0, le=1)
    """The `step` schedule multiplies the rate by this after every `decay_every` rounds."""
    decay_every: PositiveInt = 64
    """Rounds between two decays."""
    gradient_norm: PositiveFloat = 1.0
    """The gradient is clipped to this norm."""
    shortest_history: int | None = Field(None, ge=1)
    """Each round of training draws its history from this up to the network's, which tests use."""
    log_scores: bool = False
    """Log every score of the episodes that end in a round, as `episode_<score>`."""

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
    normalise_advantages: bool = True
    """To a mean of 0 and a standard deviation of 1 in each round."""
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

    @model_validator(mode="after")
    def _history_can_be_drawn(self) -> Self:
        if not self.weights and (self.shortest_history or 0) > self.network.history:
            raise ValueError(
                f"'shortest_history' is more than the network's 'history', {self.network.history}"
            )
        return self

    @property
    def round_steps(self) -> int:
        return self.environments * self.rollout_steps

    def rounds(self) -> list[Phase]:
        budgets: dict[Phase, int] = {
            "cloning": self.cloning_steps,
            "dagger": self.relabelling_steps,
            "ppo": self.steps,
        }
        return [phase for phase, n in budgets.items() for _ in range(0, n, self.round_steps)]

    def rate_share(self, update: int, per_round: int, rounds: int) -> float:
        """Of the highest learning rate, at an update that is counted from 0."""
        if self.schedule == "step":
            return self.decay ** (update // per_round // self.decay_every)
        return rate_share(self.schedule, update, rounds * per_round)

    def speed_share(self, progress: float) -> float:
        risen = min(progress / self.curriculum, 1) if self.curriculum else 1
        return self.curriculum_start + (1 - self.curriculum_start) * risen

    def idle_settings(self) -> list[str]:
        teaching = "cloning_learning_rate cloning_passes cloning_temperature"
        ppo = (
            "passes learning_rate clip entropy_weight regret_weight curriculum curriculum_start "
            "normalise_advantages"
        )
        shared = (
            "environments rollout_steps batch_size optimiser schedule gradient_norm reward "
            "unseen_weight discount gae_lambda value_lambda hindsight value_weight decay "
            "decay_every shortest_history log_scores"
        )
        taught = self.cloning_steps or self.relabelling_steps
        return idle_notes(
            self,
            (self.weights, "network", "beside 'weights', which bring their own"),
            (not (self.weights or self.network.history), "network.pool", "with 'history: 0'"),
            (not (taught or self.steps), f"{teaching} {ppo} {shared}", "when nothing is trained"),
            (not taught, teaching, "without 'cloning_steps' or 'relabelling_steps'"),
            (not self.steps, ppo, "without steps of PPO"),
            (
                not self.steps and self.value_lambda is not None,
                "gae_lambda",
                "without steps of PPO",
            ),
            (self.reward == "published", "unseen_weight", "with 'reward: published'"),
            (self.schedule != "step", "decay decay_every", "without 'schedule: step'"),
            (not self.curriculum, "curriculum_start", "with 'curriculum: 0'"),
            (self.curriculum_start == 1, "curriculum", "with 'curriculum_start: 1'"),
        )
