"""Slow, obvious versions of what the engine computes."""

from itertools import product

import numpy as np


def enumerate_paths(transitions, likelihoods):
    """Log-likelihood, state posteriors and pair counts, summed over every path."""
    length, states = likelihoods.shape
    posterior, counts = np.zeros((length, states)), np.zeros((states, states))
    for path in map(np.array, product(range(states), repeat=length)):
        weight = transitions[path[:-1], path[1:]].prod() / states
        weight *= likelihoods[np.arange(length), path].prod()
        posterior[np.arange(length), path] += weight
        np.add.at(counts, (path[:-1], path[1:]), weight)
    total = posterior[0].sum()
    return np.log(total), posterior / total, counts / total


def forward_backward(transitions, likelihoods):
    """Log-likelihood and state posteriors by one serial pass in float64."""
    length, states = likelihoods.shape
    filtered, sizes = np.empty((length, states)), np.empty(length)
    predicted = np.full(states, 1 / states)
    for n in range(length):
        joint = predicted * likelihoods[n]
        sizes[n] = joint.sum()
        filtered[n] = joint / sizes[n]
        predicted = filtered[n] @ transitions
    after = np.ones(states)
    for n in reversed(range(length)):
        filtered[n] *= after
        after = transitions @ (after * likelihoods[n]) / sizes[n]
    return np.log(sizes).sum(), filtered
