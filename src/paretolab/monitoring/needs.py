"""What each job of a monitoring study depends on. This is decided from the settings alone."""

from collections.abc import Mapping
from typing import Any

from paretolab.monitoring.settings import MonitoringProblem, Training
from paretolab.study.domain import Needs

_FILES = {"roadmap", "edges", "tracks", "site"}
_OF_A_ROADMAP = {"one_way", "start", "origin", "side"}
_OF_EVERY_EPISODE = {"agents", "sensing_range", "detection_probability"}
_OF_THE_TEST_ALONE = {"targets", "speeds", "scenarios", "scenario_seed"}


def trains_on_tracks(problem: MonitoringProblem) -> bool:
    """Whether learners are given the tracks, which may then have windows or decide the site."""
    in_degrees = "latitude" in problem.columns
    given = problem.window or problem.site or problem.sensing_range
    return bool(problem.tracks and (given or in_degrees or problem.presence == "recorded"))


def has_own_units(problem: MonitoringProblem) -> bool:
    """Whether scores are also given in the user's units. Those of one sure agent in a square are
    not, which keeps them as stored studies have them."""
    of_a_team = problem.agents > 1 or problem.detection_probability < 1
    return bool(problem.site or trains_on_tracks(problem) or (problem.tracks and of_a_team))


def may_have_own_units(problem: MonitoringProblem) -> bool:
    """Tables without a square of their own may be in degrees, which only their headings tell."""
    return has_own_units(problem) or bool(problem.files() and problem.side == 1)


def track_needs(problem: MonitoringProblem) -> Needs:
    """Of a job that reads the earlier tracks."""
    settings = problem.model_dump(mode="json", exclude=_FILES | _OF_THE_TEST_ALONE)
    return Needs(settings=settings, files=problem.files())


def training_needs(
    problem: MonitoringProblem, training: Training, datasets: tuple[str, ...], tracks: bool = False
) -> Needs:
    if tracks or trains_on_tracks(problem):
        site, files = track_needs(problem).settings, problem.files()
    else:
        files = {key: path for key, path in problem.files().items() if key != "tracks"}
        names = _OF_EVERY_EPISODE | (_OF_A_ROADMAP if files or problem.sensing_range else set())
        site = problem.model_dump(
            mode="json", include=names | ({"nodes"} if problem.site else set())
        )
        if files and (columns := problem.roadmap_columns()):
            site["columns"] = columns
    return Needs(
        settings={"training": training.as_json(), **site},
        files=files,
        datasets=datasets,
        mem_mb=4000 if problem.agents > 1 or has_own_units(problem) else 2000,
        runtime_min=120 * problem.agents,
    )


def scoring_needs(
    problem: MonitoringProblem, datasets: tuple[str, ...], more: Mapping[str, Any] | None = None
) -> Needs:
    return Needs(
        settings=problem.model_dump(mode="json", exclude=_FILES) | dict(more or {}),
        files=problem.files(),
        datasets=datasets,
        mem_mb=4000 if problem.roadmap or problem.nodes > 300 else 2000,
        runtime_min=60 * problem.agents,
    )


def scoring_revision(problem: MonitoringProblem) -> int:
    """Revision 1 counted identical episodes as scenarios of their own, so that its intervals were
    too narrow. Only a user's tracks on a user's roadmap could repeat."""
    return 2 if problem.roadmap and problem.tracks and problem.scenarios > 1 else 1
