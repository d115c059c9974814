import json
import re

from project import CHECKOUT

from paretolab.io.yaml_file import read_yaml


def test_each_domain_is_rehearsed_to_its_last_stage(project):
    config = read_yaml(CHECKOUT / "config/smoke.yaml")
    learners = {"smoke-swimmer": "sac", "smoke-multiplier": "dqn", "smoke-watch": "ppo"}
    learners["smoke-op"] = "sac"
    studies = [
        study | {"methods": [m for m in study["methods"] if m["name"] == learners[study["name"]]]}
        for study in config["studies"]
        if study["name"] in learners
    ]
    project.config.write_text(json.dumps({"studies": studies}))
    table = project.paretolab("run", "config.yaml", "--estimate", "-j2").stdout
    rows = re.findall(r"^(smoke-\w+) +1 +([\d.]+) .* ([\d.]+) GB$", table, re.M)
    assert [name for name, _, _ in rows] == list(learners)
    assert "over" not in table and all(0.1 < float(gb) < 2 for _, _, gb in rows)
