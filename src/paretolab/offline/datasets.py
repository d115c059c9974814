"""The dataset stage: from logs to the training set, the expert set and the OPE set.

Each is a job of its own, and each repeats the same seeded split of the same source.

Under a study's `dataset/`:

    log/buffer.txt                  the whole log of `kind: gymnasium`
    train/train_dataset.txt         the base log's training episodes
    expert/expert_dataset.txt       the expert log's training episodes
    expert/expert_held_out.parquet  its others
    ope/sequence_for_ope.txt        the base log's held-out episodes that select a policy
    ope/confirmation.parquet        those that confirm it

Each text file has a Parquet twin, which also holds names, masks, groups and probabilities, and
which the stages read. A text file is left out where its format cannot hold the episodes.
Categories, medians and ranges come from the training episodes alone. Only the set of discrete
actions comes from the whole log, since every held-out step must be valued.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.offline.logs.files import read_file
from paretolab.offline.logs.log import Log, check_rewards
from paretolab.offline.logs.reading import Reading
from paretolab.offline.logs.table_writing import write_parquet
from paretolab.offline.logs.text_formats import write_buffer, write_sequences
from paretolab.offline.problems.problem import OfflineProblem, Role
from paretolab.ope.conforming import conform
from paretolab.ope.diagnostics import missing_action_warnings
from paretolab.ope.encoding import learn_schema
from paretolab.ope.episodes import Episodes
from paretolab.ope.settings import OffPolicySettings
from paretolab.study.context import Context

STEMS = {
    "log": "buffer",
    "train": "train_dataset",
    "expert": "expert_dataset",
    "ope": "sequence_for_ope",
}
_HELD_OUT, _CONFIRMATION = "expert_held_out.parquet", "confirmation.parquet"


def load(name: str, folders: Mapping[str, Path]) -> Episodes:
    return _read(folders[name] / f"{STEMS[name]}.parquet")


def load_held_out_expert(folders: Mapping[str, Path]) -> Episodes | None:
    path = folders["expert"] / _HELD_OUT
    return _read(path) if path.exists() else None


def load_confirmation(folders: Mapping[str, Path]) -> Episodes | None:
    path = folders["ope"] / _CONFIRMATION
    return _read(path) if path.exists() else None


def _read(path: Path) -> Episodes:
    return read_file(path, Reading(is_dataset=True)).episodes


def build_log(problem: OfflineProblem, context: Context, most: int | None = None) -> None:
    _write_twins(context.folder / STEMS["log"], problem.shared_log(context, most))


def build_train(problem: OfflineProblem, context: Context, horizon: int | None) -> None:
    source = _source(problem, "base", context, horizon)
    if not (problem.sources("base") or problem.shares_its_log):
        _write_twins(context.folder / "raw_base", source)
    episodes = _parts(problem, "base", source, context)[0]
    episodes = problem.relabelled("train", episodes, context.recorder.note)
    if unknown := int((~episodes.has_outcome).sum()):
        context.recorder.note(
            f"The log lacks the next state of {unknown} training steps that end an episode without "
            "being terminal. Learners of values use each only as the next state of the step "
            "before it."
        )
    for warning in missing_action_warnings(episodes):
        context.recorder.note(f"Training set: {warning}")
    _write_twins(context.folder / STEMS["train"], problem.observed(episodes))


def build_expert(problem: OfflineProblem, context: Context, horizon: int | None) -> None:
    source = _source(problem, "expert", context, horizon)
    if not (problem.sources("expert") or problem.shares_its_log):
        _write_twins(context.folder / "raw_expert", source)
    source = problem.demonstrations(source, context.recorder.note)
    kept, held = _parts(problem, "expert", problem.observed(source), context)
    _write_twins(context.folder / STEMS["expert"], kept)
    if held.count:
        write_parquet(context.folder / _HELD_OUT, held)
    elif problem.ope_share:
        context.recorder.note("The expert log has too few episodes to hold any out.")


def build_ope(
    problem: OfflineProblem, settings: OffPolicySettings, context: Context, horizon: int | None
) -> None:
    """The held-out episodes: some to select a policy by, and the others to confirm it."""
    source = _source(problem, "base", context, horizon)
    if source.behavior_prob is None and not source.continuous:
        from paretolab.ope.behaviour_policy import ESTIMATED_NOTE, estimate_probabilities

        # The behaviour policy saw the states as they were logged, so this precedes relabelling.
        seen = problem.observed(source)
        logged = estimate_probabilities(seen, problem.data_seed, settings.states)
        source = replace(source, behavior_prob=logged)
        context.recorder.note(ESTIMATED_NOTE)
    held = _parts(problem, "base", source, context)[1]
    episodes = problem.observed(problem.relabelled("ope", held, context.recorder.note))
    if (share := settings.selection.confirmation_share) and held.group_count >= 4:
        kept_back = int(np.clip(round(share * held.group_count), 2, held.group_count - 2))
        episodes, confirmation = episodes.split(kept_back, problem.data_seed)
        write_parquet(context.folder / _CONFIRMATION, confirmation)
    if not episodes.continuous:
        write_sequences(context.folder / f"{STEMS['ope']}.txt", episodes)
    write_parquet(context.folder / f"{STEMS['ope']}.parquet", episodes)


def _source(problem: OfflineProblem, role: Role, context: Context, horizon: int | None) -> Episodes:
    if problem.shares_its_log:
        return load("log", context.datasets)
    if not problem.sources(role):
        return problem.simulated_log(role)
    log = problem.windowed(problem.read(*context.files.values()), role, horizon)
    if role == "expert" and "train" in context.datasets:
        log = encoded_as(log, load("train", context.datasets))
    for note in log.notes:
        context.recorder.note(note)
    if role == "base" and not log.has_rewards:
        raise InputError(
            f"{log.path}: a state log has no rewards, which the learners and OPE need. Give a "
            "log with rewards as 'base', or set ope_share to 0 and use cloning alone."
        )
    if role == "base" and problem.ope_share:
        check_rewards(log)
    return problem.checked(log, context.recorder.note)


def encoded_as(log: Log, like: Episodes) -> Log:
    """With the features and the action ids of another log's dataset."""
    episodes, notes = conform(log.episodes, like.schema or learn_schema(like), log.where)
    named = (f"In {log.path.name}, {note}" for note in notes)
    return replace(log, episodes=replace(episodes, schema=like.schema), notes=(*log.notes, *named))


