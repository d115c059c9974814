"""The circuit domain's methods and their settings."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from paretolab.circuit.settings.search_parts import (
    TOTAL_WEIGHT,
    Actions,
    Admission,
    ModelBased,
    Pretrained,
    Restart,
    Schedule,
    StartTree,
    TaskSettings,
)
from paretolab.study.method import Learner, Method
from paretolab.study.settings import Share

if TYPE_CHECKING:
    from paretolab.circuit.search.archive import Archive
    from paretolab.study.context import Context

MAX_TASKS = 16


class TreeMethod(Method):
    """The base of every method of a circuit study, a user's own included."""

    area_weight: float = Field(2.5, ge=0, le=TOTAL_WEIGHT)
    """The weight of area in the cost. That of delay is 5 minus this."""

    @abstractmethod
    def search(self, archive: Archive, context: Context) -> None:
        """Evaluate trees through `archive`. The best of them go on to the Pareto test."""

    def train(self, study: Any, context: Context) -> None:
        from paretolab.circuit.library.bench import Bench
        from paretolab.circuit.search.archive import Archive
        from paretolab.circuit.search.figures import draw_tree

        bench = Bench.open(study.problem, context.datasets["library"])
        archive = Archive.open(bench, study.evaluator, context)
        self.search(archive, context)
        draw_tree(archive.write(context.folder, self.area_weight), context.folder / "tree.png")


class _Classic(TreeMethod):
    tree: ClassVar[str]

    def search(self, archive: Archive, context: Context) -> None:
        from paretolab.circuit.arithmetic.tree import CLASSIC_TREES

        archive.measure(CLASSIC_TREES[self.tree](archive.bench.heap.heights))


class Wallace(_Classic):
    """As many adders in each stage as fit."""

    tree = "wallace"


class Dadda(_Classic):
    """The fewest adders."""

    tree = "dadda"


class Tdm(_Classic):
    """The fewest adders, each on the bits that arrive first."""

    tree = "tdm"


class Walk(TreeMethod):
    """The base of the methods that edit a tree step by step."""

    steps: int = Field(10_000, ge=0)
    """Edits by each task."""
    evaluations: PositiveInt | None = None
    """Stop once this many distinct trees have been really evaluated."""
    episode_steps: PositiveInt = 25
    """Steps between restarts, and between points on the curves."""
    start: StartTree = "wallace"
    """The first tree. `best` evaluates all three classic ones and takes the cheapest."""
    actions: Actions = "edit"
    """An `edit` of a column; an edit at a chosen `stage`; or a `column`, whose edits are all
    evaluated and whose best is taken."""
    stage_limit: int | None = Field(None, ge=1, le=128)
    """The most stages that a tree may have. Default: one more than Wallace's."""
    tasks: tuple[TaskSettings, ...] = ()
    """Several walks at once, each with its own weights and delay target: a list, or how many."""
    test_every: PositiveInt | None = None
    """Episodes between Pareto tests during training. Their evaluations are outside the budget."""
    test_designs: int = Field(4, ge=1, le=100)
    """Trees in each such test."""
    test_targets: int = Field(8, ge=1, le=1000)
    """Delay targets in each such test."""

    @field_validator("tasks", mode="before")
    @classmethod
    def _by_number(cls, tasks: Any) -> Any:
        count = tasks if type(tasks) is int else len(tasks) if isinstance(tasks, list) else 0
        if count and not 2 <= count <= MAX_TASKS:
            raise ValueError(f"give 2 to {MAX_TASKS} tasks, or leave the setting out")
        return [{}] * tasks if type(tasks) is int else tasks

    @model_validator(mode="after")
    def _consistent_walk(self) -> Self:
        if self.start == "tdm" and self.actions == "stage":
            raise ValueError(
                "the 'tdm' tree ignores stages. Choose another start, or other actions"
            )
        self._only_if(self.test_every is not None, "test_every", "test_designs", "test_targets")
        if any(task.step_ns for task in self.tasks) and not self._steps_tasks():
            raise ValueError("step_ns applies only with the 'sparsest' and 'meta' schedulers")
        return self

    def _steps_tasks(self) -> bool:
        return False

    def _only_if(self, holds: bool, condition: str, *names: str) -> None:
        """Refuse settings that have been changed but would have no effect."""
        for name in () if holds else names:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} applies only with {condition}")

    def search(self, archive: Archive, context: Context) -> None:
        from paretolab.circuit.search.assembly import assemble

        assemble(self, archive, context).run()


