import numpy as np
import pytest
import torch
from torch import nn

from paretolab.errors import InputError
from paretolab.offline import datasets
from paretolab.offline.methods import Sac
from paretolab.offline.policies.conversion import convert_weights
from paretolab.offline.policies.network import NetworkPolicy, saved_critics


def published(prefix, features=15):
    layers = [nn.Linear(features, 128), nn.LayerNorm(128), nn.ReLU()]
    layers += [nn.Linear(128, 128), nn.LayerNorm(128), nn.ReLU(), nn.Linear(128, 4)]
    module = nn.ModuleDict({prefix: nn.Sequential(*layers)}).double().requires_grad_(False)
    torch.manual_seed(0)
    for parameter in module.parameters():
        parameter.add_(0.1 * torch.randn_like(parameter))
    return module


def everything(obs):
    return np.ones((len(obs), 4), bool)


@pytest.mark.parametrize("features", [12, 15])
@pytest.mark.parametrize("zipped", [True, False])
def test_an_imported_actor_gives_torchs_probabilities(tmp_path, monkeypatch, features, zipped):
    module, path = published("pNet", features), tmp_path / "actor.pth"
    with monkeypatch.context() as on_a_gpu:
        on_a_gpu.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
        torch.save(module.state_dict(), path, _use_new_zipfile_serialization=zipped)
    obs = np.random.default_rng(0).standard_normal((20, features))
    p = NetworkPolicy.load(path).probabilities(obs, everything(obs))
    np.testing.assert_allclose(p, module["pNet"](torch.tensor(obs)).softmax(1), atol=1e-5)


def test_exported_networks_need_no_scaling_and_can_be_trained_on(bench):
    study = bench({"kind": "swimmer", "base_episodes": 4, "train_copies": 1})
    folder = study.train(Sac(steps=20, learning_rate=0.01, batch_size=16)).folder
    weights = folder / "weights.safetensors"
    policy, critics = NetworkPolicy.load(weights), saved_critics(weights)
    obs = datasets.load("train", {"train": study.dataset("train")}).obs[:50]
    files = [folder / name for name in ("actor.pth", "q1.pth", "q2.pth")]
    outputs = []
    for critic, file in enumerate(files):
        convert_weights(weights, file, critic or None)
        prefix = "qNet" if critic else "pNet"
        module = published(prefix)
        module.load_state_dict(torch.load(file, weights_only=True))
        outputs.append(module[prefix](torch.tensor(obs)))
    p = policy.probabilities(obs, everything(obs))
    np.testing.assert_allclose(outputs[0].softmax(1), p, atol=1e-5)
    np.testing.assert_allclose(outputs[2], critics.predict(policy.scaling(obs), 1), atol=1e-4)

    for number, actor in enumerate((files[0], weights)):
        again = Sac(steps=0, weights=str(actor), critic_weights=list(map(str, files[1:])))
        resumed = study.train(again, f"again-{number}").folder / "weights.safetensors"
        q = saved_critics(resumed).predict(NetworkPolicy.load(resumed).scaling(obs), 1)
        np.testing.assert_allclose(q, outputs[2], atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: published("pNet"), "more than tensors"),
        (lambda state: list(state.values()), "does not hold a state dict"),
        (lambda state: published("qNet").state_dict(), "keys start with: qNet.0.weight"),
        (lambda state: state | {"pNet.4.bias": torch.zeros(7)}, r"pNet.4.bias .* \(128,\)"),
        (lambda state: state | {"pNet.0.bias": torch.full((128,), np.nan)}, "must be finite"),
        (lambda state: state | {"pNet.7.weight": torch.zeros(4)}, "no place for pNet.7.weight"),
    ],
)
def test_another_layout_is_refused(tmp_path, change, message):
    torch.save(change(published("pNet").state_dict()), tmp_path / "actor.pth")
    with pytest.raises(InputError, match=message):
        NetworkPolicy.load(tmp_path / "actor.pth")


def test_a_cut_file_is_refused(tmp_path):
    path = tmp_path / "actor.pth"
    torch.save(published("pNet").state_dict(), path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        NetworkPolicy.load(path)
