"""The plans that have run in a working directory, which say what each study should hold."""

from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import value_hash
from paretolab.pipeline.planning.plan import Plan, config_in, make_plan, plan_config
from paretolab.pipeline.planning.plugins import allow_imports_from
from paretolab.storage.layout import KNOWN_SETTINGS, LATEST_PLANS, PLANS
from paretolab.storage.records import Record


class LatestPlans(Record):
    studies: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it
    """The file name of the last plan that had each study."""
    last: str = ""


def plan_file(plan: Plan) -> Path:
    return PLANS / f"{value_hash(plan.model_dump_json())[:16]}.json"


def save_plan(plan: Plan) -> None:
    path = plan_file(plan)
    plan.write(path)
    if plan.known_settings.classes:
        plan.known_settings.write(KNOWN_SETTINGS)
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
    distinct = {id(plan): plan for plan in plans.values()}
    current = {identity: _as_of_now(plan) for identity, plan in distinct.items()}
    for identity, plan in distinct.items():
        if _is_edited(plan, {study for study, latest in plans.items() if latest is plan}):
            doubt = (
                f"{plan.source}: it has been edited since it last ran here, and this is as it was "
                "then. Name the config to go by it as it is now."
            )
            update = {"edited": True, "doubts": [doubt, *current[identity].doubts]}
            current[identity] = current[identity].model_copy(update=update)
    return {study: current[id(plan)] for study, plan in plans.items()}


def _is_edited(saved: Plan, studies: set[str]) -> bool:
    """A file that now holds none of `studies` has become another config."""
    now = config_in(Path(saved.source))
    listed = now["studies"] if isinstance(now.get("studies"), list) else []
    names = {str(study.get("name")) for study in listed if isinstance(study, dict)}
    return saved.source_hash not in ("", value_hash(now)) and not studies.isdisjoint(names)


def _as_of_now(saved: Plan) -> Plan:
    """The same config, with the input files as they are now."""
    changes = saved.changed_inputs()
    try:
        plan = plan_config(saved.config, saved.import_folders, saved.source)
    except InputError as error:  # such as a file or a module that is not on this machine
        return saved.model_copy(update={"doubts": list(changes.values()) or [str(error)]})
    return plan.model_copy(update={"changes": list(changes.values()), "overrides": saved.overrides})
