"""Settings that were changed but would have no effect: refused, or noted."""

from collections.abc import Iterable

from paretolab.study.settings import Settings


def changed(settings: Settings, names: Iterable[str]) -> list[str]:
    """Those of `names` that are not at their defaults."""
    fields = type(settings).model_fields
    return [name for name in names if getattr(settings, name) != fields[name].default]


def idle_notes(settings: Settings, why: str, *names: str, prefix: str = "") -> list[str]:
    """One note for those of `names` that were changed, or none. `why` ends the sentence."""
    idle = [prefix + name for name in changed(settings, names)]
    return [f"{', '.join(idle)} {'have' if idle[1:] else 'has'} no effect {why}."] if idle else []
