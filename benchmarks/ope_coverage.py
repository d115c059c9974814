"""How often the 95% intervals cover the exact value, on the tests' chain of four states.

python benchmarks/ope_coverage.py [LOGS]
"""

import sys
from collections import Counter
from pathlib import Path

from paretolab.ope.estimation import assess
from paretolab.ope.settings import EstimationSettings

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from chains import Chain

EPISODES = 200


def main(logs: int) -> None:
    chain, covered = Chain(slip=0.2), Counter[str]()
    exact = chain.value(chain.target)
    settings = EstimationSettings(estimators=["pdis", "dr", "fqe"])
    for seed in range(logs):
        found = assess(chain.estimand(chain.log(EPISODES, seed), chain.target), settings, seed=0)
        covered.update(name for name, e in found.estimates.items() if e.low <= exact <= e.high)
    for name, count in covered.items():
        print(f"{name}: {count / logs:.1%} of {logs} logs")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
