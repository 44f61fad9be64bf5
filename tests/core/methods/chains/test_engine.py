"""The engine against worked examples, path enumeration, a serial pass and hmmlearn."""

from itertools import product

import numpy as np
import pytest
from chain_cases import (
    CALM,
    CHAINS,
    HEMC,
    HMC,
    SHEMC,
    SHMC,
    classifier,
    decode,
    reference,
    scene_of,
    settled,
    white,
)
from chain_reference import enumerate_paths, forward_backward, plain_chain
from hmmlearn.hmm import GaussianHMM
from scipy.stats import multivariate_normal, norm

from peanoseg.core.methods.anchors import find_anchors
from peanoseg.core.methods.chains.chain import sticky
from peanoseg.core.methods.chains.hemc import EvidentialChain
from peanoseg.core.methods.chains.hmc import HiddenChain
from peanoseg.core.methods.chains.noise import Limits, WhiteNoise
from peanoseg.core.methods.chains.pmc import CorrelatedNoise, PairChain
from peanoseg.core.methods.chains.shemc import SwitchingEvidentialChain
from peanoseg.core.methods.chains.shmc import SwitchingChain


@pytest.mark.parametrize(
    ("chain", "log_likelihood", "second_class", "last_auxiliary"),
    [
        (HMC, -6.656835, [0.444545, 0.766163, 0.766311, 0.877968], None),
        (
            SHMC,
            -5.979474,
            [0.188543, 0.882591, 0.426552, 0.922424],
            [0.712523, 0.724402, 0.678979, 0.655469],
        ),
        (
            HEMC,
            -6.235069,
            [0.267167, 0.816006, 0.645718, 0.910100],
            [0.457558, 0.365799, 0.346582, 0.310739],
        ),
    ],
)
def test_worked_examples(chain, log_likelihood, second_class, last_auxiliary):
    values, noise = [0.1, 1.9, 0.8, 2.2], white(0, 2)
    assert settled(chain, noise, values).log_likelihood == pytest.approx(log_likelihood, abs=1e-4)
    assert decode(chain, noise, values)[1, 0] == pytest.approx(second_class, abs=1e-5)
    if last_auxiliary:
        maps = classifier(chain, noise).scan_maps(scene_of(values), auxiliary=True, exact=True)
        assert maps.auxiliary[-1, 0] == pytest.approx(last_auxiliary, abs=1e-5)


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_posterior_equals_the_sum_over_every_path(chain):
    values = np.random.default_rng(1).normal(1, 1.5, 5)
    expected = reference(chain, norm.pdf(values[:, None], [0, 2]), enumerate_paths)[1]
    assert decode(chain, white(0, 2), values)[:, 0] == pytest.approx(expected, abs=1e-5)


def test_the_switching_evidential_chain_equals_its_definition_summed_over_every_path():
    values = np.random.default_rng(7).normal(1, 1.5, 5)
    own = norm.pdf(values[:, None], [0, 2])
    emitted = np.column_stack([own, own.mean(axis=1)])
    regime, value = np.array(list(product(range(2), range(3)))).T
    moves = SHEMC.switching[regime][:, regime] * SHEMC.transitions[regime, value[:, None], value]
    log_likelihood, posterior, _ = enumerate_paths(np.full(6, 1 / 6), moves, emitted[:, value])
    weakening = posterior[:, value == 2].sum(axis=1)
    second = posterior[:, value == 1].sum(axis=1) + weakening * own[:, 1] / own.sum(axis=1)

    noise = white(0, 2)
    found = classifier(SHEMC, noise).decode(scene_of(values), True)
    assert settled(SHEMC, noise, values).log_likelihood == pytest.approx(log_likelihood, abs=1e-4)
    assert decode(SHEMC, noise, values)[1, 0] == pytest.approx(second, abs=1e-5)
    assert found.weakening[0] == pytest.approx(weakening, abs=1e-5)
    by_name = posterior @ np.eye(4)[2 * regime + (value == 2)]
    assert found.auxiliary[0].tolist() == by_name.argmax(axis=1).tolist()


def test_the_switching_evidential_m_step_sums_counts_over_what_each_matrix_ignores():
    counts = np.random.default_rng(10).uniform(1, 9, (2, 3, 2, 4))  # m, u, m', and (u', x')
    by_value = np.concatenate([counts[..., :2], counts[..., 2:].sum(axis=-1, keepdims=True)], -1)
    found = SHEMC.refit(counts.reshape(6, 8))
    for matrix, summed in (found.switching, "aubv->ab"), (found.transitions, "aubv->buv"):
        moves = np.einsum(summed, by_value)
        assert matrix == pytest.approx(moves / moves.sum(axis=-1, keepdims=True), abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "shapes"),
    [
        (HiddenChain, [(3, 3)]),
        (SwitchingChain, [(3, 3), (3, 3, 3)]),
        (EvidentialChain, [(4, 4)]),
        (SwitchingEvidentialChain, [(3, 3), (3, 4, 4)]),
    ],
)
def test_renumbering_the_classes_only_permutes_the_posterior(kind, shapes):
    rng, order = np.random.default_rng(11), np.array([2, 0, 1])
    chain = kind(*(rng.dirichlet(np.ones(shape[-1]), shape[:-1]) for shape in shapes))
    values, noise = rng.normal(1, 1.5, 50), white(0, 1, 2)
    found = decode(chain.renumbered(order), noise.renumbered(order), values)
    assert found == pytest.approx(decode(chain, noise, values)[order], abs=1e-5)


