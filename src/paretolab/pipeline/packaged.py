"""The workflow and the configs that come with the package."""

from pathlib import Path

import paretolab
from paretolab.errors import InputError, suggestion
from paretolab.io.files import user_path

_PACKAGE = Path(paretolab.__file__).parent
# A wheel carries both folders inside the package. A checkout has them beside src/.
_ROOT = _PACKAGE if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]

SNAKEFILE = _ROOT / "workflow" / "Snakefile"
PROFILES = _ROOT / "workflow" / "profiles"
CONFIGS = _ROOT / "config"
DEMO = CONFIGS / "config.yaml"


def find_config(name: str) -> Path:
    """A path, or a packaged config's name such as `smoke` or `benchmarks/mul16`."""
    path = user_path(name)
    if path.is_file():
        return path
    packaged = {str(p.relative_to(CONFIGS).with_suffix("")): p for p in CONFIGS.rglob("*.yaml")}
    packaged["demo"] = packaged.pop("config")
    if name in packaged:
        return packaged[name]
    if path.is_dir():
        raise InputError(f"{name}: this is a folder. Give the path of a config file.")
    if path.suffix:
        raise InputError(f"{name}: no such file. Correct the path.")
    raise InputError(f"{name}: no such file or packaged config. {suggestion(name, packaged)}")
