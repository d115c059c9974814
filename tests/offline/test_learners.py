import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from paretolab.offline.methods import Cloning, Sac
from paretolab.offline.network_policy import NetworkPolicy
from paretolab.study.checkpoint import Interrupted
from paretolab.study.errors import InputError

QUICK = {"hidden": [32, 32], "learning_rate": 0.01, "anneal": True, "batch_size": 64}
LEARNERS = pytest.mark.parametrize("learner", [Sac, Cloning])


@pytest.fixture(scope="module")
def swimmer(bench):
    problem = {"kind": "swimmer", "base_episodes": 80, "train_copies": 2, "expert_episodes": 40}
    return bench(problem, fresh_targets=100)


@pytest.fixture
def fork(bench, tmp_path):
    """From state 0, action 0 ends with 1, and action 1 leads to state 1 with nothing. There,
    action 0 pays 0.5 and stays, at a time limit; action 1 would pay 9, but only in state 2."""
    (tmp_path / "fork.csv").write_text(
        "episode,obs_0,action,reward,terminated,next_obs_0,"
        "allowed_0,allowed_1,next_allowed_0,next_allowed_1\n"
        "a,0,0,1,1,0,1,1,1,1\nb,0,1,0,0,1,1,1,1,0\nb,1,0,0.5,0,1,1,0,1,0\nc,2,1,9,1,2,0,1,1,1\n"
    )
    return bench({"kind": "log", "base": str(tmp_path / "fork.csv"), "ope_share": 0})


def weights(context):
    return context.folder / "weights.safetensors"


def test_sac_finds_the_exact_soft_optimal_policy(fork):
    run = fork.train(Sac(steps=600, discount=0.8, tau=0.2, temperature=1, weight_decay=0, **QUICK))
    q = np.array([1, 0.8 * 0.5 / (1 - 0.8)])
    p = NetworkPolicy.load(weights(run)).probabilities(np.zeros((1, 1)), np.ones((1, 2), bool))
    np.testing.assert_allclose(p[0], softmax(q), atol=0.02)
    values = [logsumexp(q), logsumexp(q), 2.5, 9]
    assert run.recorder.rows[-1][1]["actor_loss"] == pytest.approx(-np.mean(values), abs=0.2)


def test_sac_learns_to_steer_from_random_strokes(swimmer):
    method = Sac(steps=1200, discount=0.95, tau=0.1, temperature=1, **QUICK)
    swimmer.train(method, "sac")
    scores = swimmer.evaluate(method, "sac")
    # The uniform logger reaches about 3% of targets, with a return near -220.
    assert scores["fresh-targets", "success_rate"] > 0.4
    assert scores["fresh-targets", "return"] > -60


def test_cloning_learns_the_experts_decisions(swimmer):
    method = Cloning(steps=600, **QUICK)
    swimmer.train(method, "cloning")
    scores = swimmer.evaluate(method, "cloning")
    assert scores["expert-held-out", "decision_agreement"] > 0.7
    assert scores["fresh-targets", "success_rate"] > 0.5


@LEARNERS
def test_a_run_that_is_interrupted_at_every_step_ends_the_same(fork, learner):
    method = learner(steps=7, log_every=3, **QUICK)
    unbroken = fork.train(method, "unbroken")
    for _ in range(7):
        context = fork.training(method, "broken")
        context.checkpoint.stop_requested = True
        with pytest.raises(Interrupted):
            method.train(fork.study, context)
    resumed = fork.train(method, "broken")
    assert weights(resumed).read_bytes() == weights(unbroken).read_bytes()
    assert resumed.recorder.rows == unbroken.recorder.rows
    assert [step for step, _ in resumed.recorder.rows] == [3, 6, 7]
    assert (
        weights(fork.train(method, "other", seed=1)).read_bytes() != weights(resumed).read_bytes()
    )


@LEARNERS
def test_saved_weights_with_no_budget_come_out_unchanged(fork, swimmer, learner):
    first = weights(fork.train(learner(steps=5, **QUICK), "first"))
    again = learner(steps=0, weights=str(first))
    assert weights(fork.train(again, "again", seed=1)).read_bytes() == first.read_bytes()
    with pytest.raises(InputError, match="takes 1 features"):
        swimmer.train(again, "misfit")


def test_sac_starts_from_a_cloned_policy_and_may_export_it_greedily(fork):
    cloned = weights(fork.train(Cloning(steps=5, **QUICK), "cloned"))
    run = fork.train(Sac(steps=0, weights=str(cloned), greedy=True))
    obs, allowed = np.array([[0.0], [1.0], [1.0]]), np.array([[1, 1], [1, 0], [0, 1]], bool)
    likeliest = NetworkPolicy.load(cloned).probabilities(obs, allowed).argmax(1)
    greedy = NetworkPolicy.load(weights(run))
    assert greedy.probabilities(obs, allowed).tolist() == np.eye(2)[likeliest].tolist()
    assert [greedy.act(obs[row], allowed[row]) for row in (1, 2)] == [0, 1]


def test_a_loss_that_is_not_finite_stops_training_at_its_step(bench, tmp_path):
    (tmp_path / "log.csv").write_text("episode,obs_0,action,reward\n0,1,1,1e30\n")
    huge = bench({"kind": "log", "base": str(tmp_path / "log.csv"), "ope_share": 0})
    with pytest.raises(InputError, match="step 1: critic_loss is inf"):
        huge.train(Sac(steps=3, **QUICK))
