from itertools import count, product

import pytest
from pydantic import ValidationError

from paretolab.circuit.problem import Multiplier, VectorAdder


def test_full_width_is_the_least_that_holds_every_sum():
    for operands, bits in product(range(2, 65), (2, 3, 8)):
        unsigned, signed = (
            VectorAdder(operands=operands, bits=bits, full_width=True, signed=signed).width
            for signed in (False, True)
        )
        assert unsigned == next(w for w in count() if operands * (2**bits - 1) < 2**w)
        assert signed == next(w for w in count(1) if operands * 2 ** (bits - 1) <= 2 ** (w - 1))


def test_the_narrowest_arrival_wins_in_any_order():
    arrivals = {"a[2]": 0.1, "a": 0.3, "a[1:2]": 0.2, "b[3 : 2]": 0.5}
    for items in (arrivals.items(), reversed(arrivals.items())):
        problem = Multiplier(bits=4, constraints={"arrival_ns": dict(items)})
        assert list(problem.arrivals_ns().values()) == [0.3, 0.2, 0.1, 0.3, 0, 0, 0.5, 0.5]


@pytest.mark.parametrize("key", ["x", "a[4]", "a[4:0]", "a[-1]", "a[", ""])
def test_arrival_of_no_input_is_refused(key):
    with pytest.raises(ValidationError, match=r"The inputs are a\[3:0\] and b\[3:0\]"):
        Multiplier(bits=4, constraints={"arrival_ns": {key: 1}})
