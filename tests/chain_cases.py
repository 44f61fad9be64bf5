"""Small chains with known parameters, and short ways to run the engine on a signal."""

import numpy as np
from chain_reference import forward_backward, plain_chain

from peanoseg.core import Grid
from peanoseg.core.methods.chains.decoding import ChainClassifier
from peanoseg.core.methods.chains.hemc import EvidentialChain
from peanoseg.core.methods.chains.hmc import HiddenChain
from peanoseg.core.methods.chains.inference import Smoother
from peanoseg.core.methods.chains.noise import WhiteNoise
from peanoseg.core.methods.chains.shemc import SwitchingEvidentialChain
from peanoseg.core.methods.chains.shmc import SwitchingChain
from peanoseg.core.methods.chains.sites import lay_out
from peanoseg.core.numerics.probabilities import softmax
from peanoseg.core.runtime.blocks import Cutting
from peanoseg.core.runtime.scene import Scene
from peanoseg.core.runtime.work import working

CALM, BUSY = np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([[0.3, 0.7], [0.6, 0.4]])
HMC = HiddenChain(CALM)
SHMC = SwitchingChain(np.array([[0.95, 0.05], [0.1, 0.9]]), np.array([CALM, BUSY]))
HEMC = EvidentialChain(np.array([[0.8, 0.1, 0.1], [0.1, 0.7, 0.2], [0.2, 0.2, 0.6]]))
SHEMC = SwitchingEvidentialChain(
    SHMC.switching,
    np.array([HEMC.transitions, [[0.2, 0.5, 0.3], [0.6, 0.3, 0.1], [0.05, 0.15, 0.8]]]),
)
CHAINS = {"hmc": HMC, "shmc": SHMC, "hemc": HEMC, "shemc": SHEMC}


def white(*means):
    return WhiteNoise(np.array(means, float)[:, None], 0.0, np.ones((len(means), 1, 1)), "shared")


def scene_of(values, scribbles=None):
    values = np.asarray(values, np.float32).reshape(-1, 1, np.shape(values)[-1])
    return Scene(
        values, np.ones(values.shape[1:], bool), scribbles, Grid(values.shape[2:]), np.zeros(3, int)
    )


def classifier(chain, noise):
    return ChainClassifier(chain, noise, None, None, 1, Cutting(512))


def smoother_of(chain, noise, values, steps=64):
    """With exact messages at its cuts."""
    scene = scene_of(values)
    along = np.arange(scene.valid.size, dtype=np.int32)
    smoother = Smoother(lay_out(scene.values, None, along, steps, noise.lagged), chain.states())
    smoother.settle(noise.densities(), chain.states())
    return smoother


def settled(chain, noise, values):
    return smoother_of(chain, noise, values).expect(noise.densities(), chain.states())


def decode(chain, noise, values, scribbles=None, threads=1):
    with working(None, threads):
        return softmax(
            classifier(chain, noise).decode(scene_of(values, scribbles), False).scores, 2
        )


def reference(chain, densities, solve=forward_backward):
    """Log-likelihood and class posteriors (K, N), from class densities (N, K)."""
    first, transitions, classes = plain_chain(chain)
    log_likelihood, posterior = solve(first, transitions, densities[:, classes])[:2]
    return log_likelihood, (posterior @ np.eye(densities.shape[1])[classes]).T
