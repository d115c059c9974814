"""Scores against closed forms, and against episodes that are played by hand."""

import gymnasium as gym
import numpy as np
import pytest
from control_envs import SeedsSeen
from controlling import evaluate, method_of, scores_of, scoring_context, study_of, train

from paretolab import load_policy
from paretolab.errors import InputError

TINY = {"steps": 32, "n_envs": 2, "n_steps": 8, "batch_size": 16, "n_epochs": 1, "validations": 2}
TWO = {"gain": "max", "cost": "min"}


def scored(study, method, root):
    trained = train(study, method, root)
    return trained, evaluate(study, method, trained)


def test_fixed_policy_has_its_closed_form(tmp_path):
    study = study_of("control_envs:Dial", max_steps=5)
    method = method_of("fixed", policy="control_envs:exact", args={"offset": 0.25})
    scores = scores_of(scored(study, method, tmp_path)[1])
    assert scores["test", "return"] == scores["validation", "return"] == -1.25
    assert scores["test", "episode_length"] == 5


def test_controller_with_a_memory_starts_afresh_and_is_clipped(tmp_path):
    study = study_of("control_envs:Dial", max_steps=6, objectives=TWO)
    method = method_of("fixed", policy="control_envs:Counting")
    context = scoring_context(study, method, train(study, method, tmp_path))
    point = study.evaluate(method, context).points[0]
    actions = np.array([9, 10, 11, 12, 13, 13])
    assert (point.values["gain"], point.values["cost"]) == (actions.sum(), (actions**2).sum())
    assert "clipped" in context.recorder.notes[0]


@pytest.mark.parametrize(("policy", "noted"), [("winding_up", True), ("Counting", False)])
def test_memory_that_outlives_an_episode_gets_a_note(policy, noted, tmp_path):
    study = study_of("control_envs:Dial", max_steps=4)
    method = method_of("fixed", policy=f"control_envs:{policy}")
    context = scoring_context(study, method, train(study, method, tmp_path))
    study.evaluate(method, context)
    assert any("has a memory" in note for note in context.recorder.notes) == noted


def test_scores_are_those_of_the_saved_policy_on_the_documented_seeds(tmp_path):
    study, method = study_of("CartPole-v1", test_episodes=18), method_of("ppo", **TINY)
    trained, evaluation = scored(study, method, tmp_path)
    policy, env, returns = load_policy(trained.folder), gym.make("CartPole-v1"), []
    for seed in range(2_000_000, 2_000_018):
        (obs, _), total, over = env.reset(seed=seed), 0.0, False
        while not over:
            obs, reward, terminated, truncated, _ = env.step(policy.act(obs))
            total, over = total + reward, terminated or truncated
        returns.append(total)
    assert list(evaluation.scores[0].scenarios) == returns
    curve = {step: values[study.validation_curve] for step, values in trained.recorder.rows}
    validation = study.validation_score(method, scoring_context(study, method, trained))
    assert list(curve) == [16, 32]
    assert validation.value == max(curve.values()) == scores_of(evaluation)["validation", "return"]


def test_no_training_episode_is_a_scored_one(tmp_path):
    study, method = study_of("control_envs:SeedsSeen", max_steps=3), method_of("ppo", **TINY)
    study.check(method)
    SeedsSeen.seen.clear()
    trained = train(study, method, tmp_path)
    in_training = [seed for seed in SeedsSeen.seen if seed >= 2**30]
    assert set(SeedsSeen.seen) - set(in_training) == {1_000_000, 1_000_001}
    assert len(set(in_training)) == len(in_training) == 2 * (16 // 3 + 1)
    SeedsSeen.seen.clear()
    study.validation_score(method, scoring_context(study, method, trained))
    assert SeedsSeen.seen == [1_000_000, 1_000_001]


def test_a_methods_wrapper_cannot_change_its_score(tmp_path):
    shaped = [{"gymnasium.wrappers:ClipReward": {"min_reward": 5, "max_reward": 6}}]
    settings = {"policy": "control_envs:exact", "args": {"offset": 1}}
    own, plain = method_of("fixed", **settings, wrappers=shaped), method_of("fixed", **settings)
    study = study_of("control_envs:Dial", max_steps=2)
    assert scored(study, own, tmp_path)[1].scores[0].value == -2
    study = study_of("control_envs:Dial", max_steps=2, wrappers=shaped)
    assert scored(study, plain, tmp_path)[1].scores[0].value == 10


def test_reference_point_lies_a_tenth_of_the_range_beyond_the_worst_baseline(tmp_path):
    study = study_of("control_envs:Dial", max_steps=2, objectives=TWO)
    datasets = train(study, method_of("ppo", steps=0, tradeoffs=2), tmp_path).datasets
    expected = {"gain": 2 * (9 - 0.4), "cost": 2 * (169 + 8.8)}
    assert study.reference_point(datasets) == pytest.approx(expected)


def test_list_has_a_policy_a_floor_and_a_target_for_each(tmp_path):
    own = {"env": "control_envs:Dial", "max_steps": 4, "name": "own"}
    study = study_of(["control_envs:Dial-v0", own], args={"discrete": True}, test_episodes=200)
    trained, evaluation = scored(study, method_of("ppo", **TINY), tmp_path)
    scores = scores_of(evaluation)
    first, second = study.environments()
    assert scores[first.case, first.target] == -1 and (second.case, second.target) not in scores
    for each, steps in ((first, 5), (second, 4)):
        # Two uniform choices among three are 8/9 apart on average.
        assert scores[each.case, each.floor] == pytest.approx(-steps * 8 / 9, rel=0.1)
        assert [step for step, values in trained.recorder.rows if each.curve in values] == [16, 32]
        assert load_policy(trained.folder / each.name).act([1001]) in (10, 11, 12)
    with pytest.raises(InputError, match=r"Give one of these folders: .*Dial-v0, .*own"):
        load_policy(trained.folder)


def test_overall_validation_score_is_1_at_the_targets(tmp_path):
    study = study_of(["control_envs:Dial-v0", {"env": "Dial-v0", "name": "other"}])
    method = method_of("fixed", policy="control_envs:exact", args={"offset": 0.2})
    scores = scores_of(scored(study, method, tmp_path)[1])
    assert scores["validation", "normalised_return"] == pytest.approx(1, abs=1e-4)


@pytest.mark.filterwarnings("ignore:.*precision lowered")
def test_parts_of_a_vector_reward_are_the_objectives(tmp_path):
    objectives = {"treasure": "max", "time": "max"}
    study = study_of("mo_gymnasium:deep-sea-treasure-v0", objectives=objectives)
    scores = scores_of(scored(study, method_of("fixed", policy="numpy:ndim"), tmp_path)[1])  # down
    found = [scores["test", name] for name in ("treasure", "time", "return")]
    assert found == pytest.approx([0.7, -1, -0.3])


@pytest.mark.parametrize("env", ["Cont-CC-PMSM-v0", "gym_electric_motor:Finite-CC-ExtExDc-v0"])
def test_electric_motor_trains_and_is_scored(env, tmp_path):
    study = study_of(env, max_steps=10, validation_episodes=1, test_episodes=1)
    trained, evaluation = scored(study, method_of("ppo", **TINY), tmp_path)
    assert evaluation.scores[0].value < 0
    assert len(study.notes()) == 1 and not trained.recorder.notes