def test_with_one_regime_an_em_step_of_the_switching_evidential_chain_is_the_hemc_s():
    values, noise = np.random.default_rng(8).normal(1, 1.5, 4096), white(0, 2)
    single = SwitchingEvidentialChain(np.ones((1, 1)), HEMC.transitions[None])
    found, expected = (each.refit(settled(each, noise, values).counts) for each in (single, HEMC))
    assert found.transitions[0] == pytest.approx(expected.transitions, abs=1e-6)


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_each_em_step_raises_the_likelihood(chain):
    rng, noise, history = np.random.default_rng(9), white(0, 2), []
    values = 2 * (np.cumsum(rng.random(4096) < 0.05) % 2) + rng.standard_normal(4096)
    for _ in range(6):
        found = settled(chain, noise, values)
        chain = chain.refit(found.counts)
        history.append(found.log_likelihood)
    assert (np.diff(history) > -1e-2).all()
    assert history[-1] > history[0] + 10


@pytest.mark.parametrize(
    ("chain", "gap"),
    [
        (HMC, 2),
        (SHMC, 1),
        (HEMC, 1),
        (SHEMC, 1),
        # These remember across hundreds of pieces.
        (HiddenChain(sticky(2, 1 - 1e-6)), 0.01),
        (SwitchingChain(sticky(2, 1 - 1e-6), np.array([sticky(2, 0.6), sticky(2, 0.61)])), 1),
    ],
)
def test_posterior_equals_a_serial_pass_across_the_cuts(chain, gap):
    rng = np.random.default_rng(2)
    values = gap * (np.cumsum(rng.random(70_001) < 1e-3) % 2) + rng.standard_normal(70_001)
    log_likelihood, expected = reference(chain, norm.pdf(values[:, None], [0, gap]))
    found = decode(chain, white(0, gap), values, threads=2)[:, 0]
    assert np.abs(found - expected).max() < 1e-3
    found = settled(chain, white(0, gap), values).log_likelihood
    assert found == pytest.approx(log_likelihood, rel=1e-6)


def test_slowly_mixing_regimes_equal_a_serial_pass():
    chain = SwitchingChain(sticky(2, 1 - 1e-6), np.array([sticky(2, 0.6), sticky(2, 0.61)]))
    values = np.random.default_rng(3).normal(0.5, 1.1, 50_000)
    first, transitions, classes = plain_chain(chain)
    states = forward_backward(first, transitions, norm.pdf(values[:, None], [0, 1])[:, classes])[1]
    maps = classifier(chain, white(0, 1)).scan_maps(scene_of(values), auxiliary=True, exact=True)
    assert np.abs(maps.auxiliary[1, 0] - states[:, 2:].sum(axis=1)).max() < 1e-3


def test_one_em_step_with_full_covariances_equals_hmmlearn():
    rng = np.random.default_rng(4)
    means = np.array([[0.0, 0.0], [1.5, 0.5], [0.5, 2.0]])
    covariances = np.array([[[1, 0.3], [0.3, 1]], [[0.5, -0.2], [-0.2, 2]], [[1.5, 0], [0, 0.7]]])
    chain = HiddenChain(rng.dirichlet([4, 2, 3], 3))
    values = means[np.cumsum(rng.random(40_960) < 0.1) % 3] + rng.standard_normal((40_960, 2))
    peer = GaussianHMM(3, "full", n_iter=1, init_params="", params="tmc", covars_prior=0)
    peer.startprob_, peer.transmat_ = np.full(3, 1 / 3), chain.transitions.copy()
    peer.means_, peer.covars_ = means.copy(), covariances.copy()
    log_likelihood = peer.score(values)
    peer.fit(values)

    noise = WhiteNoise(means, 0.0, covariances, "per-class")
    found = settled(chain, noise, values.T.copy())
    limits = Limits(len(values), np.full(2, 1e-6), find_anchors(values.T, None, 3))
    refitted = noise.refit(found.moments, limits)
    assert found.log_likelihood == pytest.approx(log_likelihood, rel=1e-6)
    assert chain.refit(found.counts).transitions == pytest.approx(peer.transmat_, abs=1e-4)
    assert refitted.means == pytest.approx(peer.means_, abs=1e-4)
    assert refitted.covariances == pytest.approx(peer.covars_, abs=1e-3)


def test_the_pairwise_chain_equals_a_serial_pass_on_its_innovations():
    rng = np.random.default_rng(5)
    values = np.cumsum(rng.standard_normal((2, 3000)), axis=1) / 20
    means, covariance = np.array([[0.0, 0.0], [0.5, 0.2]]), np.array([[0.2, 0.05], [0.05, 0.1]])
    before = np.column_stack([values[:, 0], values[:, :-1]])
    pairs = [(previous, current) for previous in (0, 1) for current in (0, 1)]
    likelihoods = np.column_stack(
        [
            multivariate_normal.pdf(
                (values - 0.8 * before).T, means[b] - 0.8 * means[a], covariance
            )
            for a, b in pairs
        ]
    )
    transitions = np.array([[CALM[c, d] * (b == c) for c, d in pairs] for _, b in pairs])
    expected = forward_backward(np.full(4, 1 / 4), transitions, likelihoods)[1][:, 1::2].sum(axis=1)
    found = decode(PairChain(CALM), CorrelatedNoise(means, 0.0, covariance, 0.8), values)
    assert found[1, 0] == pytest.approx(expected, abs=1e-4)


def test_a_painted_site_is_known():
    values = np.random.default_rng(6).normal(1, 1, 300)
    scribbles = np.full((1, 300), 255, np.uint8)
    scribbles[0, [7, 150]] = 1, 0
    densities = norm.pdf(values[:, None], [0, 2])
    densities[7, 0] = densities[150, 1] = 1e-300
    found = decode(HEMC, white(0, 2), values, scribbles)[:, 0]
    assert found == pytest.approx(reference(HEMC, densities)[1], abs=1e-5)