class Annealing(Walk):
    """Simulated annealing: a random edit is undone with a chance that rises with its cost."""

    temperature: tuple[PositiveFloat, PositiveFloat] = (3.0, 1.0)
    """First and last, in units of cost. It falls geometrically as the budget is spent."""


class Restarting(Walk):
    """The base of the methods that begin each episode at a tree from a pool."""

    pool: PositiveInt = 20
    """How many trees are kept to restart from. The oldest leaves first."""
    admit: Admission = "best"
    """A new `best` tree; a `tie` too; or also a `diverse` one, which is better than the oldest
    and lies farther from its nearest member than the oldest does."""
    restart: Restart = "random"
    """How an episode's first tree is chosen. `start` is always the search's first tree."""
    restart_warm_up: NonNegativeInt = 0
    """Steps during which restarts are from a random member."""
    restart_temperature: PositiveFloat = 1.0
    """Of the softmax restarts, in units of cost."""
    restart_power: NonNegativeFloat = 2.0
    """`score` picks in proportion to this power of (cost score + 1 / sqrt(visits))."""

    @model_validator(mode="after")
    def _consistent_restarts(self) -> Self:
        restart = self.restart
        self._only_if(restart != "start", "restarts from the pool", "pool", "admit")
        self._only_if(restart not in ("start", "random"), "a guided restart", "restart_warm_up")
        self._only_if("softmax" in restart, "a softmax restart", "restart_temperature")
        self._only_if(restart == "score", "restart: score", "restart_power")
        return self


class RandomSearch(Restarting):
    """Episodes of random edits."""

    restart: Literal["start", "random", "score"] = "start"
    """From the search's first tree, or from the pool as `dqn` does."""


class QLearning(Restarting, Learner):
    """The base of the agents. With 0 `steps`, saved `weights` play one greedy episode."""

    target: Literal["plain", "double"] = "plain"
    """With `double`, the online network picks the next action and the target network values it."""
    acting: Literal["epsilon-greedy", "softmax", "greedy"] = "epsilon-greedy"
    """How an action is chosen from its values."""
    epsilon: tuple[Share, Share] = (0.9, 0.1)
    """The chance of a random edit, at first and in the end."""
    epsilon_steps: PositiveFloat = 500
    """The time constant of epsilon's decay."""
    temperature: PositiveFloat = 1.0
    """Of softmax acting, in units of cost."""
    encoder: Literal["residual", "resnet18", "sequence"] = "residual"
    """A small residual network along the columns; ResNet-18 with stride 1; or a transformer."""
    width: int = Field(32, ge=1, le=2048)
    """The encoder's channels. ResNet-18 doubles them three times, and is published with 64."""
    blocks: int = Field(2, ge=0, le=64)
    """The residual blocks, or the transformer's layers."""
    head: Literal["flat", "factored", "two-objective"] = "flat"
    """A value for each action; Q(column) + Q(edit); or separate values of area and delay."""
    bootstrap: Literal["weighted", "own"] = "weighted"
    """Two objectives take their next values at the weighted maximum, or each at its own."""
    bonus: Literal["none", "rnd", "noveld"] = "none"
    """Added to the reward: novelty(next), or novelty(next) - `noveld_share` * novelty(now)."""
    bonus_weight: NonNegativeFloat = 1.0
    """The bonus is multiplied by this, and divided by the running deviation of the reward."""
    bonus_learning_rate: PositiveFloat = 3e-4
    """Adam's learning rate for the novelty predictor."""
    bonus_update_every: PositiveInt = 10
    """Steps between the predictor's updates."""
    bonus_reset_every: PositiveInt | None = None
    """Steps between resets of the predictor."""
    noveld_share: NonNegativeFloat = 0.1
    """See `bonus`."""
    reset_every: PositiveInt | None = None
    """Steps between resets of the layers after the encoder."""
    gain_weight: NonNegativeFloat = 0.0
    """Add this multiple of the gain over Wallace's cost to each reward."""
    discount: float = Field(0.8, ge=0, lt=1)
    """Episodes are cut, never finished, so every step bootstraps."""
    batch_size: PositiveInt = 64
    """Transitions in each update. Updates start once the replay holds as many."""
    replay: PositiveInt = 10_000
    """Transitions kept in each replay."""
    update_every: PositiveInt = 1
    """Steps between updates. Each task makes one."""
    optimiser: Literal["adam", "rmsprop"] = "adam"
    """The published single-task agents use RMSprop with a learning rate of 0.01."""
    learning_rate: PositiveFloat = 1e-4
    """The optimiser's."""
    gradient_clamp: PositiveFloat = 1.0
    """Each gradient entry is clamped to this."""
    target_every: PositiveInt = 10
    """Steps between copies to the target network."""

    @model_validator(mode="after")
    def _consistent_agent(self) -> Self:
        if self.head == "factored" and self.actions == "column":
            raise ValueError("actions of a column alone have no edit for a factored head to value")
        if self.restart == "novel" and self.bonus == "none":
            raise ValueError("restart: novel needs a measure of novelty. Set bonus: rnd or noveld")
        if self.batch_size > self.replay:
            raise ValueError("batch_size is more than the replay holds, so nothing would be learnt")
        greedy = self.acting == "epsilon-greedy"
        self._only_if(greedy, "acting: epsilon-greedy", "epsilon", "epsilon_steps")
        self._only_if(self.acting == "softmax", "acting: softmax", "temperature")
        self._only_if(self.encoder != "resnet18", "the other encoders", "blocks")
        self._only_if(self.head == "two-objective", "head: two-objective", "bootstrap")
        self._only_if(self.bonus == "noveld", "bonus: noveld", "noveld_share")
        of_bonus = (name for name in type(self).model_fields if name.startswith("bonus_"))
        self._only_if(self.bonus != "none", "a bonus", *of_bonus)
        return self


