"""Reasons to distrust an estimate, as sentences for its reader."""

import numpy as np

from paretolab.ope.encoding import action_label, feature_names, in_quotes, schema_of
from paretolab.ope.episodes import Episodes, Floats

SMALL_SAMPLE = 30
_SMALL_SHARE = 0.05
EXTRAPOLATES = (
    "The log shows too little of where the policy goes: the fit rests on a few of the logged "
    "steps, or on values far from any of them. A shorter horizon or a lower discount needs less "
    "data, but misses what the plant does later."
)
NO_WEIGHTS = (
    "Importance sampling, dr and wdr are left out: a deterministic policy never takes exactly the "
    "logged continuous action, so every weight would be 0."
)


def missing_action_warnings(episodes: Episodes) -> list[str]:
    if episodes.continuous:
        return []
    if not len(missing := np.setdiff1d(np.arange(episodes.action_count), episodes.action)):
        return []
    schema = schema_of(episodes)
    names = (action_label(schema, action) for action in missing[:20])
    listed = ("; " if schema.action[1:] else ", ").join(names) + (
        " and others" if len(missing) > 20 else ""
    )
    return [f"The log never takes action {listed}, so it says nothing of a policy that does."]


def cut_warnings(episodes: Episodes, horizon: int) -> list[str]:
    if not (short := int((episodes.cut & (episodes.lengths < horizon)).sum())):
        return []
    return [
        f"{short} of {episodes.count} episodes are cut off before the horizon of "
        f"{horizon} steps. Importance sampling lets the longer episodes stand in for them, and "
        "counts nothing beyond the longest. dr and wdr correct nothing after a cut."
    ]


def group_warnings(episodes: Episodes) -> list[str]:
    if episodes.group_count >= SMALL_SAMPLE:
        return []
    return [
        f"There are only {episodes.group_count} independent episodes or groups, so the intervals "
        "are too narrow. Use a longer log, or in a study hold out more of it with ope_share."
    ]


def sample_size_warnings(effective_size: float) -> list[str]:
    if effective_size >= SMALL_SAMPLE:
        return []
    return [
        f"The effective sample size is under {SMALL_SAMPLE}: the policy is too unlike the "
        "behaviour policy, or the log too small, for importance sampling, dr, wdr and their "
        "intervals to be trusted."
    ]


def mean_weight_warnings(mean: float, standard_error: float) -> list[str]:
    """Weights average 1 only with the rare large ones, which no resample of a log can supply."""
    if mean >= min(0.99, 1 - 2 * standard_error):
        return []
    return [
        f"The importance weights average {mean:.2f}, not 1: the log lacks episodes that the policy "
        "would often make, so the intervals of importance sampling, dr and wdr may miss."
    ]


def unseen_warnings(share: float) -> list[str]:
    if share <= _SMALL_SHARE:
        return []
    return [
        f"{share:.0%} of the policy's steps take an action that the log does not show in that "
        "state. fqe and model value them as the behaviour policy's steps."
    ]


def wrap_warnings(episodes: Episodes) -> list[str]:
    """The learned dynamics give each change one normal distribution. Near the ends of an angle's
    range, its mean is drawn inwards by the rare jumps, and every step of a rollout adds that up."""
    moved = episodes.has_outcome & ~episodes.terminated
    names = feature_names(schema_of(episodes))
    wrapping = [
        names[at] if len(names) == episodes.features else f"obs_{at}"
        for at in range(episodes.features)
        if _wraps(episodes.obs[moved, at], episodes.next_obs[moved, at])
    ]
    return [
        f"model is biased: it cannot follow {in_quotes(wrapping)} round from one end of the range "
        "to the other. Use fqe, or log an angle as its sine and cosine."
    ] * bool(wrapping)


def _wraps(before: Floats, after: Floats) -> bool:
    """Whether a value passes through its range in small steps, and jumps between its ends in both
    directions. A switch skips the middle, and an hour of the day jumps one way, at a known time."""
    if not len(before) or not (span := np.ptp(before)):
        return False
    change, place = (after - before) / span, (before - before.min()) / span
    up, down, small = (change > 0.8).sum(), (change < -0.8).sum(), (abs(change) < 0.3).sum()
    between = len(change) - small - up - down
    passes = (abs(place - 0.5) < 0.25).mean() > _SMALL_SHARE
    return bool(up and down and between < up + down < small and passes)


def possible_returns(episodes: Episodes, discount: float, horizon: int) -> tuple[float, float]:
    """An episode lasts from one step to the horizon, which bounds its return."""
    steps = horizon if discount == 1 else (1 - discount**horizon) / (1 - discount)
    low, high = float(episodes.reward.min()), float(episodes.reward.max())
    return min(low, low * steps), max(high, high * steps)


def range_warnings(
    name: str, value: float, episodes: Episodes, discount: float, horizon: int
) -> list[str]:
    low, high = possible_returns(episodes, discount, horizon)
    slack = 0.01 * max(abs(low), abs(high))
    if low - slack <= value <= high + slack:
        return []
    return [
        f"{name} lies outside the range that the logged rewards allow, {low:.4g} to {high:.4g}."
    ]


def settling_warnings(earlier: float, final: float, scale: float) -> list[str]:
    """`scale` is the size of a typical logged return."""
    if abs(final - earlier) <= 0.1 * max(scale, abs(final)):
        return []
    return [
        f"fqe has not settled: it went from {earlier:.4g} to {final:.4g} in the last quarter of "
        "its steps. Give it more steps, or a shorter horizon."
    ]


def reach_warnings(reached: float, needed: float) -> list[str]:
    if reached >= needed:
        return []
    return [
        f"fqe has not settled: rewards can travel back about {reached:.0f} steps in it, and need "
        f"{needed:.0f}. Give it more steps, or a shorter horizon."
    ]


def spread_warnings(name: str, by_fold: Floats, scale: float) -> list[str]:
    if np.ptp(by_fold) <= 0.25 * max(scale, abs(by_fold).min()):
        return []
    return [
        f"The folds of {name} disagree, from {by_fold.min():.4g} to {by_fold.max():.4g}: the log "
        "shows too little of where the policy goes."
    ]
