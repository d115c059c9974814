"""Reasons to distrust an estimate, as sentences for its reader."""

import numpy as np

from paretolab.ope.episodes import Episodes

SMALL_SAMPLE = 30


def missing_action_warnings(episodes: Episodes) -> list[str]:
    missing = np.setdiff1d(np.arange(episodes.action_count), episodes.action)
    if not len(missing):
        return []
    listed = ", ".join(map(str, missing[:20])) + (" and others" if len(missing) > 20 else "")
    return [f"The log never takes action {listed}, so it says nothing of a policy that does."]


def coverage_warnings(episodes: Episodes, horizon: int) -> list[str]:
    """What is wrong with the episodes, whichever policy they are used for."""
    warnings = missing_action_warnings(episodes)
    if short := int((~episodes.terminated[episodes.last] & (episodes.lengths < horizon)).sum()):
        warnings.append(
            f"{short} of {episodes.count} OPE episodes are cut off before the horizon of {horizon} "
            "steps. pdis and wpdis count no reward after the cut."
        )
    if episodes.group_count < SMALL_SAMPLE:
        warnings.append(
            f"The OPE set has only {episodes.group_count} independent episodes or groups, so its "
            "intervals are too narrow."
        )
    return warnings


def sample_size_warnings(effective_size: float) -> list[str]:
    if effective_size >= SMALL_SAMPLE:
        return []
    return [
        f"The effective sample size is under {SMALL_SAMPLE}: the policy is too unlike the logger, "
        "or the log too small, for pdis, wpdis and their intervals to be trusted."
    ]


def range_warnings(value: float, episodes: Episodes, discount: float, horizon: int) -> list[str]:
    """An episode lasts from one step to the horizon, which bounds its return."""
    steps = horizon if discount == 1 else (1 - discount**horizon) / (1 - discount)
    low, high = float(episodes.reward.min()), float(episodes.reward.max())
    low, high = min(low, low * steps), max(high, high * steps)
    slack = 0.01 * max(abs(low), abs(high))
    if low - slack <= value <= high + slack:
        return []
    return [f"fqe lies outside the range that the logged rewards allow, {low:.4g} to {high:.4g}."]


def settling_warnings(earlier: float, final: float, scale: float) -> list[str]:
    """`scale` is the size of a typical logged return."""
    if abs(final - earlier) <= 0.1 * max(scale, abs(final)):
        return []
    return [
        f"fqe has not settled: it went from {earlier:.4g} to {final:.4g} in the last quarter of "
        "its steps. Raise off_policy.fqe.steps."
    ]
