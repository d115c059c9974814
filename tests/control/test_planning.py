"""What is refused before any job starts, and what an edit reruns."""

import subprocess
import sys
from pathlib import Path

import pytest
from project import CHECKOUT

from paretolab.errors import InputError
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.planning.plan import make_plan

DIAL = {"env": "control_envs:Dial", "max_steps": 5}
TWO = {"objectives": {"gain": "max", "cost": "min"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])


def plan(problem, *methods, **settings):
    study = {"name": "s", "domain": "control", "problem": problem, **settings}
    return make_plan({"studies": [study | {"methods": list(methods or ["ppo"])}]}, Path("c.yaml"))


def spaces(**args):
    return {"env": "control_envs:Spaces", "args": args, "max_steps": 5}


def fixed(policy, **args):
    return {"name": "fixed", "policy": policy, "args": args}


@pytest.mark.parametrize(
    ("problem", "method", "message"),
    [
        ({"env": "CartPole-v1"}, "sac", r"methods\[0\].*takes Box actions.*one of: ppo, a2c, dqn"),
        ({"env": ["CartPole-v1", "Pendulum-v1"]}, "dqn", "on Pendulum-v1: it takes Discrete"),
        (spaces(act="multi"), "dqn", "Use one of: ppo, a2c."),
        (spaces(act="unbounded"), "ppo", "no finite bounds"),
        (spaces(obs="text"), "ppo", "cannot observe a Text space"),
        ({"env": "CartPole-v1"}, {"name": "ppo", "use_sde": True}, "needs continuous actions"),
        ({"env": "cartpole-v1"}, "ppo", "problem.env.*Did you mean 'CartPole-v1'"),
        ({"env": "control_envs:Dail"}, "ppo", "Did you mean 'Dial'"),
        ({"env": "nowhere:Env"}, "ppo", "No module named 'nowhere'"),
        ({"env": "envs/own.py:Env"}, "ppo", "as in 'envs.own:Env'"),
        ({"env": "control_envs:Counting"}, "ppo", "Derive it from gymnasium.Env"),
        (DIAL | {"args": {"mas": 1}}, "ppo", "unexpected keyword argument 'mas'"),
        (DIAL | {"env": "control_envs:Unseeded"}, "ppo", "Gymnasium's checker"),
        (DIAL | {"env": "control_envs:Unseeded"}, "ppo", "Draw only from `self.np_random`"),
        (DIAL | {"env": "control_envs:Doubles"}, "ppo", r"'level'\] is float64, but .* float32"),
        (DIAL | {"env": "control_envs:Outside"}, "ppo", r"105.*which is not in Box\(1000"),
        (DIAL | {"env": "control_envs:Outside"}, "ppo", "not within the observation space"),
        (DIAL | {"env": "control_envs:OldStep"}, "ppo", "Gymnasium's checker"),
        (DIAL | {"args": {"nan_after": 1}, "check": False}, "ppo", "NaN"),
        ({"env": "control_envs:Dial"}, "ppo", "Set 'max_steps'"),
        (DIAL | {"objectives": {"cots": "min"}}, "ppo", "Did you mean 'cost'"),
        (DIAL | {"objectives": {"return": "max"}}, "ppo", "column 'return'"),
        (DIAL | {"files": ["weather.csv"]}, "ppo", "weather.csv: no such file"),
        (DIAL | TWO | {"baselines": ["control_envs:no"]}, "ppo", "baselines: .* cannot be loaded"),
        (DIAL | TWO | {"env": ["Dial-v0"]}, "ppo", "need a single environment"),
        ({"env": ["CartPole-v1", "CartPole-v1"]}, "ppo", "is taken"),
        (DIAL, {"name": "ppo", "tradeoffs": 3}, "needs two or more 'objectives'"),
        (DIAL, {"name": "ppo", "wrappers": ["control_envs:No"]}, "cannot be loaded"),
        (DIAL, {"name": "ppo", "wrappers": ["gymnasium.wrappers:NormalizeReward"]}, "checker"),
        (DIAL, {"name": "td3", "policy_kwargs": {"ortho_init": True}}, "no policy_kwargs.ortho"),
        (DIAL, {"name": "sac", "policy_kwargs": {"net_arch": {"pi": [8]}}}, "keys pi and qf"),
        (DIAL, {"name": "sac", "ent_coef": "auto_0"}, "ent_coef"),
        (DIAL, fixed("control_envs:exact", ofset=1), "unexpected keyword argument 'ofset'"),
        (DIAL, fixed("control_envs:exact", offset=[0, 0]), "which is not in Box"),
        (DIAL | {"args": {"discrete": True}}, fixed("control_envs:exact", offset=0.5), "not in"),
        (
            {"env": "deep-sea-treasure-v0", "objectives": {"treasure": "max", "time": "min"}},
            "ppo",
            "Write `time: max`",
        ),
        ({"env": "deep-sea-treasure-v0", "objectives": {"a": "max"}}, "ppo", "has 2 parts"),
    ],
)
def test_mistake_is_named(problem, method, message):
    with pytest.raises(InputError, match=message):
        plan(problem, method)


