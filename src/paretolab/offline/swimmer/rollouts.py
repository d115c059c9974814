"""Running a policy in the simulator."""

from dataclasses import replace

import numpy as np

from paretolab.offline.policies.policy import Policy
from paretolab.offline.swimmer import rules
from paretolab.offline.swimmer.conditions import RAW
from paretolab.offline.swimmer.simulator import Swimmers
from paretolab.ope.episodes import Episodes, Floats
from paretolab.rl.sampling import sample


def record(policy: Policy, swimmers: Swimmers, steps: int, rng: np.random.Generator) -> Episodes:
    """A raw log in which every swimmer goes on for `steps`, even past its target."""
    count = len(swimmers.raw)
    raw = np.empty((count, steps + 1, RAW))
    action = np.empty((count, steps), np.int64)
    probability = np.empty((count, steps))
    raw[:, 0] = swimmers.raw
    for step in range(steps):
        p = policy.probabilities(rules.features(swimmers.raw), swimmers.allowed())
        action[:, step] = sample(p, rng)
        probability[:, step] = p[np.arange(count), action[:, step]]
        swimmers.step(action[:, step], rng)
        raw[:, step + 1] = swimmers.raw
    next_raw = raw[:, 1:].reshape(-1, RAW)
    return Episodes(
        obs=raw[:, :-1].reshape(-1, RAW),
        action=action.ravel(),
        reward=rules.outcome(next_raw)[0],
        next_obs=next_raw,
        terminated=np.zeros(count * steps, bool),
        lengths=np.full(count, steps),
        action_count=len(rules.ACTIONS),
        behavior_prob=probability.ravel(),
    )


def until_arrival(raw: Episodes) -> Episodes:
    """Score a raw log against the targets that it holds, and end each episode where it arrives."""
    reward, arrived = rules.outcome(raw.next_obs)
    lengths = np.minimum.reduceat(
        np.where(arrived, raw.time + 1, raw.lengths[raw.episode]), raw.first
    )
    return replace(raw, reward=reward, terminated=arrived).take(np.arange(raw.count), lengths)


def roll_out(policy: Policy, swimmers: Swimmers, steps: int, rng: np.random.Generator) -> Episodes:
    return until_arrival(record(policy, swimmers, steps, rng))


def returns(
    policy: Policy, swimmers: Swimmers, steps: int, discount: float, rng: np.random.Generator
) -> Floats:
    """Those of `roll_out`, without its log, and without asking the policy after an arrival."""
    total, swimming = np.zeros(len(swimmers.raw)), np.ones(len(swimmers.raw), bool)
    for step in range(steps):
        allowed = swimmers.allowed()
        p = allowed.astype(float)
        p[swimming] = policy.probabilities(
            rules.features(swimmers.raw[swimming]), allowed[swimming]
        )
        swimmers.step(sample(p, rng), rng)
        reward, arrived = rules.outcome(swimmers.raw[swimming])
        total[swimming] += discount**step * reward
        swimming[swimming] = ~arrived
        if not swimming.any():
            break
    return total