class Dqn(QLearning):
    """Deep Q-learning for one task."""

    surrogate: Annotated[ModelBased | Pretrained, Field(discriminator="kind")] | None = None
    """`model-based`, `pretrained`, or a mapping with one of these as its `kind`."""

    @field_validator("surrogate", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _consistent_surrogate(self) -> Self:
        self._only_if(False, "algorithm: multitask", "tasks")
        surrogate = self.surrogate
        if surrogate and not self.steps:
            raise ValueError("a surrogate has no use in a search of 0 steps")
        if isinstance(surrogate, ModelBased) and surrogate.warm_up >= self.steps:
            raise ValueError("surrogate.warm_up takes all the steps. Lower it, or raise steps")
        samples = surrogate.samples if isinstance(surrogate, Pretrained) else 0
        if self.evaluations and samples >= self.evaluations:
            raise ValueError(
                f"the {samples} surrogate.samples take all the evaluations. Sample fewer"
            )
        return self


class MultiTask(QLearning):
    """Deep Q-learning for several tasks, which share an encoder and feed one archive."""

    tasks: tuple[TaskSettings, ...] = Field((TaskSettings(),) * 4, min_length=2)
    """A list from the slowest to the fastest, or how many."""
    shared_replay: bool = True
    """Otherwise each task's update draws on its own transitions."""
    loss: Literal["acting", "every"] = "acting"
    """A transition trains the head of the task that made it, or every head, reweighted."""
    conditioned: bool = False
    """One two-objective head that is told the weights and the target, instead of one each."""
    scheduler: Schedule = "fixed"
    """How the tasks move within their bands."""
    schedule_from: PositiveInt = 50
    """Episodes before the first move."""
    schedule_every: PositiveInt = 8
    """Episodes between moves."""
    meta_learning_rate: PositiveFloat = 1e-2
    """Adam's learning rate for the `meta` and `meta-factored` schedulers."""

    @model_validator(mode="before")
    @classmethod
    def _conditioned_head(cls, values: Any) -> Any:
        conditioned = isinstance(values, dict) and values.get("conditioned") is True
        return {"head": "two-objective", **values} if conditioned else values

    @model_validator(mode="after")
    def _consistent_tasks(self) -> Self:
        if self.conditioned and self.head != "two-objective":
            raise ValueError("the conditioned form needs head: two-objective")
        moving = self.scheduler != "fixed"
        self._only_if(moving, "a scheduler that moves", "schedule_from", "schedule_every")
        if moving and 0 < self.steps <= self.schedule_from * self.episode_steps:
            raise ValueError(
                "the search ends before episode schedule_from, so no task would ever move. "
                "Lower schedule_from, or raise steps"
            )
        learning = self.scheduler in ("meta", "meta-factored")
        self._only_if(learning, "a scheduler that learns", "meta_learning_rate")
        return self

    def _steps_tasks(self) -> bool:
        return self.scheduler not in ("fixed", "random")
