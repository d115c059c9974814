"""The best routes of tiny instances, by trying them all."""

from itertools import pairwise, permutations


def length_of(cost, route):
    return sum(cost[a][b] for a, b in pairwise([*route, route[0]]))


def shortest_length(cost, fixed=()):
    tours = ((0, *rest) for rest in permutations(range(1, len(cost))))
    return min(length_of(cost, tour) for tour in tours if has_edges(tour, fixed))


def has_edges(tour, edges):
    return all({a, b} in map(set, pairwise([*tour, tour[0]])) for a, b in edges)


def most_prize(cost, prizes, budget):
    nodes = range(1, len(cost))
    routes = ((0, *rest) for size in range(len(cost)) for rest in permutations(nodes, size))
    return max(sum(prizes[n] for n in r) for r in routes if length_of(cost, r) <= budget)
