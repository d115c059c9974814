"""What the learning curves show, read from the figure before it is saved."""

import numpy as np
import pandas as pd
import pytest

from paretolab.report.charts import draw_curve


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    figures = []

    def save(figure, path, **_):
        figures.append(figure)
        path.touch()

    def drawn(**columns):
        curves = pd.DataFrame(columns)
        draw_curve(tmp_path / "curve.png", curves, "Return", list(curves["method"].unique()))
        return figures[0]

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", save)
    return drawn


def test_long_names_that_differ_only_in_the_middle_stay_apart_in_the_legend(drawn):
    names = [f"ppo-learning_rate={rate}-batch_size=128-gamma=0.99" for rate in (0.1, 0.2)]
    (legend,) = drawn(method=names, seed=0, step=1, value=[1.0, 2.0]).legends
    assert [text.get_text().replace("\n", "") for text in legend.texts] == names


def test_a_mean_is_set_apart_once_a_seed_has_ended(drawn):
    figure = drawn(method="a", seed=[0, 0, 1, 1, 1], step=[1, 2, 1, 2, 3], value=[5.0, 8, 1, 2, 3])
    solid, faint = figure.axes[0].lines
    np.testing.assert_array_equal(solid.get_ydata(), [3, 5, np.nan])
    np.testing.assert_array_equal(faint.get_ydata(), [np.nan, np.nan, 3])
