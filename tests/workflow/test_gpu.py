"""Every learner of config/smoke.yaml with `device: cuda`, without the workflow."""

import math
from dataclasses import replace

import pytest
import torch

from paretolab.io.sources import locate
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.packaged import CONFIGS
from paretolab.pipeline.planning.config import check_config
from paretolab.storage.checkpoint import Interrupted
from paretolab.study.context import Context
from paretolab.study.method import Learner

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

STUDIES = check_config(read_yaml(CONFIGS / "smoke.yaml"), "smoke.yaml").studies
LEARNERS = [
    (name, method)
    for name, study in STUDIES.items()
    for method in study.methods
    if isinstance(study.load_method(method), Learner)
]


def context_for(domain, needs, folder):
    datasets = {name: folder.with_name(f"dataset-{name}") for name in needs.datasets}
    for name, own in datasets.items():
        if not own.exists():
            domain.build_dataset(name, context_for(domain, domain.dataset_needs(name), own))
    files = {key: locate(source) for key, source in needs.files.items()}
    return Context.standalone(folder, files=files, datasets=datasets)


@pytest.mark.parametrize(("study", "name"), LEARNERS)
def test_learner_trains_and_resumes_on_the_gpu_and_is_scored(tmp_path, study, name):
    domain = STUDIES[study].load_domain()
    method = STUDIES[study].load_method(name).model_copy(update={"device": "cuda"})
    needs = domain.train_needs(method)
    stopped = context_for(domain, needs, tmp_path / "run")
    stopped.checkpoint.stop_requested = True
    with pytest.raises(Interrupted):
        method.train(domain, stopped)

    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    method.train(domain, context_for(domain, needs, tmp_path / "run"))
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
    scoring = context_for(domain, domain.evaluate_needs(method), tmp_path / "evaluate")
    scores = domain.evaluate(method, replace(scoring, trained=tmp_path / "run")).scores
    assert math.isfinite(scores[0].value)
