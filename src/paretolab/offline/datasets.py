"""The dataset stage: from logs to the training set, the expert set and the OPE set.

Each is a job of its own, and each repeats the same seeded split of the same source.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.offline.logs.files import read_log
from paretolab.offline.logs.joining import read_logs
from paretolab.offline.logs.log import Log, as_actions, check_rewards
from paretolab.offline.logs.parquet_table import write_parquet
from paretolab.offline.logs.text_formats import write_buffer, write_sequences
from paretolab.offline.problems import LogProblem, Role, SwimmerProblem
from paretolab.offline.swimmer import relabelling, rollouts, task
from paretolab.offline.swimmer.conditions import Simulator
from paretolab.offline.swimmer.simulator import Swimmers
from paretolab.offline.swimmer.steering import SteeringPolicy
from paretolab.ope.diagnostics import missing_action_warnings
from paretolab.ope.episodes import Episodes
from paretolab.ope.settings import OffPolicySettings
from paretolab.study.context import Context, named_rng

AnyProblem = SwimmerProblem | LogProblem

STEMS = {"train": "train_dataset", "expert": "expert_dataset", "ope": "sequence_for_ope"}
_HELD_OUT, _CONFIRMATION = "expert_held_out.parquet", "confirmation.parquet"


def load(name: str, folders: Mapping[str, Path]) -> Episodes:
    return read_log(folders[name] / f"{STEMS[name]}.parquet").episodes


def load_held_out_expert(folders: Mapping[str, Path]) -> Episodes | None:
    path = folders["expert"] / _HELD_OUT
    return read_log(path).episodes if path.exists() else None


def load_confirmation(folders: Mapping[str, Path]) -> Episodes | None:
    path = folders["ope"] / _CONFIRMATION
    return read_log(path).episodes if path.exists() else None


def build_train(problem: AnyProblem, context: Context) -> None:
    source = _source(problem, "base", context)
    if not problem.sources("base"):
        _write_twins(context.folder / "raw_base", source)
    episodes = _split(problem, "base", source)[0]
    episodes = _relabelled(problem, "train", episodes, context)
    if unknown := int((~episodes.has_outcome).sum()):
        context.recorder.note(
            f"The log lacks the next state of {unknown} training steps that end an episode without "
            "being terminal. SAC uses each only as the next state of the step before it."
        )
    for warning in missing_action_warnings(episodes):
        context.recorder.note(f"Training set: {warning}")
    _write_twins(context.folder / STEMS["train"], _observed(problem, episodes))


def build_expert(problem: AnyProblem, context: Context) -> None:
    """Targets stay where they are: the expert's actions would be wrong for any other."""
    source = _source(problem, "expert", context)
    if not problem.sources("expert"):
        _write_twins(context.folder / "raw_expert", source)
    if isinstance(problem, SwimmerProblem) and source.features == task.RAW:
        logged, source = source.steps, rollouts.until_arrival(source)
        if source.steps < logged:
            context.recorder.note(
                f"The expert set leaves out {logged - source.steps} steps that follow an arrival."
            )
    kept, held = _split(problem, "expert", _observed(problem, source))
    _write_twins(context.folder / STEMS["expert"], kept)
    if held.count:
        write_parquet(context.folder / _HELD_OUT, held)
    elif problem.ope_share:
        context.recorder.note("The expert log has too few episodes to hold any out.")


def build_ope(problem: AnyProblem, settings: OffPolicySettings, context: Context) -> None:
    """The held-out episodes: some to select a policy by, and the others to confirm it."""
    source = _source(problem, "base", context)
    if source.behavior_prob is None:
        from paretolab.ope.behaviour_policy import ESTIMATED_NOTE, estimate_probabilities

        # The logger saw the targets as they were logged, so this comes before they are shifted.
        seen = _observed(problem, source)
        logged = estimate_probabilities(seen, problem.data_seed, settings.states)
        source = replace(source, behavior_prob=logged)
        context.recorder.note(ESTIMATED_NOTE)
    held = _split(problem, "base", source)[1]
    episodes = _observed(problem, _relabelled(problem, "ope", held, context))
    if (share := settings.selection.confirmation_share) and held.group_count >= 4:
        kept_back = int(np.clip(round(share * held.group_count), 2, held.group_count - 2))
        episodes, confirmation = episodes.split(kept_back, problem.data_seed)
        write_parquet(context.folder / _CONFIRMATION, confirmation)
    write_sequences(context.folder / f"{STEMS['ope']}.txt", episodes)
    write_parquet(context.folder / f"{STEMS['ope']}.parquet", episodes)


