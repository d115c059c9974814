import re

import pytest

from paretolab.circuit.domain import Circuit
from paretolab.errors import InputError
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.packaged import CONFIGS
from paretolab.pipeline.planning.config import check_config
from paretolab.pipeline.planning.plan import make_plan

PRETRAINED = {"kind": "pretrained", "samples": 50}
MISTAKES = [
    ("dqn", {"head": "factored", "actions": "column"}, "no edit for a factored head"),
    ("dqn", {"start": "tdm", "actions": "stage"}, "the 'tdm' tree ignores stages"),
    ("dqn", {"restart": "novel"}, "restart: novel needs a measure of novelty"),
    ("dqn", {"batch_size": 9, "replay": 8}, "batch_size is more than the replay holds"),
    ("dqn", {"bootstrap": "own"}, "bootstrap applies only with head: two-objective"),
    ("dqn", {"bonus_weight": 2}, "bonus_weight applies only with a bonus"),
    ("dqn", {"bonus": "rnd", "noveld_share": 1}, "noveld_share applies only with bonus: noveld"),
    ("dqn", {"temperature": 2}, "temperature applies only with acting: softmax"),
    ("dqn", {"acting": "greedy", "epsilon": [1, 0]}, "epsilon applies only with"),
    ("dqn", {"encoder": "resnet18", "blocks": 3}, "blocks applies only with"),
    ("dqn", {"restart_power": 1}, "restart_power applies only with restart: score"),
    ("dqn", {"test_designs": 1}, "test_designs applies only with test_every"),
    ("dqn", {"tasks": 4}, "tasks applies only with algorithm: multitask"),
    ("dqn", {"surrogate": "model-based", "steps": 500}, "warm_up takes all the steps"),
    ("dqn", {"surrogate": PRETRAINED, "evaluations": 50}, "take all the evaluations"),
    ("dqn", {"surrogate": PRETRAINED | {"verify": 21}}, "verify is more than the shortlist"),
    ("dqn", {"surrogate": PRETRAINED | {"rollouts": 1}}, "unknown setting 'rollouts'"),
    ("random", {"admit": "tie"}, "admit applies only with restarts from the pool"),
    ("random", {"restart": "max-q"}, ".restart: "),
    ("annealing", {"pool": 3}, "unknown setting 'pool'"),
    ("annealing", {"tasks": -1}, "give 2 to 16 tasks"),
    ("multitask", {"tasks": 1}, "give 2 to 16 tasks"),
    ("multitask", {"surrogate": "pretrained"}, "unknown setting 'surrogate'"),
    ("multitask", {"conditioned": True, "head": "flat"}, "needs head: two-objective"),
    ("multitask", {"schedule_every": 1}, "applies only with a scheduler that moves"),
    ("multitask", {"scheduler": "meta-random", "meta_learning_rate": 1}, "scheduler that learns"),
    ("multitask", {"tasks": [{"step_ns": 1}, {}]}, "step_ns applies only with"),
    ("multitask", {"tasks": [{"band_ns": [2, 1]}, {}]}, "the lower delay first"),
    ("multitask", {"tasks": [{"band_ns": [1, 2], "target_ns": 3}, {}]}, "outside band_ns"),
    ("multitask", {"scheduler": "meta", "steps": 1250}, "no task would ever move"),
]


@pytest.mark.parametrize(("algorithm", "settings", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_combination_that_makes_no_sense_is_refused(algorithm, settings, message):
    study = {"name": "c", "domain": "circuit", "problem": {"kind": "multiplier", "bits": 8}}
    config = {"studies": [study | {"methods": [{"name": algorithm, **settings}]}]}
    with pytest.raises(InputError, match=re.escape(message)) as error:
        check_config(config, "c.yaml")
    assert str(error.value).startswith("c.yaml, studies[0].methods[0]")


MODEL = {"kind": "model-based"}
IDLE = [
    ("dadda", {"threads": 2}, "threads has no effect on a method that evaluates one tree."),
    ("annealing", {"threads": 2}, "threads has no effect on a search that evaluates one tree at"),
    ("annealing", {"threads": 2, "tasks": 2}, None),
    ("random", {"steps": 50, "test_every": 3}, "test_every has no effect in a search of fewer"),
    ("random", {"steps": 51, "test_every": 3}, None),
    ("dqn", {"threads": 2, "steps": 0, "width": 8}, None),
    ("dqn", {"steps": 0, "discount": 0.5, "replay": 99}, "discount, replay have no effect with 0"),
    ("dqn", {"steps": 50, "reset_every": 50}, "reset_every has no effect in a search that ends"),
    ("dqn", {"steps": 50, "reset_every": 49, "bonus": "rnd", "bonus_reset_every": 50}, None),
    ("dqn", {"surrogate": PRETRAINED | {"decay_every": 5}}, "surrogate.decay_every has no effect"),
    ("dqn", {"surrogate": MODEL | {"rollout_steps": 2}}, "surrogate.rollout_steps has no effect"),
    ("dqn", {"surrogate": MODEL | {"rollout_steps": 2, "rollouts": 1}}, None),
    ("dqn", {"surrogate": MODEL | {"refit_updates": 0, "refit_every": 5}}, "surrogate.refit_every"),
    ("dqn", {"surrogate": MODEL | {"real_share": 1, "verify": 2}}, "surrogate.verify has no"),
    ("multitask", {"tasks": [{}, {"band_ns": [1, 2], "target_ns": 1}]}, "tasks[1].band_ns has no"),
    ("multitask", {"tasks": [{}, {"band_ns": [1, 2]}]}, None),
]


@pytest.mark.parametrize(("algorithm", "settings", "start"), IDLE, ids=range(len(IDLE)))
def test_setting_that_is_accepted_but_has_no_effect_gets_a_note(algorithm, settings, start):
    domain = Circuit(problem={"kind": "multiplier", "bits": 8})
    notes = domain.method_notes(Circuit.algorithms[algorithm](**settings))
    assert [note[: len(start or "")] for note in notes] == ([start] if start else [])


@pytest.mark.parametrize("name", ["circuit-agents", "circuit-agents-large"])
def test_benchmark_gives_every_search_the_same_budget_and_start(name):
    for study in check_config(
        read_yaml(CONFIGS / f"benchmarks/{name}.yaml"), name
    ).studies.values():
        walks = [m for m in map(study.load_method, study.methods) if hasattr(m, "steps")]
        assert {(m.evaluations, m.start) for m in walks} == {(1000, walks[0].start)}


@pytest.mark.usefixtures("public_data")
def test_published_agents_are_planned_on_the_synthesis_evaluator():
    path = CONFIGS / "published/circuit.yaml"
    plan = make_plan(read_yaml(path), path)
    assert {s.load_domain().evaluator.kind for s in plan.config.studies.values()} == {"synthesis"}
    samples = [key for key in plan.tasks if "/samples-" in key]
    pretrained = [task for key, task in plan.tasks.items() if re.match("train.*/pretrained/", key)]
    assert pretrained
    assert all(set(samples) & set(task.after) for task in pretrained)
