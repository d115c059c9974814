"""Small environments whose results are known."""

import itertools

import gymnasium as gym
import numpy as np
from gymnasium import spaces

OBSERVATIONS = {
    "box": lambda: spaces.Box(100, 900, (2, 2), np.float64),
    "integer box": lambda: spaces.Box(-3, 7, (3,), np.int32),
    "discrete": lambda: spaces.Discrete(5, start=2),
    "multi": lambda: spaces.MultiDiscrete([3, 4], start=[-1, 0]),
    "dict": lambda: spaces.Dict([("z", spaces.Box(0, 50, (2,))), ("a", spaces.Discrete(3))]),
    "tuple": lambda: spaces.Tuple([spaces.Box(-9, 0, (2,)), spaces.MultiBinary(2)]),
    "text": lambda: spaces.Text(3),
}
ACTIONS = {
    "box": lambda: spaces.Box(np.float32([[10, -4]]), np.float32([[30, 0]])),
    "double": lambda: spaces.Box(0.1, 0.7, (1,), np.float64),
    "unbounded": lambda: spaces.Box(0, np.inf, (1,)),
    "discrete": lambda: spaces.Discrete(3, start=-1),
    "multi": lambda: spaces.MultiDiscrete([[3, 2]], start=[[5, 0]]),
    "binary": lambda: spaces.MultiBinary(2),
}


class Spaces(gym.Env):
    """Random observations. It insists that each action lies in its space."""

    def __init__(self, obs="box", act="box"):
        self.observation_space, self.action_space = OBSERVATIONS[obs](), ACTIONS[act]()
        self._drawn = OBSERVATIONS[obs]()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._drawn.seed(int(self.np_random.integers(1000)))
        return self._drawn.sample(), {}

    def step(self, action):
        assert action in self.action_space, action
        return self._drawn.sample(), float(np.sum(action)) / 30, False, False, {}


class Dial(gym.Env):
    """It shows a number near 1,000, and pays for an action of that less 990. Of `info`, `gain` is
    the action and `cost` its square."""

    def __init__(self, discrete=False, nan_after=None):
        self.observation_space = spaces.Box(1000, 1002, (1,))
        self.action_space = spaces.Discrete(3, start=10) if discrete else spaces.Box(9, 13, (1,))
        self._nan_after, self._steps = nan_after, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._show(), {}

    def step(self, action):
        value = float(np.sum(action))
        reward = -abs(value - (self._shown - 990))
        self._steps += 1
        if self._nan_after and self._steps > self._nan_after:
            reward = np.nan
        return self._show(), reward, False, False, {"gain": value, "cost": value**2}

    def _show(self):
        self._shown = 1000 + int(self.np_random.integers(3))
        return np.float32([self._shown])


def exact(obs, offset=0.0):
    return obs - 990 + offset


class Counting:
    """9, 10, 11 and so on, within an episode."""

    def __init__(self):
        self._next = itertools.count(9)

    def __call__(self, obs):
        return next(self._next)


_calls = itertools.count()


def winding_up(obs):
    """Its memory outlives the episode."""
    return 12.5 + 1e-5 * next(_calls)


class SeedsSeen(Dial):
    seen: list = []  # noqa: RUF012

    def reset(self, *, seed=None, options=None):
        self.seen.append(seed)
        return super().reset(seed=seed)


class Wearing(Dial):
    """Its rewards change once it has been used for long, so a new copy cannot replay them."""

    def step(self, action):
        obs, reward, *rest = super().step(action)
        return obs, reward - (self._steps > 100), *rest


class Unseeded(Dial):
    def reset(self, *, seed=None, options=None):
        return self._show(), {}


class RightAtFirst(Dial):
    """It ignores its seed, but for the first that is tried: as if by chance, that one replays."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed if seed == 1 else next(_calls))


class Outside(Dial):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0] + 50, {}


class Doubles(Dial):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Dict({"level": self.observation_space})

    def _show(self):
        return {"level": super()._show().astype(float)}


class OldStep(Dial):
    def step(self, action):
        return super().step(action)[:4]


class Sharing(Dial):
    """All its copies have one state."""

    def _show(self):
        Sharing._shown = 1000 + self.np_random.uniform(0, 2)
        return np.float32([self._shown])


gym.register("Dial-v0", Dial, reward_threshold=-1.0, max_episode_steps=5)
