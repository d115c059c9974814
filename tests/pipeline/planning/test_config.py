"""Each mistake in a config gives one message that names its place."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretolab.errors import InputError
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.packaged import CONFIGS
from paretolab.pipeline.planning.config import check_config
from paretolab.pipeline.planning.plan import make_plan


def config(*methods, **settings):
    study = {"name": "toy", "domain": "toy:Toy", "methods": list(methods or ["stay"])}
    return {"studies": [study | settings]}


def walk(**settings):
    return {"name": "walk", **settings}


MISTAKES = [
    (None, ": expected settings as 'key: value', but found nothing."),
    ({"studys": []}, ": unknown setting 'studys'. Did you mean 'studies'?"),
    ({"studies": {"toy": 1}}, ", studies: expected a list"),
    ({"studies": [{"nme": "a"}]}, ", studies[0]: unknown setting 'nme'. Did you mean 'name'?"),
    ({"studies": [{"name": "a"}]}, ", studies[0]: the setting 'domain' is missing."),
    ({"studies": config()["studies"] * 2}, ", studies[1]: the name 'toy' is already taken."),
    (config(domain="circut"), ", studies[0]: unknown domain 'circut'. Did you mean 'circuit'?"),
    (config(domain="toy:Stay"), ", studies[0]: 'toy:Stay' must be a subclass of"),
    (config(seed=[1]), ", studies[0]: unknown setting 'seed'. Did you mean 'seeds'?"),
    (config(seeds=3), ", studies[0].seeds: expected a list"),
    (config(seeds=[1, 1]), ", studies[0].seeds: a seed is repeated."),
    (config(seeds=[0, -1]), ", studies[0].seeds[1]: it should be greater than or equal to 0"),
    (config(seeds=list(range(10_001))), ", studies[0].methods[0]: a config may have at most"),
    (config(name="a/b"), ", studies[0].name: 'a/b' cannot name a folder."),
    (config(name=".."), ", studies[0].name: '..' cannot name a folder."),
    (config(case=""), ", studies[0].case: a case needs a name."),
    (config(case=" "), ", studies[0]: a space is no name."),
    (config(numbers="absent.txt"), ", studies[0]: absent.txt: no such file"),
    (config(pareto={"referense": {}}), ", studies[0].pareto: unknown setting 'referense'. Did"),
    (config(pareto={"reference": {"eror": 1}}), ", studies[0].pareto.reference: unknown objective"),
    (config(pareto={"reference": {"error": 1}}), ", studies[0].pareto.reference: the objective"),
    (config(full=False, pareto={"reference": {}}), ", studies[0].pareto.reference: this study has"),
]
METHOD_MISTAKES = [
    ("wlak", ": unknown algorithm 'wlak'. Did you mean 'walk'?"),
    ("absent:Method", ": 'absent:Method' cannot be loaded (ModuleNotFoundError"),
    ("paretolab.study.method:Learner", ": 'paretolab.study.method:Learner' must define: train."),
    ({"name": "STAY", "algorithm": "walk"}, ": the name 'STAY' is already taken."),
    ({"name": "=1+1", "algorithm": "walk"}, ".name: '=1+1' cannot name a folder."),
    ({"name": "a", "algoritm": "walk"}, ": unknown setting 'algoritm'. Did you mean 'algorithm'?"),
    ({"name": "far", "algorithm": "stay", "position": 101}, ": that position is off the map."),
    (walk(swep={}), ": unknown setting 'swep'. Did you mean 'sweep'?"),
    (walk(steps="many"), ".steps: it should be a valid integer"),
    (walk(trouble="paws"), ".trouble: 'paws' is not a choice. Did you mean 'pause'?"),
    (walk(start="absent.txt"), ": absent.txt: no such file"),
    (walk(noise={"kind": "unifrom"}), ".noise: unknown kind 'unifrom'. Did you mean 'uniform'?"),
    (walk(noise={"knd": "uniform"}), ".noise: unknown setting 'knd'. Did you mean 'kind'?"),
    (walk(noise={"kind": "uniform", "wdth": 1}), ".noise: unknown setting 'wdth'. Did you mean 'w"),
    (walk(noise={"kind": "uniform", "scale": 1}), ".noise: unknown setting 'scale'. Choose from"),
    (walk(sweep={"stps": [1]}), ": unknown setting 'stps'. Did you mean 'steps'?"),
    (walk(sweep={"steps": 1}), ".sweep.steps: expected a list"),
    (walk(sweep={"steps": []}), ".sweep.steps: the list needs at least 1"),
    (walk(sweep={"steps": [1, 1]}), ": the name 'walk-steps=1' is already taken."),
    (walk(steps=1, sweep={"steps": [2]}), ".sweep: 'steps' is both set and swept."),
    (walk(sweep=dict.fromkeys("abcdefghi", [1] * 10)), ".sweep: it has 1,000,000,000 combinations"),
]


@pytest.mark.parametrize(
    ("data", "message"),
    MISTAKES + [(config("stay", m), f", studies[0].methods[1]{t}") for m, t in METHOD_MISTAKES],
)
def test_mistake_is_named(data, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as caught:
        make_plan(data, tmp_path / "c.yaml")
    assert str(caught.value).startswith(f"c.yaml{message}")
    assert "\n" not in str(caught.value)


def methods_of(*entries):
    return check_config(config(*entries), "c.yaml").studies["toy"].methods


def test_sweep_names_come_from_values_and_not_from_their_order_or_spelling():
    one = methods_of(walk(sweep={"learning_rate": [1e-3, 1], "steps": [5]}))
    other = methods_of(walk(sweep={"steps": ["5"], "learning_rate": [1.0, "1e-3"]}))
    names = {"walk-learning_rate=0.001-steps=5", "walk-learning_rate=1.0-steps=5"}
    assert set(one) == set(other) == names


def test_sweep_reaches_nested_settings():
    methods = methods_of(walk(noise={"kind": "uniform"}, sweep={"noise.width": [1, 2]}))
    assert methods["walk-noise.width=2.0"].settings == {"noise": {"kind": "uniform", "width": 2}}


def test_swept_paths_get_safe_and_distinct_names():
    names = list(methods_of(walk(sweep={"start": ["a/b", "a b", "../" * 90]})))
    assert len(names) == 3
    assert all(len(name) < 120 and not set(name) & set("/ ") for name in names)


def test_outside_method_is_named_after_its_class():
    assert methods_of("toy:Walk")["Walk"].algorithm == "toy:Walk"


KEYS = st.sampled_from(
    ["name", "algorithm", "sweep", "seeds", "methods", "pareto", "reference", "noise", "kind"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | KEYS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=5,
)


@given(KEYS, VALUES, st.booleans())
def test_any_value_is_accepted_or_explained(key, value, in_method):
    data = config(walk(**{key: value})) if in_method else config(**{key: value})
    try:
        assert len(check_config(data, "c.yaml").studies) == 1
    except InputError as error:
        assert str(error).startswith("c.yaml, studies[0]")


def test_packaged_configs_are_valid_and_use_distinct_study_names():
    paths = list(CONFIGS.rglob("*.yaml"))
    names = [name for p in paths for name in check_config(read_yaml(p), p.name).studies]
    assert len(set(names)) == len(names) >= len(paths) >= 2
