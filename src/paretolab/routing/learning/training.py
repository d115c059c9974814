"""The training loop: fresh instances, validation, curves and checkpoints."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import torch

from paretolab.errors import InputError
from paretolab.rl.finite import require_finite
from paretolab.rl.weights import WEIGHTS_FILE, choose_device, seed_weights
from paretolab.routing.learning.settings import ModelSettings
from paretolab.routing.learning.trainer import Trainer
from paretolab.routing.model.decoding import decode
from paretolab.routing.model.network import Model, load_model, save_model
from paretolab.routing.problems.environment import make_environment
from paretolab.routing.problems.instances import Instances
from paretolab.routing.problems.problem import RoutingProblem
from paretolab.study.context import Context
from paretolab.study.domain import VALIDATION


@dataclass
class _Progress:
    step: int = 0
    best_return: float = -math.inf
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    window: list[dict[str, float]] = field(default_factory=list)
    """Each step's metrics since the last point on the curves."""


def train(
    method: ModelSettings,
    make_trainer: Callable[[Model], Trainer],
    problem: RoutingProblem,
    context: Context,
) -> None:
    model = _first_model(method, problem, context).to(choose_device(method.device))
    trainer, sign = make_trainer(model), problem.objective.sign
    turns = list(product(method.prizes or [problem.prize], method.sizes or [problem.size]))
    variants = {(prize, size): problem.varied(size, prize) for prize, size in turns}
    validation = [
        each.standard(method.validation_instances, VALIDATION) for each in variants.values()
    ]
    progress = _Progress()

    def validate() -> None:
        objective = _greedy_objective(model, validation)
        names = progress.window[0] if progress.window else ()
        means = {name: float(np.mean([row[name] for row in progress.window])) for name in names}
        # An untrained model's score would squeeze the curve into a line.
        if progress.step or method.weights:
            context.recorder.log(progress.step, {"validation_objective": objective} | means)
        progress.window.clear()
        if sign * objective > progress.best_return:
            progress.best_return = sign * objective
            progress.best_weights = {name: t.clone() for name, t in model.state_dict().items()}
            trainer.validated_best()

    def state() -> dict[str, Any]:
        return {"progress": vars(progress), "trainer": trainer.state()}

    if saved := context.checkpoint.load():
        progress = _Progress(**saved["progress"])
        trainer.restore(saved["trainer"])
    else:
        validate()
    while progress.step < method.steps:
        step, rng = progress.step, context.rng("step", progress.step)
        instances = variants[turns[step % len(turns)]].generate(method.batch_size, rng)
        trainer.begin(step)
        episodes, metrics = trainer.update(make_environment(instances, model.device), rng)
        metrics = {"training_objective": sign * episodes.returns.mean()} | metrics
        row = {n: v.item() if isinstance(v, torch.Tensor) else v for n, v in metrics.items()}
        for name, value in row.items():
            require_finite(value, name, step)
        progress.window.append(row)
        progress.step += 1
        if (
            progress.step * method.validations // method.steps
            > step * method.validations // method.steps
        ):
            validate()
        context.recorder.progress(progress.step, method.steps)
        context.checkpoint.offer(state)
    model.load_state_dict(progress.best_weights)
    save_model(context.folder / WEIGHTS_FILE, model)


def _first_model(method: ModelSettings, problem: RoutingProblem, context: Context) -> Model:
    seed_weights(context.rng("weights"))
    if not method.weights:
        return Model(problem, method.model, value=method.values_states)
    saved = load_model(context.files["weights"], problem)
    if method.steps and bool(saved.values) != method.values_states:
        has, needs = ("Q values", "a policy") if saved.values else ("a policy", "Q values")
        raise InputError(
            f"{method.weights}: these weights give {has}, and this algorithm trains {needs}. "
            "With 'steps: 0' any algorithm evaluates them."
        )
    return saved


def _greedy_objective(model: Model, sets: Sequence[Instances]) -> float:
    """The geometric mean over the sets, so that large sizes and prizes count no more."""
    model.eval()
    unused = np.random.default_rng(0)
    means = [
        each.problem.objectives(each, decode(model, each, "greedy", 1, unused)).mean()
        for each in sets
    ]
    model.train()
    return float(np.prod(np.power(means, 1 / len(means))))
