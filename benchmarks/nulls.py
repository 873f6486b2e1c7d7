"""Data that holds no cluster: independent noise of many kinds, and correlated clouds."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.signal import lfilter

import trilode

from harness import public_data

Draw = Callable[[np.random.Generator], object]
SHAPE = (500, 30, 8)


@cache
def gasch() -> object:
    return trilode.read(public_data() / "yeast/gasch_stress_long.csv.gz")


def with_effects(shape: tuple[int, ...], *axes: int) -> Draw:
    """Noise with a level and a scale for each index of some axes."""

    def draw(rng: np.random.Generator) -> np.ndarray:
        sizes = [[n if other == axis else 1 for other, n in enumerate(shape)] for axis in axes]
        noise = rng.normal(size=shape)
        for size in sizes:
            noise *= rng.lognormal(0, 0.6, size)
        return sum((rng.normal(0, 3, size) for size in sizes), noise)

    return draw


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=(1, 2), keepdims=True)) / values.std((1, 2), keepdims=True)


def counts(rng: np.random.Generator, shape: tuple[int, ...] = (2000, 6, 4)) -> np.ndarray:
    means = rng.lognormal(3, 2, (shape[0], 1, 1)) * rng.lognormal(0, 0.4, shape[1:])
    return rng.negative_binomial(10, 10 / (10 + means))


def factors(rng: np.random.Generator, shape: tuple[int, ...] = SHAPE, count: int = 3) -> np.ndarray:
    shared = rng.normal(size=(shape[0], count)) @ rng.normal(size=(count, np.prod(shape[1:])))
    return shared.reshape(shape) + rng.normal(size=shape)


NOISE: dict[str, Draw] = {
    "normal": lambda rng: rng.normal(size=SHAPE),
    "uniform": lambda rng: rng.random(SHAPE).round(2),
    "heavy-tailed": lambda rng: rng.standard_t(1.5, SHAPE),
    "clipped": lambda rng: rng.normal(size=SHAPE).clip(-1, 1),
    "60% zeros": lambda rng: rng.normal(size=SHAPE) * (rng.random(SHAPE) > 0.6),
    "counts": lambda rng: rng.poisson(rng.uniform(0.5, 20), SHAPE),
    "symbols": lambda rng: (
        trilode.generate("base-symbolic", shape=SHAPE, n_clusters=0, seed=rng.integers(2**31)).data
    ),
    "binary": lambda rng: rng.random(SHAPE) < rng.uniform(0.1, 0.5),
    "columns in different units": lambda rng: (
        rng.normal(3, 1, SHAPE) * 10 ** rng.uniform(-2, 4, (SHAPE[1], 1))
    ),
    "the Gasch cube, each fibre shuffled": lambda rng: rng.permuted(gasch().to_numpy(), axis=0),
    "row effects": with_effects(SHAPE, 0),
    "column effects": with_effects(SHAPE, 1),
    "row and column effects": with_effects(SHAPE, 0, 1),
    "wide, with both effects": with_effects((40, 600), 0, 1),
    "wide, with column effects": with_effects((40, 600), 1),
    "tall, with both effects": with_effects((5000, 12), 0, 1),
    "a long last axis, with all effects": with_effects((20, 5, 600), 0, 1, 2),
    "rounded, then standardised": lambda rng: standardised(rng.normal(size=(1000, 4, 6)).round(1)),
    "row effects above a floor": lambda rng: with_effects((500, 30), 0)(rng).clip(0),
    "log-normal row levels": lambda rng: (
        rng.lognormal(3, 2, (1000, 1, 1)) * rng.lognormal(0, 0.3, (1000, 4, 6))
    ),
    "negative binomial, unequal depth": counts,
    "the same, logged": lambda rng: np.log2(1 + counts(rng)),
    "the same, in 240 samples": lambda rng: np.log2(1 + counts(rng, (1000, 40, 6))),
}
CLOUDS: dict[str, Draw] = {
    "AR(1)": lambda rng: lfilter([1], [1, -0.8], rng.normal(size=(1000, 4, 10))),
    "random walks": lambda rng: rng.normal(size=(1000, 4, 10)).cumsum(axis=2),
    "random walks, two axes": lambda rng: rng.normal(size=(500, 60)).cumsum(axis=1),
    "AR(1), wide": lambda rng: lfilter([1], [1, -0.7], rng.normal(size=(200, 500))),
    "three dense factors": factors,
    "ten dense factors, two axes": lambda rng: factors(rng, (2000, 60), 10),
    "a batch": lambda rng: (
        rng.normal(size=(1000, 40)) + rng.normal(size=(1000, 1)) * (np.arange(40) < 15)
    ),
}
