import numpy as np
import pytest
from matplotlib.image import imread
from random_routing import constructed, standard

from paretolab.routing.problems.drawing import draw_routes


@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_each_instance_gets_a_panel_with_its_start_marked(tmp_path, kind):
    instances = standard(kind, "dist", 20, 5, "test")
    draw_routes(
        tmp_path / "a.png", instances, constructed("nearest_neighbour", instances), ["$x_$"] * 5
    )
    orange = (np.abs(imread(tmp_path / "a.png")[..., :3] * 255 - (213, 94, 0)) < 2).all(axis=-1)
    panels = [panel for row in np.array_split(orange, 2) for panel in np.array_split(row, 3, 1)]
    assert [panel.any() for panel in panels] == [True] * 5 + [False]
