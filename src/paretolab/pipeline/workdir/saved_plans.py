"""The plans that have run in a working directory, which say what each study should hold."""

from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import value_hash
from paretolab.pipeline.planning.plan import Plan, make_plan
from paretolab.pipeline.planning.plugins import allow_imports_from
from paretolab.storage.layout import LATEST_PLANS, PLANS
from paretolab.storage.records import Record


class LatestPlans(Record):
    studies: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it
    """The file name of the last plan that had each study."""
    last: str = ""


def plan_file(plan: Plan) -> Path:
    return PLANS / f"{value_hash(plan.model_dump_json())[:16]}.json"


def save_plan(plan: Plan) -> None:
    path = plan_file(plan)
    if not path.exists():
        plan.write(path)
    earlier = (LatestPlans.find(LATEST_PLANS) or LatestPlans()).studies
    own = dict.fromkeys(plan.config.studies, path.name)
    LatestPlans(studies=earlier | own, last=path.name).write(LATEST_PLANS)


def plans_by_study(config: tuple[object, Path] | None = None) -> dict[str, Plan]:
    """The studies of `config`, its content and its path, or else all that have run here."""
    if config:
        plan = make_plan(*config)
        return dict.fromkeys(plan.config.studies, plan)
    if latest := LatestPlans.find(LATEST_PLANS):
        paths = {name: PLANS / name for name in set(latest.studies.values())}
        read = {name: Plan.read(path) for name, path in paths.items() if path.exists()}
        plans = {study: read[name] for study, name in latest.studies.items() if name in read}
    else:  # earlier releases kept no list
        by_age = sorted(PLANS.glob("[!.]*.json"), key=lambda path: path.stat().st_mtime)
        plans = {study: plan for plan in map(Plan.read, by_age) for study in plan.config.studies}
    if not plans:
        raise InputError(
            f"{Path.cwd()}: no workflow has run here. Start with `paretolab run`, name the folder "
            "that holds results/ with --directory, or name a config."
        )
    allow_imports_from([str(Path.cwd()), *(f for p in plans.values() for f in p.import_folders)])
    return plans
