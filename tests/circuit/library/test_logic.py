"""Truth tables against Python's own operators, one input row at a time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretolab.circuit.library import logic
from paretolab.circuit.library.logic import TRUE, compose, dual, parse_function

PINS = ["A", "B", "C", "D", "E1", "F[0]"]


def table_of(function):
    rows = ([row >> i & 1 for i in range(6)] for row in range(64))
    return sum((function(*bits) & 1) << row for row, bits in enumerate(rows))


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("A B + C", lambda a, b, c, *_: a & b | c),
        ("A + B * C", lambda a, b, c, *_: a | b & c),
        ("A ^ B & C", lambda a, b, c, *_: (a ^ b) & c),
        ("A | B ^ C", lambda a, b, c, *_: a | (b ^ c)),
        ("!A B'", lambda a, b, *_: ~a & ~b),
        ("(A+B)'(C)", lambda a, b, c, *_: ~(a | b) & c),
        ("A''", lambda a, *_: a),
        ("E1 !F[0]", lambda a, b, c, d, e, f: e & ~f),
        ("0 + A & 1", lambda a, *_: a),
    ],
)
def test_liberty_precedence(text, function):
    assert parse_function(text, PINS) == table_of(function)


def _compound(parts):
    signs = st.sampled_from([("&", "&"), ("*", "&"), (" ", "&"), ("+", "|"), ("|", "|"), "^^"])
    binary = st.builds(
        lambda x, sign, y: (f"({x[0]}{sign[0]}{y[0]})", f"({x[1]}{sign[1]}{y[1]})"),
        parts,
        signs,
        parts,
    )
    forms = st.sampled_from(["!{}", "{}'"])
    return binary | st.builds(lambda form, x: (form.format(x[0]), f"~{x[1]}"), forms, parts)


@given(st.recursive(st.sampled_from(list(zip(PINS, "abcdef", strict=True))), _compound))
def test_any_expression_equals_its_python_twin(twins):
    liberty, python = twins
    assert parse_function(liberty, PINS) == table_of(eval(f"lambda a, b, c, d, e, f: {python}"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(A & B", "not closed"),
        ("A & B)", "not opened"),
        ("A &", "ends early"),
        ("", "ends early"),
        ("A & IQ", "'IQ' is not an input pin"),
        ("(" * 5000, "nests deeper"),
        ("!" * 5000, "nests deeper"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_expression_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_function(text, PINS)


def test_named_gates():
    assert table_of(lambda a, b, *_: ~(a | b)) == logic.NOR
    assert table_of(lambda a, b, *_: ~(a ^ b)) == logic.XNOR
    assert table_of(lambda a, b, c, *_: ~((a | b) & c)) == logic.OAI21
    assert table_of(lambda a, b, c, d, *_: ~(a & b | c & d)) == logic.AOI22
    assert table_of(lambda a, b, c, *_: a + b + c >= 2) == logic.MAJORITY


@given(st.integers(0, TRUE), st.lists(st.integers(0, 255), min_size=6, max_size=6))
def test_compose_looks_each_bit_up_and_the_dual_inverts_both_ends(table, inputs):
    rows = [sum((x >> bit & 1) << i for i, x in enumerate(inputs)) for bit in range(8)]
    expected = sum((table >> row & 1) << bit for bit, row in enumerate(rows))
    assert compose(table, inputs, 255) == expected
    assert compose(dual(table), [255 ^ x for x in inputs], 255) == 255 ^ expected