def _parts(
    problem: OfflineProblem, role: Role, source: Episodes, context: Context
) -> tuple[Episodes, Episodes]:
    """The part to train on and the part held out, both encoded as the first alone suggests."""
    kept, held = _split(problem, role, source)
    if not (source.schema and problem.sources(role)) or "train" in context.datasets:
        return kept, held
    schema = learn_schema(kept)
    if held.count:
        held, notes = conform(held, schema)
        for note in notes:
            context.recorder.note(f"In the held-out episodes, {note}")
    return conform(kept, schema)[0], held


def _split(problem: OfflineProblem, role: Role, source: Episodes) -> tuple[Episodes, Episodes]:
    """Intervals and cross-fitting need two held-out groups, and training needs one more."""
    groups = source.group_count
    if not problem.ope_share or (groups < 3 and role == "expert"):
        return source.split(0, problem.data_seed)
    if groups < 3:
        raise InputError(
            f"{', '.join(problem.sources(role))}: it has {groups} episode(s) or group(s), and "
            "holding some out for OPE takes at least 3. Set the problem's ope_share to 0"
            + (", or its window to cut them into shorter ones." if problem.may_never_stop else ".")
        )
    held = int(np.clip(round(problem.ope_share * groups), 2, groups - 1))
    return source.split(held, problem.data_seed)


def _write_twins(stem: Path, episodes: Episodes) -> None:
    """The stages read the table. The text, which holds less, is for other tools."""
    write_parquet(stem.with_suffix(".parquet"), episodes)
    if episodes.has_outcome.all():
        write_buffer(stem.with_suffix(".txt"), episodes)
