"""A driver behind a resistive wire, after Dartu, Menezes and Pileggi (IEEE TCAD 15(5), 1996).

The driver is a ramp behind a resistance, fitted to its table entry. A wire's time constant then
adds to the driver's own. Sign-off tools work this way wherever a wire has resistance, and the
slew that results can be a quarter more than the table's.
"""

import numpy as np

_NEWTON_STEPS = 22


def behind_wire(
    slew_ns: np.ndarray, pole_ns: np.ndarray, thresholds: tuple[float, float, float]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The waveform's slew, and how fast delay and slew grow with the wire's time constant.

    `slew_ns` is the table's and `pole_ns` is the driver's resistance times its load.
    """
    low, middle, high = thresholds
    pole_ns = np.maximum(pole_ns, 1e-4 * slew_ns)
    # In units of the pole, a waveform's shape depends on the ramp's length alone.
    ramps = np.geomspace(1e-3, 1e6, 4000)
    t_low, t_middle, t_high = (_crossing(level, ramps) for level in thresholds)
    wanted = slew_ns * (middle - low) / (high - low) / pole_ns

    def fitted(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(wanted, t_middle - t_low, values))

    def per_pole(times: np.ndarray) -> np.ndarray:
        return fitted(times - ramps * np.gradient(times, ramps))

    return fitted(t_high - t_low) * pole_ns, per_pole(t_middle), per_pole(t_high - t_low)


def _crossing(level: float, ramp: np.ndarray) -> np.ndarray:
    """When a ramp of this length, through a pole of time constant 1, reaches `level`."""
    after_ramp = ramp + np.log(-np.expm1(-ramp) / ramp / (1 - level))
    during = level * ramp + 1
    for _ in range(_NEWTON_STEPS):  # Newton's method on t - 1 + exp(-t) = level * ramp
        during -= (during + np.expm1(-during) - level * ramp) / -np.expm1(-during)
    return np.asarray(np.where(after_ramp > ramp, after_ramp, during))
