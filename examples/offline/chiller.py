"""A chiller, and the rule that runs it. `python chiller.py FILE` writes data/chiller_export.csv."""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

GRADES, SETTINGS = ("A", "B"), ("OFF", "LOW", "HIGH")
IDEAL_C, POWER_KW, BATCH_HOURS = (5.5, 8.0), (0.0, 1.0, 2.4), 24


class Chiller(gym.Env):
    """The state is the supply's temperature, the load and the product's grade.

    An hour costs the compressor's energy, and that of reworking product which is off its ideal.
    """

    observation_space = gym.spaces.Box(np.array([-50, 0, 0]), np.array([80, 1, 1]), dtype=float)
    action_space = gym.spaces.Discrete(len(SETTINGS))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        rng = self.np_random
        self.state = np.array([rng.uniform(5, 9), rng.uniform(0.3, 0.9), rng.integers(2)])
        return self.state.copy(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        (temperature, load, grade), noise = self.state, self.np_random.normal(size=2)
        temperature += load - 0.6 * action + 0.1 * noise[0]
        self.state = np.array([temperature, np.clip(load + 0.04 * noise[1], 0.2, 1), grade])
        kwh = POWER_KW[action] + (temperature - IDEAL_C[int(grade)]) ** 2
        return self.state.copy(), -float(kwh), False, False, {"energy": POWER_KW[action]}


def thermostat(observation: np.ndarray) -> int:
    """It ignores the grade."""
    return int(np.digitize(observation[0], [6.4, 7.2]))


def export(path: Path, batches: int = 500) -> None:
    """As a historian would write it. Operators override the rule in one hour of five."""
    env, rng, time = Chiller(), np.random.default_rng(0), datetime(2025, 1, 6)
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["batch_id", "ts", "supply_temp", "load", "grade", "compressor", "kwh"])
        for batch in range(batches):
            state = env.reset(seed=batch)[0]
            for _ in range(BATCH_HOURS):
                action = rng.integers(3) if rng.random() < 0.2 else thermostat(state)
                seen = [f"{state[0]:.2f}", f"{state[1]:.2f}", GRADES[int(state[2])]]
                state, reward, *_ = env.step(action)
                when, time = f"{time:%Y-%m-%d %H:%M}", time + timedelta(hours=1)
                table.writerow([f"B{batch + 1}", when, *seen, SETTINGS[action], f"{-reward:.2f}"])


if __name__ == "__main__":
    export(Path(sys.argv[1]))
