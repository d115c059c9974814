"""Writing the policy of a run, a study or a file as ONNX."""

from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import reading, replacing, user_path, writing
from paretolab.offline.policies.continuous import ContinuousNetworkPolicy
from paretolab.offline.policies.exported.model import Model
from paretolab.offline.policies.exported.summary import Export
from paretolab.offline.policies.exported.writing import as_onnx
from paretolab.offline.policies.finding import policy_file
from paretolab.offline.policies.loading import load_file, refuse_outside
from paretolab.offline.policies.network import NetworkPolicy
from paretolab.offline.policies.other_formats import is_onnx
from paretolab.storage.integrity import listing


def export_policy(
    policy: str | PathLike[str], out: str | PathLike[str] = "policy.onnx", *, greedy: bool = False
) -> Export:
    """Write a policy as an ONNX file that needs only onnxruntime, as `paretolab export` does.

    `policy` is a path that `load_policy` takes. `greedy` gives a stochastic policy's likeliest
    action all the probability.
    """
    source, path = policy_file(policy), user_path(fspath(out))
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise InputError(f"{path}: give the name of a file that ends in .onnx.")
    if path.exists() and (path.samefile(source) or listing(path)):
        whose = "the policy's own file" if path.samefile(source) else "part of a run's results"
        raise InputError(f"{path}: it is {whose}. Give another name to write to.")
    network = None if is_onnx(source) else _network(source)
    made_greedy = False
    if greedy and isinstance(network, NetworkPolicy) and not network.greedy:
        network, made_greedy = replace(network, greedy=True), True
    content = _copied(source, greedy) if network is None else as_onnx(network)
    with writing(path), replacing(path) as temporary:
        temporary.write_bytes(content)
    return Export.of(path, source, made_greedy)


def _copied(source: Path, greedy: bool) -> bytes:
    refuse_outside(model := Model(source))
    if greedy and not model.header.get("greedy", True):
        raise InputError(f"{source}: it is exported already. For --greedy, give its run or study.")
    with reading(source):
        return source.read_bytes()


def _network(source: Path) -> NetworkPolicy | ContinuousNetworkPolicy:
    if isinstance(policy := load_file(source), NetworkPolicy | ContinuousNetworkPolicy):
        return policy
    raise InputError(
        f"{source}: this policy is its method's own Python code, which cannot be written as ONNX. "
        "Use it through paretolab.load_policy."
    )
