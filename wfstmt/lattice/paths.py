"""Best paths and forward-backward sums, in float64, over any graph whose arcs are in topological order."""

import math
from typing import Protocol

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.kernel import kernel


class Graph(Protocol):
    """Arcs into a state come before arcs out of it. State 0 is the start, and the last arc ends in the final."""

    @property
    def source(self) -> Ints: ...
    @property
    def target(self) -> Ints: ...
    @property
    def states(self) -> int: ...


def best_path(graph: Graph, cost: Floats) -> Ints:
    """The rows of the cheapest path, in order. Ties go to the earlier arc into each state."""
    path = np.empty(graph.states, np.int32)
    scratch = np.empty(graph.states, np.int32)
    return path[_viterbi(graph.source, graph.target, cost, np.full(graph.states, np.inf), scratch, path) :]


def distances(graph: Graph, cost: Floats, *, summed: bool = False, backward: bool = False) -> Floats:
    """Each state's cost from the start, or to the end: of the best path, or of all paths `summed` as -log."""
    total = np.full(graph.states, np.inf)
    total[-1 if backward else 0] = 0.0
    ends = (graph.target, graph.source) if backward else (graph.source, graph.target)
    _accumulate(*ends, cost, summed, backward, total)
    return total


def regrets(graph: Graph, cost: Floats) -> Floats:
    """How much more than the best path the best one through each arc costs."""
    forward = distances(graph, cost)
    backward = distances(graph, cost, backward=True)
    return np.maximum(forward[graph.source] + cost + backward[graph.target] - backward[0], 0.0)


def transition_probabilities(graph: Graph, cost: Floats) -> Floats:
    """Each arc's probability given its source, where a path's is proportional to exp(-cost)."""
    backward = distances(graph, cost, summed=True, backward=True)
    chance = np.exp(backward.take(graph.source) - cost - backward.take(graph.target))
    # With huge costs the logarithms lose digits; this keeps each state's arcs summing to 1.
    return chance / np.bincount(graph.source, chance).take(graph.source)


def arc_posteriors(graph: Graph, transitions: Floats) -> Floats:
    """The probability that a path uses each arc."""
    reach, posteriors = np.zeros(graph.states), np.empty(len(transitions))
    _flow(graph.source, graph.target, transitions, reach, posteriors)
    return posteriors


@kernel
def _viterbi(source: Ints, target: Ints, cost: Floats, best: Floats, came_by: Ints, path: Ints) -> int:
    """Write the path at the end of `path`, and return where it starts."""
    best[0] = 0.0
    for row in range(len(source)):
        total = best[source[row]] + cost[row]
        if total < best[target[row]]:
            best[target[row]], came_by[target[row]] = total, row
    state, first = len(best) - 1, len(path)
    while state > 0 and best[state] < np.inf:
        first -= 1
        path[first] = came_by[state]
        state = source[path[first]]
    return first


@kernel
def _accumulate(near: Ints, far: Ints, cost: Floats, summed: bool, backward: bool, total: Floats) -> None:
    for step in range(len(cost)):
        row = len(cost) - 1 - step if backward else step
        old, new = total[far[row]], total[near[row]] + cost[row]
        gap = abs(old - new)
        total[far[row]] = min(old, new) - (math.log(1.0 + math.exp(-gap)) if summed and gap < 40 else 0.0)


@kernel
def _flow(source: Ints, target: Ints, transitions: Floats, reach: Floats, posteriors: Floats) -> None:
    reach[0] = 1.0
    for row in range(len(source)):
        posteriors[row] = reach[source[row]] * transitions[row]
        reach[target[row]] += posteriors[row]
