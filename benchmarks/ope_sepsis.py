"""Every estimator against the exact values of ICU-Sepsis (Choudhary, Gupta and Thomas).

    python benchmarks/ope_sepsis.py icu-sepsis/dynamics.npz [--datasets N]

The behaviour policy is the clinicians' with 30% uniform actions. Five policies mix the optimal one
into it. Returns are undiscounted, so a value is a chance of survival.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from paretolab.ope.assessment import Assessment
from paretolab.ope.choices import ESTIMATORS
from paretolab.ope.episodes import Episodes
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimation import assess
from paretolab.ope.selection.scores import score
from paretolab.ope.settings import EstimationSettings
from paretolab.rl.sampling import sample

SHARES = (0, 0.25, 0.5, 0.75, 1)
LIVE = 713
"""The later states are terminal."""


class Sepsis:
    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            self.moves, self.rewards = file["tx_mat"][:LIVE], file["r_mat"][:LIVE]
            self.start, self.clinicians = file["d_0"][:LIVE], file["expert_policy"][:LIVE]
        self.mean_reward = (self.moves * self.rewards).sum(axis=-1)
        self.behaviour = 0.7 * self.clinicians + 0.3 / 25
        self.optimal = self.behaviour
        for _ in range(20):
            q = self.mean_reward + self.moves[..., :LIVE] @ self._values(self.optimal)
            self.optimal = np.eye(25)[q.round(12).argmax(axis=1)]

    def value(self, policy: np.ndarray) -> float:
        return float(self.start @ self._values(policy))

    def mixed(self, share: float) -> np.ndarray:
        return share * self.optimal + (1 - share) * self.behaviour

    def log(self, count: int, rng: np.random.Generator) -> Episodes:
        """The one feature is the state's number."""
        episode, state, steps = np.arange(count), rng.choice(LIVE, count, p=self.start), []
        while len(episode):
            action = sample(self.behaviour[state], rng)
            parts = np.array_split(np.arange(len(state)), len(state) // 5000 + 1)
            after = np.concatenate([sample(self.moves[state[p], action[p]], rng) for p in parts])
            steps.append([episode, state, action, after])
            episode, state = episode[after < LIVE], after[after < LIVE]
        columns = np.hstack(steps)
        episode, state, action, after = columns[:, np.argsort(columns[0], kind="stable")]
        return Episodes(
            obs=state[:, None].astype(float),
            action=action,
            reward=self.rewards[state, action, after].astype(float),
            next_obs=after[:, None].astype(float),
            terminated=after >= LIVE,
            lengths=np.bincount(episode),
            action_count=25,
            behavior_prob=self.behaviour[state, action],
        )

    def assess(self, log: Episodes, share: float, settings: EstimationSettings) -> Assessment:
        shown = replace(log, target_prob=self.mixed(share)[log.obs[:, 0].astype(int)])
        return assess(Estimand.of(shown, None, 1.0, int(log.lengths.max())), settings, 0)

    def _values(self, policy: np.ndarray) -> np.ndarray:
        moves = np.einsum("sa,sat->st", policy, self.moves[..., :LIVE])
        return np.linalg.solve(np.eye(LIVE) - moves, (policy * self.mean_reward).sum(axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dynamics", type=Path)
    parser.add_argument("--datasets", type=int, default=3)
    arguments = parser.parse_args()
    sepsis, settings = Sepsis(arguments.dynamics), EstimationSettings(resamples=200)
    truth = [sepsis.value(sepsis.mixed(share)) for share in SHARES]
    logs = (sepsis.log(50_000, np.random.default_rng(k)) for k in range(arguments.datasets))
    found = [[sepsis.assess(log, share, settings) for share in SHARES] for log in logs]

    print("| |", " | ".join(f"{share:.0%}" for share in SHARES), "| right order | covered |")
    print("| exact value |", " | ".join(f"{value:.4f}" for value in truth), "| | |")
    sizes = np.mean([[one.effective_sample_size for one in row] for row in found], axis=0)
    print("| effective sample size |", " | ".join(f"{size:,.0f}" for size in sizes), "| | |")
    for name in ESTIMATORS:
        estimates = [[one.estimates[name] for one in row] for row in found]
        values = np.array([[estimate.value for estimate in row] for row in estimates])
        errors = " | ".join(f"{error:.4f}" for error in abs(values - truth).mean(axis=0))
        ordered = (np.diff(values) > 0).all(axis=1).sum()
        covered = round(sum(score(row, truth)["coverage"] for row in estimates) * len(SHARES))
        print(f"| `{name}` | {errors} | {ordered} of {len(found)} | {covered} of {values.size} |")


if __name__ == "__main__":
    main()