def comparison_log(problem: AnyProblem, path: Path, action_count: int) -> Episodes:
    """A log to measure agreement on, with its targets as logged."""
    log = read_log(path)
    if isinstance(problem, LogProblem):
        return _with_action_count(log, action_count)
    return relabelling.as_features(relabelling.checked(log, needs_outcomes=False), None)


def _relabelled(problem: AnyProblem, name: str, episodes: Episodes, context: Context) -> Episodes:
    if isinstance(problem, LogProblem) or episodes.features != task.RAW:
        return episodes
    copies, shift = getattr(problem, f"{name}_copies"), getattr(problem, f"{name}_shift")
    if problem.simulator and problem.simulator.waypoints > 1:
        context.recorder.note("A route depends on the swimmer's motion, so it is not relabelled.")
        copies, shift = 1, 0.0
    rng = named_rng(problem.data_seed, f"{name} shifts")
    return relabelling.relabel(episodes, copies, shift, rng)


def _source(problem: AnyProblem, role: Role, context: Context) -> Episodes:
    if isinstance(problem, SwimmerProblem) and not problem.sources(role):
        return relabelling.with_masks(_simulated(problem, role))
    log = read_logs(list(context.files.values()))
    for note in log.notes:
        context.recorder.note(note)
    if role == "base" and not log.has_rewards:
        raise InputError(
            f"{log.path}: a state log has no rewards, which SAC and OPE need. Give a log with "
            "rewards as 'base', or set ope_share to 0 and use cloning alone."
        )
    if role == "base" and problem.ope_share:
        check_rewards(log)
    if isinstance(problem, LogProblem):
        return _with_action_count(log, problem.actions)
    episodes = relabelling.checked(log)
    if episodes.features == task.SHORT and problem.features == task.FULL:
        raise InputError(f"{log.path}: it has 12 features, not 15. Set features to 12.")
    if episodes.features != task.RAW:
        context.recorder.note(
            f"{log.path.name} holds features, not raw states, so its targets and rewards stay as "
            "logged."
        )
    return episodes


def _with_action_count(log: Log, count: int | None) -> Episodes:
    episodes = log.episodes
    if count is None or count == episodes.action_count:
        return episodes
    as_actions(episodes.action.astype(float), log.where, count)
    if any(c is not None for c in (episodes.next_allowed, episodes.target_prob)):
        raise InputError(
            f"{log.path}: its columns describe {episodes.action_count} actions, but the problem's "
            f"'actions' is {count}. Remove that setting."
        )
    return replace(episodes, action_count=count)


def _simulated(problem: SwimmerProblem, role: Role) -> Episodes:
    """The base logger swims on past its target, so that shifted copies last the whole time."""
    count, random_share, run = {
        "base": (problem.base_episodes, problem.base_random_share, rollouts.record),
        "expert": (problem.expert_episodes, problem.expert_random_share, rollouts.roll_out),
    }[role]
    rng = named_rng(problem.data_seed, role)
    simulator = problem.simulator or Simulator()
    swimmers = Swimmers.with_fresh_targets(count, simulator, rng)
    return run(SteeringPolicy(random_share), swimmers, simulator.time_limit, rng)


def _split(problem: AnyProblem, role: Role, source: Episodes) -> tuple[Episodes, Episodes]:
    """Intervals and cross-fitting need two held-out groups, and training needs one more."""
    groups = source.group_count
    if not problem.ope_share or (groups < 3 and role == "expert"):
        return source.split(0, problem.data_seed)
    if groups < 3:
        raise InputError(
            f"{', '.join(problem.sources(role))}: it has {groups} episode(s) or group(s), and "
            "holding some out for OPE takes at least 3. Set the problem's ope_share to 0."
        )
    held = int(np.clip(round(problem.ope_share * groups), 2, groups - 1))
    return source.split(held, problem.data_seed)


def _observed(problem: AnyProblem, episodes: Episodes) -> Episodes:
    if isinstance(problem, SwimmerProblem):
        return relabelling.as_features(episodes, problem.features)
    return episodes


def _write_twins(stem: Path, episodes: Episodes) -> None:
    """The stages read the table. The text, which holds less, is for other tools."""
    write_parquet(stem.with_suffix(".parquet"), episodes)
    if episodes.has_outcome.all():
        write_buffer(stem.with_suffix(".txt"), episodes)
