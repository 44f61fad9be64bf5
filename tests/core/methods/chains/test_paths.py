"""Viterbi's path and the drawn paths of SEM and ICE, against every path."""

import numpy as np
import pytest
from chain_cases import CALM, CHAINS, HEMC, HMC, classifier, scene_of, smoother_of, white
from chain_reference import enumerate_paths, every_path, plain_chain
from hmmlearn.hmm import GaussianHMM
from scipy.stats import chisquare, norm

from peanoseg.core import add_noise, draw_classes, error_rate, segment
from peanoseg.core.methods.anchors import find_anchors
from peanoseg.core.methods.chains.chain import stochastic
from peanoseg.core.methods.chains.em import Estimate
from peanoseg.core.methods.chains.hmc import HiddenChain
from peanoseg.core.methods.chains.noise import Limits
from peanoseg.core.methods.chains.pmc import CorrelatedNoise, PairChain
from peanoseg.core.methods.chains.simulation import draw_path
from peanoseg.core.methods.chains.viterbi import ViterbiClassifier, most_probable_path

NOISE = white(0, 2)
CORRELATED = CorrelatedNoise(NOISE.means, 0.0, np.ones((1, 1)), 0.5)
MODELS = {name: (chain, NOISE) for name, chain in CHAINS.items()}
MODELS["pmc"] = PairChain(CALM), CORRELATED
each_model = pytest.mark.parametrize("name", MODELS)


def plain_model(name, values):
    first, transitions, emitted = plain_chain(MODELS[name][0])
    if name == "pmc":  # the states are 00, 01, 10 and 11
        innovations = values - 0.5 * np.append(values[0], values[:-1])
        return first, transitions, norm.pdf(innovations[:, None], [0, 2, -1, 1])
    return first, transitions, norm.pdf(values[:, None], [0, 2])[:, emitted]


@each_model
@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_most_probable_of_all_paths(name, seed):
    (chain, noise), values = MODELS[name], np.random.default_rng(seed).normal(1, 1.5, 5)
    paths, weights = every_path(*plain_model(name, values))
    sites = smoother_of(chain, noise, values).sites
    found = most_probable_path(sites, noise.densities(), chain.states())
    assert found.tolist() == paths[weights.argmax()].tolist()
    decoded = ViterbiClassifier(classifier(chain, noise)).decode(scene_of(values), True)
    assert decoded.auxiliary[0].tolist() == chain.states().auxiliary[found].tolist()


def test_votes_over_several_scans_make_fewer_errors_than_one_path():
    truth = draw_classes("fish", 128)
    pixels = add_noise(truth, level=0.7)
    one, several = (segment(pixels, model="hmc", decoding="map", scans=n).labels for n in (1, 8))
    assert error_rate(several, truth) < 0.9 * error_rate(one, truth)


def test_viterbi_equals_hmmlearn_across_pieces_and_blocks():
    rng = np.random.default_rng(1)
    transitions = rng.dirichlet([1, 1, 1], 3) / 10 + 0.9 * np.eye(3)
    values = np.float32(np.cumsum(rng.random(70_001) < 0.02) % 3 + rng.standard_normal(70_001))
    peer = GaussianHMM(3)
    peer.startprob_, peer.transmat_ = np.full(3, 1 / 3), transitions
    peer.means_, peer.covars_ = np.arange(3.0)[:, None], np.ones((3, 1))
    decoder = ViterbiClassifier(classifier(HiddenChain(transitions), white(0, 1, 2)))
    found = decoder.decode(scene_of(values), False).scores.argmax(axis=0)[0]
    assert np.array_equal(found, peer.predict(values[:, None]))


def test_viterbi_passes_through_painted_sites():
    values, scribbles = np.zeros(300), np.full((1, 300), 255, np.uint8)
    scribbles[0, 150] = 1
    found = ViterbiClassifier(classifier(HEMC, NOISE)).decode(scene_of(values, scribbles), False)
    assert np.flatnonzero(found.scores.argmax(axis=0)).tolist() == [150]


@each_model
def test_paths_are_drawn_as_often_as_the_posterior_says(name):
    (chain, noise), values = MODELS[name], np.array([0.3, 1.4, 0.9])
    paths, weights = every_path(*plain_model(name, values))
    smoother, rng = smoother_of(chain, noise, values), np.random.default_rng(2)
    model = noise.densities(), chain.states()
    drawn = np.array([draw_path(smoother, *model, rng).path for _ in range(3000)])
    seen = np.bincount(np.ravel_multi_index(drawn.T, paths[-1] + 1), minlength=len(paths))
    expected = len(drawn) * weights / weights.sum()
    rare = expected < 5
    assert not seen[weights == 0].any()
    pooled = [np.append(each[~rare], each[rare].sum() + 1) for each in (seen, expected)]
    assert chisquare(*pooled).pvalue > 1e-3


