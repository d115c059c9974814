"""Random sequences of edits, renames, kills, cleans and damage, and what must hold after each."""

import os
import random
import re
import shutil
from contextlib import chdir
from pathlib import Path

import direct
import yaml
from mirrored import record
from project import Project

from paretolab.errors import InputError
from paretolab.pipeline.workdir.cleaning import clean

TABLES = ("evaluation.csv", "ope.csv", "summary.csv", "pareto/points.csv", "pareto/hypervolume.csv")
KINDS = ("edit", "rename", "damage", "kill", "clean", "undo", "leave", "delete")


def _run_directly(project):
    outcome = direct.run(project, status=None)
    return outcome.status, outcome.said


def _kill_directly(project, rng):
    return direct.run(project, status=None, killed_at=rng.randint(1, 50)).ran[-1:]


class Story:
    """`run(project)` returns an exit status and all that was said. `kill(project, rng)` starts
    the workflow and kills it."""

    def __init__(self, seed, folder, database, run=_run_directly, kill=_kill_directly):
        self.rng, self._run, self._kill = random.Random(seed), run, kill
        self._folder, self._database = folder, database
        self.project = self._new_project("lived in")
        self.state = {"study": "toy", "name": "walk", "steps": [6], "case": "a", "numbers": "1 2"}
        self.state |= {"seeds": [0], "full": True}
        self.past, self.told, self.users_texts, self._fresh = [], [], [], {}

    def tell(self, steps):
        self.check()
        kinds = []
        for _ in range(steps):
            for _ in range(2):  # each kind comes once before any comes again
                kinds = kinds or self.rng.sample(KINDS, len(KINDS))
                self.told.append(kind := kinds.pop())
                self.told.append(getattr(self, kind)())
                self._configure(self.project)
            self.check()

    def edit(self):
        choices = {"steps": [[6], [7], [6, 7]], "case": ["a", "b"], "numbers": ["1 2", "3 4"]}
        return self._change(choices | {"seeds": [[0], [1]], "full": [True, False]})

    def rename(self):
        return self._change({"study": ["toy", "game"], "name": ["walk", "stroll"]})

    def undo(self):
        self.state = self.past.pop() if self.past else self.state
        return self.state

    def damage(self):
        path = self._pick(Path.is_file, "results/**/*", "state/journals/**/*", "mlartifacts/**/*")
        if path is None:
            return None
        times, content = path.stat(), path.read_bytes()
        namesake = self._pick(Path.is_file, f"results/**/{path.name}") or path
        forms = [content[: len(content) // 2], content.replace(b"1", b"2"), namesake.read_bytes()]
        damaged = self.rng.choice(forms[::2] if path.suffix == ".json" else forms)
        if not path.name.startswith("mine-"):
            path.write_bytes(damaged)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        return path, damaged[:40]

    def delete(self):
        patterns = ("results/*/*", "results/*/runs/*/*", "results/*/runs/*/*/*", "mlartifacts")
        path = self._pick(lambda p: "mine-" not in str([p, *p.rglob("*")]), *patterns)
        if path:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return path

    def leave(self):
        """A file of the user's own."""
        for folder in filter(None, (self._pick(Path.is_dir, "results/*/**") for _ in range(3))):
            self.users_texts.append(text := f"mine-{len(self.users_texts)}")
            (folder / text).write_text(text)
        return self.users_texts[-3:]

    def clean(self):
        answer, others = self.rng.choice(["delete", "set aside"]), self.rng.random() < 0.5
        config = (yaml.safe_load(self.project.config.read_text()), self.project.config)
        with chdir(self.project.folder):
            try:
                clean(config, print, lambda: answer, others)
            except InputError as error:
                self._follow_advice(str(error))
        return answer, others

    def kill(self):
        self.edit()
        self._configure(self.project)
        return self.state, self._kill(self.project, self.rng)

    def check(self):
        self._configure(self.project)
        for _ in range(4):
            status, said = self._run(self.project)
            if status != 2:
                break
            self._follow_advice(said)
        assert status == 0, (said, self.told)
        fresh, study = self._fresh_project(), self.state["study"]
        for name in TABLES if self.state["full"] else TABLES[:3:2]:
            assert self.project.table(name, study) == fresh.table(name, study), self.told
        shown, expected = record(self.project, study), record(fresh, study)
        assert {name: shown.get(name) for name in expected} == expected, self.told
        for name in shown.keys() - expected.keys():  # it has left the config, but not the folder
            places = (f"results/{study}/runs/{name}", f"state/journals/{study}/{name}")
            is_here = any((self.project.folder / place).exists() for place in places)
            assert is_here or shown[name]["status"] == "KILLED", self.told  # never finished
        assert [text for text in self.users_texts if not self.project.holds(text)] == [], self.told

    def _follow_advice(self, said):
        named = re.search(r"^(\S+\.json): it is damaged. Delete it", said, re.MULTILINE)
        assert named, (said, self.told)
        (self.project.folder / named[1]).unlink()

    def _change(self, choices):
        key = self.rng.choice(list(choices))
        value = self.rng.choice([value for value in choices[key] if value != self.state[key]])
        self.past.append(self.state)
        self.state = self.state | {key: value}
        return key, value

    def _pick(self, wanted, *patterns):
        found = (path for pattern in patterns for path in self.project.folder.glob(pattern))
        return self.rng.choice(sorted(filter(wanted, found)) or [None])

    def _new_project(self, name):
        project = Project(self._folder / name)
        shutil.copy(self._database, project.folder)
        return project

    def _fresh_project(self):
        if (key := str(self.state)) not in self._fresh:
            self._fresh[key] = self._new_project(f"fresh {len(self._fresh)}")
            self._configure(self._fresh[key])
            assert self._run(self._fresh[key])[0] == 0
        return self._fresh[key]

    def _configure(self, project):
        state = self.state
        steps = (
            {"sweep": {"steps": state["steps"]}}
            if state["steps"][1:]
            else {"steps": state["steps"][0]}
        )
        (project.folder / "numbers.txt").write_text(state["numbers"])
        project.configure(
            [{"name": state["name"], "algorithm": "walk", **steps}],
            tracking="at_end",
            checkpoint_interval_s=0,
            name=state["study"],
            numbers="numbers.txt",
            **{key: state[key] for key in ("case", "seeds", "full")},
        )
