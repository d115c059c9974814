import json
import warnings
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from chains import Chain
from gymnasium import spaces
from named_plants import SCHEMAS, episodes_of, policy_of, states

from paretolab import InputError, export_policy, load_policy
from paretolab.environments.spaces import describe
from paretolab.ope.assessment import Assessment
from paretolab.ope.schema import ActionColumn, StateColumn
from paretolab.ope.selection.rule import Selection

pytestmark = pytest.mark.filterwarnings("ignore::paretolab.PolicyWarning")
ODD = [[12, 0.5, "A"], [7, None, "B"], [7, 0.5, "C"], [7, -0.01, "A"], [10, 1, ""]]
TABLE = pd.concat([states(200, seed=5), pd.DataFrame(ODD, columns=states(1).columns)])


@pytest.fixture
def exported(tmp_path):
    def export(policy, **options):
        policy.save(tmp_path / "weights.safetensors")
        return export_policy(tmp_path, tmp_path / "policy.onnx", **options).path

    return export


def run(path, inputs):
    session = onnxruntime.InferenceSession(path)
    outputs = session.run(None, {name: np.asarray(values) for name, values in inputs.items()})
    return dict(zip((each.name for each in session.get_outputs()), outputs, strict=True))


def warns(policy, state):
    with warnings.catch_warnings(record=True, action="always") as caught:
        policy.act(state)
    return bool(caught)


@pytest.mark.parametrize("kind", SCHEMAS)
def test_onnxruntime_gives_the_policys_actions_from_the_users_own_values(exported, kind):
    policy = policy_of(episodes_of(SCHEMAS[kind]))
    path, expected = exported(policy), pd.DataFrame(policy.act(TABLE))
    outputs = run(path, TABLE.astype({"load": float}))
    served = pd.DataFrame({name: outputs[name] for name in expected}, TABLE.index)
    pd.testing.assert_frame_equal(served, expected, atol=1e-3)
    pd.testing.assert_frame_equal(pd.DataFrame(load_policy(path).act(TABLE)), expected, atol=1e-3)
    in_range = [not warns(policy, state) for state in TABLE[-15:].to_dict("records")]
    assert outputs["in_range"][-15:].tolist() == in_range
    assert in_range[-5:] == [False, False, False, False, True]
    header = json.loads(onnx.load(path).metadata_props[0].value)
    assert header["format_version"] == 1
    assert header["signature"]["schema"]["state"][2]["categories"] == ["A", "B", "Ö 2"]


@pytest.mark.parametrize("masked", [False, True])
def test_a_stochastic_policy_keeps_its_probabilities_under_any_mask(exported, masked):
    episodes = episodes_of(SCHEMAS["text"], masked=masked)
    policy, allowed = policy_of(episodes, greedy=False), np.arange(3) != episodes.action[:, None]
    p, path = policy.probabilities(episodes.obs, allowed), exported(policy)
    assert load_policy(path).probabilities(episodes.obs, allowed) == pytest.approx(p, abs=1e-5)
    assert load_policy(path).signature == policy.signature
    if masked:
        outputs = run(path, {**states(60), "allowed": allowed})
        assert outputs["probabilities"] == pytest.approx(p, abs=1e-5)
        assert (
            outputs["compressor"].tolist() == policy.act(states(60), allowed, greedy=True).tolist()
        )
    greedy = load_policy(exported(policy, greedy=True)).probabilities(episodes.obs, allowed)
    np.testing.assert_array_equal(greedy, np.eye(3)[p.argmax(1)])


@pytest.mark.parametrize("continuous", [False, True])
def test_plain_numbers_are_one_matrix_and_keep_their_detail_at_a_large_offset(exported, continuous):
    log, rng = Chain().log(30), np.random.default_rng(0)
    log = replace(log, obs=rng.normal(size=log.obs.shape) + 1e9)
    if continuous:
        log = replace(log, action=rng.normal(size=(log.steps, 2)), action_count=0)
    policy = policy_of(log)
    outputs = run(exported(policy), {"obs": log.obs})
    assert outputs["action"] == pytest.approx(policy.act(log.obs), abs=1e-4)
    assert len(np.unique(outputs["action"])) > 1 and outputs["in_range"].all()


def test_a_column_may_have_the_name_of_an_output(exported):
    episodes = episodes_of(SCHEMAS["text"], masked=True)
    state = (StateColumn(name="allowed"), StateColumn(name="logits"))
    schema = episodes.schema.model_copy(
        update={"state": state, "action": (ActionColumn(name="in_range"),)}
    )
    policy = policy_of(replace(episodes, obs=episodes.obs[:, [0, 2]], schema=schema))
    inputs = {"allowed": [7.0], "logits": [0.5]}
    outputs = run(path := exported(policy), inputs | {"allowed_": [[False, True, False]]})
    assert list(outputs) == ["in_range", "probabilities", "logits_", "in_range_"]
    assert outputs["in_range"].tolist() == load_policy(path).act(inputs, {"LOW"}) == ["LOW"]


def test_an_export_does_not_hide_the_weights_beside_it_and_a_newer_one_is_refused(exported):
    path = exported(policy_of(episodes_of(SCHEMAS["text"]), greedy=False), greedy=True)
    assert load_policy(path).greedy and not load_policy(path.parent).greedy
    path.write_bytes(path.read_bytes().replace(b'1, "kind"', b'7, "kind"'))
    with pytest.raises(InputError, match="Upgrade paretolab"):
        load_policy(path)


def test_an_export_says_whether_its_study_confirmed_a_gain(tmp_path):
    folder, out = tmp_path / "selection", tmp_path / "policy.onnx"
    folder.mkdir()
    policy = replace(policy_of(episodes_of(SCHEMAS["text"])), greedy=False)
    policy.save(folder / "policy.safetensors")
    pick = {"estimator": "fqe", "by": "value", "selected": "safe/seed-0"}
    Selection(**pick, reasons=("Too few episodes.",)).write(folder / "selection.json")
    assert "NOT confirmed:\n  - Too few episodes." in export_policy(tmp_path, out).as_text()

    gain = {"value": 12, "low": 5, "high": 19}
    estimates = {"fqe": {"value": -28, "low": -38, "high": -18, "gain": gain, "warnings": []}}
    sizes = {"episodes": 40, "groups": 40, "discount": 0.99, "horizon": 24}
    found = Assessment(**sizes, logger_return=-40, estimates=estimates, warnings=[])
    Selection(**pick, reliable=True, confirmation=found).write(folder / "selection.json")
    said = export_policy(tmp_path, out).as_text()
    assert "gain of 12 (95% interval 5 to 19) on the behaviour policy's return of -40" in said
    assert "(in the order " in said
    assert "not for this greedy one" not in said
    assert "not for this greedy one" in export_policy(tmp_path, out, greedy=True).as_text()


def test_a_control_policys_export_names_its_columns(exported, tmp_path):
    model = onnx.load(path := exported(policy_of(episodes_of(SCHEMAS["text"]))))
    space = spaces.Dict([("z", spaces.Box(0, 1, (2,))), ("a", spaces.Discrete(3))])
    header = {"format_version": 1, "observation_space": describe(space)}
    onnx.helper.set_model_props(model, {"paretolab": json.dumps(header)})
    onnx.save(model, path)
    said = "The input's columns are 0 to 1: obs['z']; 2 to 4: obs['a'], one-hot."
    assert export_policy(path, tmp_path / "copy.onnx").notes == [said]
