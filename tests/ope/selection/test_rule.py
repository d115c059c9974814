import math

import pytest
from pydantic import ValidationError

from paretolab.ope.assessment import Assessment, Bounded, Estimated
from paretolab.ope.selection.rule import Candidate, Selection, ranked
from paretolab.ope.selection.scores import score
from paretolab.ope.settings import OffPolicySettings, Rule

BY_VALUE = Rule("fqe", "value")


def bounded(value, half):
    return Bounded(value=value, low=value - half, high=value + half)


def assessment(value, half=1, warnings=()):
    """The behaviour policy's return is 0."""
    own = bounded(value, half)
    fqe = Estimated(**dict(own), gain=own, warnings=warnings)
    sizes = {"episodes": 50, "groups": 50, "horizon": 9, "effective_sample_size": 5}
    return Assessment(**sizes, discount=1, logger_return=0, estimates={"fqe": fqe}, warnings=[])


CANDIDATES = [
    Candidate(method="poor", seed=0, assessment=assessment(-9)),
    Candidate(method="steady", seed=0, assessment=assessment(5)),
    Candidate(method="bold", seed=1, step=30, assessment=assessment(6, half=4)),
    Candidate(method="rule", seed=0, trained=False, assessment=assessment(8)),
]


@pytest.mark.parametrize(
    ("by", "winner", "rival"),
    [
        ("value", "bold/seed-1/step-30", "steady/seed-0"),
        ("low", "steady/seed-0", "bold/seed-1/step-30"),
    ],
)
def test_the_rule_picks_a_trained_policy_and_names_what_may_be_better(by, winner, rival):
    rule = Rule("fqe", by)
    selection = Selection.of(ranked(CANDIDATES, rule), rule, assessment(4))
    assert (selection.selected, selection.reliable, selection.rivals) == (winner, True, (rival,))
    assert selection.better_baselines == ("rule/seed-0",)


@pytest.mark.parametrize(
    ("confirmation", "reason"),
    [
        (assessment(0.5), "not shown to beat the behaviour policy"),
        (assessment(5, warnings=["fqe has not settled."]), "In confirmation: fqe has not settled."),
        (None, "No episodes were kept back"),
    ],
)
def test_a_winner_that_is_not_confirmed_is_not_reliable(confirmation, reason):
    selection = Selection.of(ranked(CANDIDATES, BY_VALUE), BY_VALUE, confirmation)
    assert not selection.reliable
    assert reason in selection.reasons[0]


def test_baselines_alone_select_nothing():
    assert Selection.of(CANDIDATES[3:], BY_VALUE, None).selected is None


def test_the_biased_estimator_never_selects():
    assert OffPolicySettings(estimators=["pdis_trimmed", "pdis", "wdr"]).rule.estimator == "wdr"
    assert OffPolicySettings(estimators=["pdis_trimmed"]).rule is None
    with pytest.raises(ValidationError):
        OffPolicySettings(selection={"estimator": "pdis_trimmed"})
    with pytest.raises(ValidationError, match="is not in 'estimators'"):
        OffPolicySettings(estimators=["is"], selection={"estimator": "fqe"})


def test_scores_of_a_worked_example():
    found = score([bounded(value, 2) for value in (1, 9, 5, 4, 0)], [0, 6, 8, 10, 2])
    assert found == pytest.approx(
        {
            "mean_error": -7 / 5,
            "mean_absolute_error": 3,
            "spearman": 1 - 6 * (1 + 4 + 0 + 4 + 1) / (5 * 24),
            "regret_at_1": 0.4,
            "regret_at_3": 0,
            "coverage": 0.4,
        }
    )


def test_an_estimator_that_cannot_tell_policies_apart_gets_no_credit():
    found = score([bounded(0, 1)] * 3, [3, 1, 2])
    assert math.isnan(found["spearman"])
    assert found["regret_at_1"] == 1


def test_selection_says_when_it_cannot_tell_its_candidates_apart():
    def warnings(*others):
        order = [Candidate(method=str(k), seed=0, assessment=a) for k, a in enumerate(others)]
        selection = Selection.of(order, BY_VALUE, assessment(4))
        assert selection.reliable
        return " ".join(selection.warnings)

    assert warnings(assessment(9), assessment(5)) == ""
    assert "from 1 other trained policy:" in warnings(assessment(9), assessment(8), assessment(5))
    assert "better by 1." in warnings(assessment(9), assessment(8))
    assert "cannot rank" in warnings(assessment(9), assessment(5, warnings=["Unsupported."]))


def test_a_gain_that_is_a_rounding_error_is_none():
    found = assessment(4)
    found.estimates["fqe"].gain = bounded(1e-15, 0)
    assert not Selection.of(ranked(CANDIDATES, BY_VALUE), BY_VALUE, found).reliable


def test_the_printed_table_has_the_gain():
    found = assessment(5)
    found.estimates["fqe"].gain = bounded(2, 3)
    assert " ".join(found.as_text().splitlines()[2].split()) == "fqe 5 4 to 6 2 -1 to 5"
