"""The evaluator that a study's settings name."""

from pathlib import Path

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.search.evaluators.cache import Cache
from paretolab.circuit.search.evaluators.direct import DirectEvaluator
from paretolab.circuit.search.evaluators.interface import Evaluator
from paretolab.circuit.search.evaluators.synthesis import SynthesisEvaluator
from paretolab.circuit.settings.evaluation import Direct, Synthesis


def evaluator_for(bench: Bench, settings: Direct | Synthesis, cache: Path) -> Evaluator:
    if isinstance(settings, Synthesis):
        return SynthesisEvaluator(bench, settings, Cache(cache))
    return DirectEvaluator(bench)
