"""Slurm's job states, put into the few words that Snakemake's plugin acts on.

The plugin waits for ever on any state that it does not know, and on a job that is not listed.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache

from paretolab.pipeline.cluster import slurm

_UNKNOWN_ENDINGS = ("PREEMPTED", "REVOKED", "SPECIAL_EXIT", "LAUNCH_FAILED", "RECONFIG_FAIL")
MAY_BE_REQUEUED = ("PREEMPTED", "NODE_FAIL", "REVOKED")
"""Such a job has ended unless Slurm has put it back in a queue, perhaps another cluster's."""
HELD = ("REQUEUE_HOLD", "RESV_DEL_HOLD")
MAX_ABSENCES = 3
"""How often in a row a job may be missing from Slurm's answer before it counts as forgotten."""


class States:
    def __init__(
        self, name: str, clusters: Callable[[], list[str]], say: Callable[[str], None]
    ) -> None:
        """`name` is what the names of the workflow's jobs start with."""
        self._name = name
        self._clusters = clusters
        self._say = say
        self._absences = Counter[str]()
        self.last: dict[str, str] = {}
        """What Slurm itself last said of each job."""

    def translate(self, answer: Mapping[str, str]) -> dict[str, str]:
        live = cache(lambda: slurm.live_jobs(self._name, self._clusters()))
        translated = {}
        for number in self.last.keys() - answer.keys():
            self._absences[number] += 1
            if self._absences[number] >= MAX_ABSENCES:
                translated[number] = "UNKNOWN"  # the plugin then goes by the job's output
        for number, text in answer.items():
            state = re.split(r"[\s+]", text)[0]  # as in `CANCELLED by 1000` and `CANCELLED+`
            if state in HELD and self.last.get(number) != state:
                self._say(f"Slurm holds job {number} ({state}). Release it, or cancel it to retry.")
            self.last[number] = state
            del self._absences[number]
            translated[number] = "PENDING"
            with suppress(slurm.Unanswered):  # it is asked again at the next look
                translated[number] = _for_the_plugin(number, state, live)
        return translated


def _for_the_plugin(number: str, state: str, live: Callable[[], dict[str, list[str]]]) -> str:
    if state == "SPECIAL_EXIT":  # it failed and is held, so a release would run it beside its retry
        slurm.cancel({cluster: [number] for cluster, ids in live().items() if number in ids})
    if state in MAY_BE_REQUEUED and any(number in ids for ids in live().values()):
        return "PENDING"
    return "CANCELLED" if state in _UNKNOWN_ENDINGS else state
