"""Snakemake profiles: finding one, and whether a call sends its jobs to a cluster."""

import argparse
import os
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from platformdirs import site_config_path, user_config_path

from paretolab.errors import InputError, suggestion
from paretolab.io.files import user_path
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.packaged import PROFILES

_FILES = ("config.yaml", "profile.yaml", "config.v8+.yaml", "config.v9+.yaml")


def find_profile(name: str) -> Path:
    """The file of a profile, given its path, its folder or its name."""
    if found := _profile_file(name):
        return found
    if os.sep in name:
        raise InputError(f"{name}: no such profile. Give a folder that holds a config.yaml.")
    packaged = [path.name for path in PROFILES.iterdir() if path.name != "default"]
    raise InputError(f"{name}: no such folder or packaged profile. {suggestion(name, packaged)}")


def executor_of(arguments: Sequence[str]) -> str:
    """The executor that these arguments of Snakemake choose."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--executor", "-e", nargs="?")
    parser.add_argument("--profile", nargs="?", default=os.environ.get("SNAKEMAKE_PROFILE"))
    chosen = parser.parse_known_args(arguments)[0]
    file = chosen.profile and _profile_file(chosen.profile)
    profile = read_yaml(file) if file and not chosen.executor else None
    return str(
        chosen.executor or (isinstance(profile, dict) and profile.get("executor")) or "local"
    )


def require_slurm() -> None:
    if find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError(
            "Snakemake's Slurm plugin is not installed. Install it beside paretolab: "
            "pip install snakemake-executor-plugin-slurm"
        )
    if shutil.which("sbatch") is None:
        raise InputError("sbatch is not on the path. Run this on a cluster's login node.")


def _profile_file(name: str) -> Path | None:
    folders = (Path(), user_config_path("snakemake"), site_config_path("snakemake"), PROFILES)
    places = [folder / user_path(name) for folder in folders]
    files = (file for place in places for file in (place, *(place / own for own in _FILES)))
    return next((file.absolute() for file in files if file.is_file()), None)
