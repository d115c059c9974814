import numpy as np
import pytest
from chains import Chain

from paretolab.errors import InputError
from paretolab.offline.policies.loading import load_policy
from paretolab.offline.policies.network import NetworkPolicy
from paretolab.rl.weights import save_arrays

RUN, SELECTED = "results/tank/runs/sac/seed-0", "results/tank/selection/policy.safetensors"


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Saves a policy that can be told by the width of its hidden layer."""
    monkeypatch.chdir(tmp_path)

    def save(name, width):
        (tmp_path / name).parent.mkdir(parents=True)
        rng = np.random.default_rng(0)
        NetworkPolicy.untrained(Chain().log(5), [width], True, rng).save(tmp_path / name)

    save(f"{RUN}/weights.safetensors", 3)
    return save


def test_a_file_a_run_and_a_study_each_give_their_policy(save, tmp_path):
    save(SELECTED, 5)
    places = (f"{RUN}/weights.safetensors", RUN, tmp_path / "results/tank", SELECTED)
    assert [load_policy(place).sizes[1] for place in places] == [3, 3, 5, 5]
    assert load_policy(RUN).act([1, 0, 0, 0], [False, True]) == 1


@pytest.mark.parametrize("folder", [".", "results", "results/tank", "results/tank/runs/sac"])
def test_a_folder_without_a_selected_policy_lists_its_runs(save, folder):
    save("results/tank/runs/sac/seed-1/weights.safetensors", 4)
    with pytest.raises(InputError, match=f"its runs: {RUN}, results/tank/runs/sac/seed-1"):
        load_policy(folder)


def test_what_is_no_policy_is_refused(save, tmp_path):
    save_arrays(tmp_path / "weights.safetensors", "routing model", {"a": np.zeros(1)}, {})
    with pytest.raises(InputError, match="weights of a routing model"):
        load_policy(tmp_path)
    with pytest.raises(InputError, match="results/tnak: there is no policy here"):
        load_policy("results/tnak")
