"""What users would otherwise run."""

import maxflow
import numpy as np
from maxflow.fastmin import aexpansion_grid
from skimage import feature, filters
from sklearn.ensemble import RandomForestClassifier

from peanoseg.core.internal import NO_LABEL
from timing import THREADS

SMOOTHNESSES = (0.4, 0.6, 0.8, 1.1, 1.5, 2, 3)


def gaussian_costs(pixels, means, deviations):
    """(H, W, K) minus the log-density of each pixel in each class."""
    return ((pixels[..., None] - means) / deviations) ** 2 / 2 + np.log(deviations)


def graph_cut(costs, smoothness):
    """The Potts model on the sides: one exact cut for two classes, else α-expansion."""
    classes = costs.shape[-1]
    if classes > 2:
        potts = smoothness * (1 - np.eye(classes))
        return aexpansion_grid(costs.astype(np.float64), potts, max_cycles=3)
    pixels = costs[..., 0].size
    graph = maxflow.GraphFloat(pixels, (costs.ndim - 1) * pixels)
    nodes = graph.add_grid_nodes(costs.shape[:-1])
    onward = maxflow.vonNeumann_structure(costs.ndim - 1, directed=True)
    graph.add_grid_edges(nodes, smoothness, onward, True)
    graph.add_grid_tedges(nodes, costs[..., 1], costs[..., 0])
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def otsu(pixels, classes=2):
    if classes == 2:
        return pixels > filters.threshold_otsu(pixels)
    return np.digitize(pixels, filters.threshold_multiotsu(pixels, classes, nbins=64))


def forest(pixels, scribbles):
    """A random forest on multiscale features, as in ilastik."""
    features = feature.multiscale_basic_features(
        np.atleast_3d(pixels), sigma_max=8, workers=THREADS, channel_axis=-1
    )
    painted = scribbles != NO_LABEL
    trees = RandomForestClassifier(100, n_jobs=THREADS, random_state=0)
    trees.fit(features[painted], scribbles[painted])
    return trees.predict(features.reshape(scribbles.size, -1)).reshape(scribbles.shape)
