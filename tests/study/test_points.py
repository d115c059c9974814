"""A domain's scores, and its candidates for the Pareto test."""

import math

import pytest

from paretolab.errors import InputError
from paretolab.study.domain import Evaluation, Point, Score


@pytest.mark.parametrize("name", ["seed", "label", "on_front"])
def test_a_value_may_not_take_the_name_of_a_column(name):
    with pytest.raises(InputError, match=f"cannot have the key '{name}'"):
        Point("test", "a", {"area": 1.0, name: 7})


def test_a_score_has_one_value_in_a_case():
    Evaluation([Score("test", "cost", math.nan)] * 2 + [Score("validation", "cost", 1)])
    with pytest.raises(InputError, match="two values of 'cost' in the case 'test'"):
        Evaluation([Score("test", "cost", 1), Score("test", "cost", 3)])
