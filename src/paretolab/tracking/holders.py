"""Which folders an MLflow run stands for. Copies of a folder share a run until they diverge.

Each folder that holds a run has a tag on it. The run is superseded once the last has let go.
"""

import socket
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from paretolab.io.files import value_hash
from paretolab.storage.layout import RESULTS
from paretolab.tracking.store import chosen_uri

FIRST_FOLDER = "paretolab.folder"
"""Where the run was first synced from. It is the only such tag on runs of release 3925ed1."""


class Holder(BaseModel):
    path: str
    host: str
    inode: int = 0

    @classmethod
    def here(cls) -> Self:
        return cls(path=str(Path.cwd()), host=socket.gethostname(), inode=Path().stat().st_ino)

    @property
    def tag(self) -> str:
        return f"{FIRST_FOLDER}.{value_hash([self.path, self.inode])[:8]}"

    def is_this_folder(self) -> bool:
        """A cluster's login nodes share folders, and two machines may have the same path."""
        here = self.here()
        same = self.path == here.path and (self.host == here.host or self.inode == here.inode)
        return same or not chosen_uri()  # a folder's own database goes wherever it is copied

    def is_another_folder(self) -> bool:
        """One that has left its place on this machine was moved, or is gone."""
        if self.is_this_folder():
            return False
        with suppress(OSError):
            return self.host != socket.gethostname() or (self.path / RESULTS).exists()
        return True


def holders(tags: Mapping[str, str]) -> dict[str, Holder]:
    """By their tags."""
    found = {}
    for key, value in tags.items():
        if key.startswith(f"{FIRST_FOLDER}."):
            with suppress(ValidationError):
                found[key] = Holder.model_validate_json(value)
    if not found and FIRST_FOLDER in tags:
        first = Holder(path=tags[FIRST_FOLDER], host=socket.gethostname())
        return {first.tag: first}
    return found


def is_held_here(tags: Mapping[str, str]) -> bool:
    return not chosen_uri() or any(holder.is_this_folder() for holder in holders(tags).values())


def other_holders(tags: Mapping[str, str]) -> dict[str, Holder]:
    return {key: holder for key, holder in holders(tags).items() if holder.is_another_folder()}
