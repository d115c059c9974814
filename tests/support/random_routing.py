"""Instances of the built-in routing problems, by name."""

from paretolab.routing.problems.kinds import KINDS


def problem(kind, size=20, prize=None):
    return KINDS[kind]().varied(size, prize)


def draw(kind, prize, size, count, rng):
    return problem(kind, size, prize).generate(count, rng)


def standard(kind, prize, size, count, split):
    return problem(kind, size, prize).standard(count, split)


def objectives(instances, routes):
    return instances.problem.objectives(instances, routes)


def constructed(heuristic, instances, rng=None):
    return instances.problem.heuristics()[heuristic](instances, rng)