def test_bad_import_is_named_with_its_line_and_a_mended_one_is_imported_afresh():
    Path("mended.py").write_text("from control_envs import Dial\nimport scipyy\n")
    with pytest.raises(InputError, match=r"mended.py, line 2: .*No module named 'scipyy'"):
        plan(DIAL | {"env": "mended:Dial"})
    Path("mended.py").write_text("from control_envs import Outside as Dial\n")
    with pytest.raises(InputError, match="checker"):
        plan(DIAL | {"env": "mended:Dial"})
    Path("mended.py").write_text("from control_envs import Dial\n")
    assert plan(DIAL | {"env": "mended:Dial"}).tasks


@pytest.mark.parametrize("name", ["Unseeded", "RightAtFirst", "Sharing"])
def test_environment_that_does_not_replay_gets_a_note(name):
    tasks = plan(DIAL | {"env": f"control_envs:{name}", "check": False}).tasks
    assert "do not give the same episode" in " ".join(tasks["report/s"].settings["notes"])


def test_an_edit_reruns_what_used_the_file_and_nothing_else():
    files = {
        "plant/__init__.py": "",
        "plant/room.py": "import gymnasium\ngymnasium.register('Room-v0', 'hidden:Dial')\n"
        "def later():\n    from .physics import walls\n",
        "plant/physics/walls.py": "import importlib\nimportlib.import_module('constants')\n",
        "constants.py": "",
        "hidden.py": "from control_envs import Dial\n",
        "controller.py": "import gains\ndef act(obs):\n    return 10\n",
        "gains.py": "",
        "shaping.py": "def keep(env):\n    return env\n",
        "unused.py": "",
        "weather.csv": "",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    problem = DIAL | {"env": "plant.room:Room-v0", "files": ["weather.csv"]}
    methods = "ppo", {"name": "sac", "wrappers": ["shaping:keep"]}, fixed("controller:act")

    def evaluations():
        tasks = plan(problem, *methods).tasks
        return {m: tasks[f"evaluate/s/{m}/seed-0"].fingerprint for m in ("ppo", "sac", "fixed")}

    before = evaluations()
    own = {"controller.py": {"fixed"}, "gains.py": {"fixed"}, "shaping.py": {"sac"}}
    for name, text in files.items():
        Path(name).write_text(f"{text}# edited\n")
        after = evaluations()
        expected = set() if name == "unused.py" else own.get(name, set(before))
        assert {m for m in before if before[m] != after[m]} == expected, name
        before = after


def test_what_only_scoring_reads_trains_nothing_again():
    first, second = plan(DIAL).tasks, plan(DIAL | TWO, test_episodes=7).tasks
    changed = {key for key in first if first[key].fingerprint != second[key].fingerprint}
    assert "evaluate/s/ppo/seed-0" in changed and "train/s/ppo/seed-0" not in changed


def test_order_of_a_vector_rewards_parts_decides_the_result():
    prints = {
        plan({"env": "deep-sea-treasure-v0", "objectives": dict.fromkeys(names, "max")})
        .tasks["evaluate/s/ppo/seed-0"]
        .fingerprint
        for names in ("ab", "ba")
    }
    assert len(prints) == 2


def test_settings_that_mislead_get_a_note():
    methods = {"name": "ppo", "steps": 100}, {"name": "sac", "steps": 100, "sde_sample_freq": 4}
    notes = " ".join(plan(DIAL, *methods).notes)
    assert "1,024 steps and not 100" in notes
    assert "It learns nothing" in notes and "'sde_sample_freq' has no effect" in notes


def test_example_is_planned_without_torch():
    config = CHECKOUT / "examples/control/config.yaml"
    assert read_yaml(config)["studies"][0]["problem"]["env"] == "heater:Heater"
    script = (
        "import sys, pathlib\n"
        "from paretolab.io.yaml_file import read_yaml\n"
        "from paretolab.pipeline.planning.plan import make_plan\n"
        "make_plan(read_yaml(path := pathlib.Path(sys.argv[1])), path)\n"
        "assert not {'torch', 'onnxruntime', 'scipy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, config], check=True)


def test_init_leaves_a_users_own_environment_alone(paretolab):
    Path("heater.py").write_text("mine")
    assert "heater.py: it exists" in paretolab("init", ".", "--domain=control", status=2).err
    assert not Path("config.yaml").exists()