@pytest.mark.parametrize("name", CHAINS)
def test_a_draw_has_the_statistics_of_its_path_and_on_average_those_of_em(name):
    rng = np.random.default_rng(3)
    values = 2 * (np.cumsum(rng.random(20_011) < 0.1) % 2) + rng.standard_normal(20_011)
    smoother, states = smoother_of(CHAINS[name], NOISE, values), CHAINS[name].states()
    draws = [draw_path(smoother, NOISE.densities(), states, rng) for _ in range(40)]
    for k, moments in enumerate(draws[0].moments):
        deviations = values[states.densities[draws[0].path] == k] - 2 * k
        terms = np.array([deviations**0, deviations])
        assert moments == pytest.approx(terms @ terms.T, rel=1e-4, abs=0.01)
    expected = smoother.expect(NOISE.densities(), states).counts
    counts = np.array([each.counts for each in draws])
    # EM also counts a few moves past the end of the chain, in the padding.
    assert (np.abs(counts.mean(axis=0) - expected) < 2 * np.sqrt(expected) + 30).all()


@pytest.mark.parametrize("fitting", ["sem", "ice"])
def test_one_step_takes_the_noise_from_a_path_and_the_moves_from_it_or_from_all(fitting):
    values = np.tile(np.random.default_rng(4).normal(1, 1.5, 8), 8)
    smoother = smoother_of(HMC, NOISE, values)
    limits = Limits(len(values), np.full(1, 1e-6), find_anchors(values[None], None, 2))
    estimate = Estimate(HMC, NOISE, smoother.sites, limits, fitting, seed=7)
    estimate.smoother = smoother
    estimate.run(1, 0)
    drawn = draw_path(smoother, NOISE.densities(), HMC.states(), np.random.default_rng([7, 0]))
    counts = np.zeros((2, 2))
    np.add.at(counts, (drawn.path[:-1], drawn.path[1:]), 1)
    if fitting == "ice":
        counts = smoother.expect(NOISE.densities(), HMC.states()).counts
    assert estimate.chain.transitions == pytest.approx(stochastic(counts), abs=1e-4)
    means = [values[drawn.path == k].mean() for k in (0, 1)]
    assert estimate.noise.means[:, 0] == pytest.approx(means, abs=1e-3)


@each_model
def test_expected_counts_equal_the_sum_over_every_path(name):
    (chain, noise), values = MODELS[name], np.random.default_rng(5).normal(1, 1.5, 4)
    first, transitions, likelihoods = plain_model(name, values)
    _, posterior, counts = enumerate_paths(first, transitions, likelihoods)
    ahead = posterior[-1]
    for _ in range(64 - len(values) + 1):  # the padding that fills the lanes
        counts, ahead = counts + ahead[:, None] * transitions, ahead @ transitions
    states = chain.states()
    found = smoother_of(chain, noise, values).expect(noise.densities(), states).counts
    assert found == pytest.approx(np.eye(len(found))[states.rows].T @ counts, rel=1e-3)


def test_auto_does_not_claim_a_fitting_that_it_ignores():
    pixels = add_noise(draw_classes("fish", 96), level=0.5)
    assert segment(pixels, fitting="sem").description == segment(pixels).description


@each_model
def test_each_way_to_fit_and_decode_segments_a_picture(name):
    truth = draw_classes("fish", 96)
    pixels = add_noise(truth, level=0.5, seed=1)
    plain = segment(pixels, model=name)
    limit = 1.3 * error_rate(plain.labels, truth)
    for fitting in "sem", "ice":
        result, again = (segment(pixels, model=name, fitting=fitting, threads=n) for n in (1, 2))
        assert result.model.record.history != plain.model.record.history
        assert np.array_equal(result.labels, again.labels)
        assert error_rate(result.labels, truth) < limit
        assert result.description.endswith(f", fitted by {fitting.upper()}")
    path = segment(pixels, model=name, decoding="map")
    assert 0 < np.mean(path.labels != plain.labels) < 0.05
    assert error_rate(path.labels, truth) < limit
    assert np.array_equal(path.probabilities, plain.probabilities)
    assert (path.auxiliary is None) == (plain.auxiliary is None)
