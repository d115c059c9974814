"""Dividing a log's states into regions by how a policy's actions differ from the logged ones."""

from collections.abc import Callable

import numpy as np

from paretolab.ope.action_shares import in_chunks
from paretolab.ope.departures import tree, wording
from paretolab.ope.departures.record import Rule
from paretolab.ope.encoding import action_label, schema_of
from paretolab.ope.episodes import Episodes, Flags, Floats, Ints
from paretolab.ope.schema import Schema

MOST_RULES = 16
_NEAR = 0.1
_FITTED_VALUES, _FITTED_ROWS = 5_000_000, (2000, 50_000)


def discrete_rules(
    episodes: Episodes, probabilities: Callable[[Floats, Flags], Floats], rng: np.random.Generator
) -> list[Rule]:
    """There are none if no step had a choice."""
    schema, count = _schema(episodes), episodes.action_count
    decisions = np.flatnonzero(episodes.decisions)
    if not len(decisions):
        return []

    def policy(rows: Ints) -> Floats:
        return probabilities(episodes.obs[rows], episodes.mask(rows))

    fitted = _sample(decisions, episodes.features * count, rng)
    difference = np.array(policy(fitted), float)
    difference[np.arange(len(fitted)), episodes.action[fitted]] -= 1
    rules = []
    for path in tree.grow(episodes.obs[fitted], difference, MOST_RULES):
        rows = decisions[tree.meets(episodes.obs, path)[decisions]]
        logged = np.bincount(episodes.action[rows], minlength=count)
        taken = np.sum([policy(part).sum(axis=0) for part in in_chunks(rows, count)], axis=0)
        less, more = int((taken - logged).argmin()), int((taken - logged).argmax())
        changed = float(abs(taken - logged).sum()) / 2
        if changed < 0.5:
            less = more = int(logged.argmax())
        rules.append(
            Rule(
                where=wording.where(path, schema, episodes.obs[rows]),
                steps=len(rows),
                changed=changed / len(rows),
                from_action=action_label(schema, less),
                from_in_log=logged[less] / len(rows),
                from_in_policy=taken[less] / len(rows),
                to_action=action_label(schema, more),
                to_in_log=logged[more] / len(rows),
                to_in_policy=taken[more] / len(rows),
                support=int(logged[more]),
            )
        )
    return _ordered(rules)


def continuous_rules(episodes: Episodes, actions: Floats, rng: np.random.Generator) -> list[Rule]:
    """`actions` are the policy's at every logged state."""
    schema, span = _schema(episodes), np.ptp(episodes.action, axis=0)
    span = np.where(span > 0, span, 1.0)
    difference = (actions - episodes.action) / span
    fitted = _sample(np.arange(episodes.steps), episodes.features * len(span), rng)
    rules = []
    for path in tree.grow(episodes.obs[fitted], difference[fitted], MOST_RULES):
        rows = tree.meets(episodes.obs, path)
        rules.append(
            Rule(
                where=wording.where(path, schema, episodes.obs[rows]),
                steps=int(rows.sum()),
                changed=abs(difference[rows].mean(axis=0)).max(),
                from_action=wording.amounts(schema, episodes.action[rows].mean(axis=0), span),
                to_action=wording.amounts(schema, actions[rows].mean(axis=0), span),
                support=int((abs(difference[rows]) <= _NEAR).all(axis=1).sum()),
            )
        )
    return _ordered(rules)


def _schema(episodes: Episodes) -> Schema:
    """A problem may make features of its own, which the log's names do not describe."""
    schema = schema_of(episodes)
    if schema.features == episodes.features:
        return schema
    return schema.model_copy(update={"state": Schema.numbered(episodes.features, 0).state})


def _sample(rows: Ints, values_in_row: int, rng: np.random.Generator) -> Ints:
    return rng.permutation(rows)[: np.clip(_FITTED_VALUES // values_in_row, *_FITTED_ROWS)]


def _ordered(rules: list[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: -rule.changed * rule.steps)
