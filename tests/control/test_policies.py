"""policy.onnx against Stable-Baselines3's own `predict`, for each kind of space."""

import gymnasium as gym
import numpy as np
import onnx
import onnxruntime
import pytest
from control_envs import Spaces
from controlling import method_of, study_of, train

from paretolab import InputError, evaluate_policy, export_policy, load_policy
from paretolab.control.learning import training
from paretolab.io.result_tables import write_table

SMALL = {"policy_kwargs": {"net_arch": [16]}, "steps": 64, "validations": 1, "normalize": True}
ON = SMALL | {"n_envs": 2, "n_steps": 16, "learning_rate": 0.02}
OFF = SMALL | {"learning_starts": 58, "batch_size": 8, "train_freq": 1}


def trained_with_model(algorithm, settings, root, monkeypatch, **args):
    models, build = [], training.build_model
    monkeypatch.setattr(training, "build_model", lambda *a: models.append(build(*a)) or models[0])
    study = study_of("control_envs:Spaces", args=args, max_steps=5)
    return train(study, method_of(algorithm, **settings), root).folder, models[0]


def in_own_units(space, actions):
    actions = actions.reshape(-1, *space.shape)
    if isinstance(space, gym.spaces.Box):
        return space.low + (actions + 1) / 2 * (space.high - space.low)
    return actions + getattr(space, "start", 0)


@pytest.mark.parametrize(
    ("algorithm", "settings", "obs", "act"),
    [
        ("ppo", ON | {"batch_size": 32}, "box", "box"),
        ("ppo", ON | {"batch_size": 32, "use_sde": True}, "integer box", "double"),
        ("ppo", ON | {"batch_size": 32}, "dict", "multi"),
        ("a2c", ON, "discrete", "binary"),
        ("a2c", ON | {"normalize": False}, "multi", "discrete"),
        ("dqn", OFF, "dict", "discrete"),
        ("sac", OFF, "tuple", "box"),
        ("sac", OFF | {"use_sde": True}, "multi", "double"),
        ("td3", OFF, "box", "double"),
    ],
)
def test_every_loader_gives_the_policys_own_actions(
    algorithm, settings, obs, act, tmp_path, monkeypatch
):
    import mlflow.pyfunc

    folder, model = trained_with_model(algorithm, settings, tmp_path, monkeypatch, obs=obs, act=act)
    env = Spaces(obs, act)
    env.observation_space.seed(0)
    observations = [env.observation_space.sample() for _ in range(50)]
    rows = np.float32([gym.spaces.flatten(env.observation_space, each) for each in observations])
    normalizer = model.get_vec_normalize_env()
    assert bool(normalizer) == settings["normalize"]
    own, _ = model.predict(normalizer.normalize_obs(rows) if normalizer else rows, None, None, True)
    expected = in_own_units(env.action_space, own)
    assert len(np.unique(expected, axis=0)) > 1

    session = onnxruntime.InferenceSession(folder / "policy.onnx")
    assert session.get_inputs()[0].shape == ["batch", rows.shape[1]]
    policy = load_policy(folder)
    for found in (
        session.run(["action"], {"obs": rows})[0],
        mlflow.pyfunc.load_model(folder).predict(rows)["action"],
        policy.act(observations),
        np.array([policy.act(each) for each in observations]),
    ):
        assert found.shape == expected.shape
        np.testing.assert_allclose(found, expected, atol=2e-5)
    assert all(policy.act(each) in env.action_space for each in observations)
    onnx.checker.check_model(folder / "policy.onnx", full_check=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    study = study_of("control_envs:Spaces", args={"obs": "discrete"}, max_steps=5)
    root = tmp_path_factory.mktemp("study")
    for name, seed in (("runs/ppo/seed-0", 0), ("runs/ppo/seed-1", 1)):
        folder = train(study, method_of("ppo", steps=0), root, name, seed).folder
    return folder


def test_study_gives_its_best_run_on_validation(run):
    study = run.parents[2]
    rows = [(0, "validation", 1), (0, "test", 9), (1, "validation", 2), (1, "test", 0)]
    columns = ("seed", "case", "value", "method", "metric")
    table = [dict(zip(columns, (*row, "ppo", "return"), strict=True)) for row in rows]
    write_table(study / "evaluation.csv", columns, table)
    for place in (study, run, run / "policy.onnx", run / "weights.safetensors"):
        assert load_policy(place).path == run / "policy.onnx"
    with pytest.raises(InputError, match=r"seed-0, .*seed-1"):
        load_policy(run.parent)


@pytest.mark.parametrize("obs", [0, 2.5, [0, 0, 1, 0, 0], {"a": 1}, "3"])
def test_observation_outside_a_discrete_space_is_refused(run, obs):
    with pytest.raises(InputError, match="takes observations like Discrete"):
        load_policy(run).act(obs)


def test_columns_of_a_dict_are_named_and_a_nan_is_refused(tmp_path):
    study = study_of("control_envs:Spaces", args={"obs": "dict", "act": "discrete"}, max_steps=5)
    trained = train(study, method_of("ppo", steps=0), tmp_path)
    columns = "columns 0 to 1: obs['z']; 2 to 4: obs['a'], one-hot"
    assert onnx.load(trained.folder / "policy.onnx").graph.input[0].doc_string == columns
    assert columns in trained.recorder.notes[0]
    with pytest.raises(InputError, match="has a NaN"):
        load_policy(trained.folder).act({"z": [1.0, np.nan], "a": 0})


def test_other_files_are_refused(run, tmp_path):
    (path := tmp_path / "other.onnx").write_text("text")
    with pytest.raises(InputError, match="cannot be read as an ONNX model"):
        load_policy(path)
    model = onnx.load(run / "policy.onnx")
    onnx.helper.set_model_props(model, {"paretolab": '{"format_version": 2}'})
    onnx.save(model, path)
    with pytest.raises(InputError, match="Upgrade paretolab"):
        load_policy(path)


def test_a_runs_export_is_valued_on_a_log_in_the_environments_own_actions(tmp_path):
    study = study_of("control_envs:Dial", args={"discrete": True}, max_steps=5)
    run = train(study, method_of("ppo", steps=0), tmp_path).folder
    path = export_policy(run, tmp_path / "out.onnx").path
    assert path.read_bytes() == (run / "policy.onnx").read_bytes()
    pairs = [(obs, action) for obs in (1000, 1001, 1002) for action in (10, 11, 12)]
    rows = [f"{at},{obs},{action},{action},{1 / 3}" for at, (obs, action) in enumerate(pairs)]
    (log := tmp_path / "log.csv").write_text(
        "\n".join(["episode,obs_0,action,reward,behavior_prob", *rows])
    )
    mean_action = load_policy(path).act([[1000], [1001], [1002]]).mean()
    for policy in (path, run, load_policy(run)):
        found = evaluate_policy(log, policy, estimators=["wis"])
        assert found.estimates["wis"].value == pytest.approx(mean_action)
