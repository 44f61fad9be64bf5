"""Slow, obvious versions of what the engine computes.

A chain is its first state's law (S,) and its transitions (S, S); `likelihoods` are (N, S).
"""

from itertools import product

import numpy as np


def plain_chain(chain):
    """The first law, the full transition matrix and the density of each state, in float64."""
    transitions, rows, densities, _ = chain.states()
    first = 1 / (len(transitions) * np.bincount(rows)[rows])
    return first, transitions[rows].astype(float), densities


def every_path(first, transitions, likelihoods):
    """All paths (P, N), in the order of counting, and the joint probability of each."""
    length, states = likelihoods.shape
    paths = np.array(list(product(range(states), repeat=length)))
    weights = first[paths[:, 0]] * transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return paths, weights * likelihoods[np.arange(length), paths].prod(axis=1)


def enumerate_paths(first, transitions, likelihoods):
    """Log-likelihood, state posteriors and pair counts, summed over every path."""
    posterior, counts = np.zeros(likelihoods.shape), np.zeros(transitions.shape)
    paths, weights = every_path(first, transitions, likelihoods)
    np.add.at(posterior, (np.arange(len(likelihoods)), paths), weights[:, None])
    np.add.at(counts, (paths[:, :-1], paths[:, 1:]), weights[:, None])
    return np.log(weights.sum()), posterior / weights.sum(), counts / weights.sum()


def forward_backward(first, transitions, likelihoods):
    """Log-likelihood and state posteriors by one serial pass in float64."""
    length, states = likelihoods.shape
    filtered, sizes = np.empty((length, states)), np.empty(length)
    predicted = first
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
