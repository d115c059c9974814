"""Fitted Q evaluation for discrete states: dynamic programming on the logged frequencies.

That is also the exact mean of rollouts in those frequencies, so it serves as `model` too. Where the
policy takes an action that the log never shows in that state, it has the behaviour policy's value.
"""

import numpy as np
from scipy.sparse import csr_array

from paretolab.ope.diagnostics import unseen_warnings
from paretolab.ope.episodes import Flags, Floats, Ints
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimators.discrete_states import DiscreteStates
from paretolab.ope.estimators.fitted import FittedValues
from paretolab.ope.estimators.folds import Folds

MAX_TABLE = 50_000_000
"""States times steps of the horizon."""
_NO_MASS = 1e-12


def states_for(estimand: Estimand, setting: str) -> DiscreteStates | None:
    """A policy that varies within a state, with time or with history, splits that state."""
    states = DiscreteStates.find(estimand.episodes, setting)
    if states and abs(_policy_by_state(estimand, states)[states.of_row] - estimand.p).max() > 1e-3:
        states = DiscreteStates.find(estimand.episodes, setting, estimand.p.round(3))
    return states if states and states.count * estimand.horizon <= MAX_TABLE else None


def fit_table(estimand: Estimand, states: DiscreteStates, folds: Folds) -> FittedValues:
    episodes = estimand.episodes
    start, influence = np.zeros((2, episodes.count))
    residual, unseen = np.zeros(episodes.steps), 0.0
    for fold in range(folds.count):
        table = _Table(estimand, states, folds.of_row != fold)
        own = np.flatnonzero(folds.of_episode == fold)
        first = table.known(states.of_row[episodes.first[own]])
        start[own] = table.values[-1, first]
        rows = np.flatnonzero((folds.of_row == fold) & (episodes.time < estimand.horizon))
        residual[rows] = table.residuals(rows)
        by_row, share = table.influence(first, episodes.count)
        influence += episodes.total(by_row)
        unseen += share / folds.count
    warnings = tuple(unseen_warnings(unseen))
    return FittedValues(start=start, residual=residual, influence=influence, warnings=warnings)


def _policy_by_state(estimand: Estimand, states: DiscreteStates) -> Floats:
    policy = np.zeros((states.count, estimand.episodes.action_count))
    policy[states.of_row] = estimand.p
    return policy


class _Table:
    """Of the rows in `fitted`. A *pair* is a state with an action that they show in it. One more
    state, the last, stands for all that they do not show, and is the mean of their steps."""

    def __init__(self, estimand: Estimand, states: DiscreteStates, fitted: Flags) -> None:
        self._estimand, self._states, self._rows = estimand, states, np.flatnonzero(fitted)
        episodes, rows, anywhere = estimand.episodes, self._rows, states.count
        self._key = states.of_row * episodes.action_count + episodes.action
        self._keys, self._pair = np.unique(self._key[rows], return_inverse=True)
        state, action = np.divmod(self._keys, episodes.action_count)
        pairs = np.arange(len(self._keys))
        self._visits = np.bincount(self._pair)
        self._state_visits = np.bincount(state, self._visits, anywhere + 1)
        self._reward = np.bincount(self._pair, episodes.reward[rows]) / self._visits

        chosen = _policy_by_state(estimand, states)[state, action]
        self._unseen = 1 - np.bincount(state, chosen, anywhere + 1)
        chosen += self._unseen[state] * self._visits / self._state_visits[state]
        self._policy = csr_array(
            (
                np.append(chosen, self._visits / len(rows)),
                (np.append(state, np.full(len(pairs), anywhere)), np.tile(pairs, 2)),
            ),
            (anywhere + 1, len(pairs)),
        )

        self._next = self.known(states.next_of_row)
        self._goes_on = states.next_of_row >= 0
        self._shown = (estimand.shows_dynamics & (episodes.terminated | self._goes_on))[rows]
        self._outcomes = np.bincount(self._pair, self._shown)
        moved, stuck = self._shown & self._goes_on[rows], np.flatnonzero(self._outcomes == 0)
        # A pair whose outcome is never shown is taken to stay where it is.
        self._moves = estimand.discount * csr_array(
            (
                np.append(1 / self._outcomes[self._pair[moved]], np.ones(len(stuck))),
                (
                    np.append(self._pair[moved], stuck),
                    np.append(self._next[rows][moved], state[stuck]),
                ),
            ),
            (len(pairs), anywhere + 1),
        )

        self.values = np.zeros((estimand.horizon + 1, anywhere + 1))
        """By the steps that are left, and by state."""
        for left in range(1, estimand.horizon + 1):
            self.values[left] = self._policy @ (self._reward + self._moves @ self.values[left - 1])

    def known(self, state: Ints) -> Ints:
        return np.where(self._state_visits[state] > 0, state, self._states.count)

    def residuals(self, rows: Ints) -> Floats:
        """Of rows that were not fitted."""
        estimand, episodes = self._estimand, self._estimand.episodes
        left, state = estimand.horizon - episodes.time[rows], self.known(self._states.of_row[rows])
        pair = np.searchsorted(self._keys, self._key[rows]).clip(max=len(self._keys) - 1)
        seen = self._keys[pair] == self._key[rows]
        state_of_pair = self._keys // episodes.action_count
        q = np.empty(len(rows))
        order = np.argsort(left, kind="stable")
        for at in np.split(order, np.flatnonzero(np.diff(left[order])) + 1):
            by_pair = self._reward + self._moves @ self.values[left[at[0]] - 1]
            sums = np.bincount(state_of_pair, self._visits * by_pair, self._states.count + 1)
            sums[-1] = sums.sum()
            visits = np.where(state[at] < self._states.count, self._state_visits[state[at]], 0)
            behaviour = sums[state[at]] / np.where(visits > 0, visits, len(self._rows))
            q[at] = np.where(seen[at], by_pair[pair[at]], behaviour)
        later = self._goes_on[rows] * estimand.discount * self.values[left - 1, self._next[rows]]
        whole = episodes.terminated[rows] | self._goes_on[rows] | (left == 1)
        return np.where(whole, episodes.reward[rows] + later - q, 0.0)

    def influence(self, first: Ints, episode_count: int) -> tuple[Floats, float]:
        """Each row's first-order effect on the sum of the values of the states `first`, divided by
        `episode_count`. And the share of the policy's steps that the table has not seen."""
        estimand, rows, pair = self._estimand, self._rows, self._pair
        width = self._states.count + 1
        edges, edge = np.unique(pair * width + self._next[rows], return_inverse=True)
        edge_pair, edge_next = np.divmod(edges, width)
        mass = np.bincount(first, minlength=width) / episode_count
        use, expected = np.zeros((2, len(self._keys)))
        along = np.zeros(len(edges))
        unseen = total = 0.0
        for left in range(estimand.horizon, 0, -1):
            if mass.sum() < _NO_MASS:
                break
            unseen, total = unseen + float(mass @ self._unseen), total + mass.sum()
            taken = mass @ self._policy
            use += taken
            expected += taken * (self._moves @ self.values[left - 1])
            along += taken[edge_pair] * estimand.discount * self.values[left - 1, edge_next]
            mass = taken @ self._moves
        surprise = self._goes_on[rows] * along[edge] - expected[pair]
        by_row = np.zeros(estimand.episodes.steps)
        by_row[rows] = use[pair] * (
            estimand.episodes.reward[rows] - self._reward[pair]
        ) / self._visits[pair] + self._shown * surprise / self._outcomes[pair].clip(min=1)
        return by_row, unseen / total
