import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Tests run side by side, one to a core.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


def missing(reason):
    """Skip, except in CI, where nothing may be missing."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public files."""
    folder = os.environ.get("PARETOLAB_DATA")
    if not folder or not Path(folder).is_dir():
        missing("PARETOLAB_DATA does not name the folder of public files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Find an outside program by name."""
    return lambda name: shutil.which(name) or missing(f"{name} is not installed")
