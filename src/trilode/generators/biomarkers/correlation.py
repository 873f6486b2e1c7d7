"""Turn independent normals into groups whose correlations hold once the margin has shaped them.

No matrix is built, so a group costs about what its features would cost alone.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from trilode.generators.biomarkers.margins import Margin
from trilode.generators.biomarkers.spec import Group
from trilode.model.arrays import Floats
from trilode.model.errors import SettingError

_ROUNDING = 1e-9
_NEGLIGIBLE = 1e-5


@dataclass(frozen=True)
class Placed:
    """This is a group as one class has it."""

    group: Group
    name: str
    columns: slice
    field: str
    """This is where it stands in the spec."""


class Equal:
    """Its features are z_j = a_j f + sqrt(1 - a_j^2) u_j, where the u correlate by 0 or less."""

    def __init__(self, latent: Floats, size: int, rng: np.random.Generator) -> None:
        self._base = min(float(latent[0]), 0.0)
        least, most = (latent - self._base) / (1 - self._base)
        squares = np.minimum(rng.uniform(least, most, size), 1)
        self._loadings, self._rest = np.sqrt(squares), np.sqrt(1 - squares)

    def latent_with(self, member: int) -> Floats:
        loadings, rest = self._loadings, self._rest
        latent: Floats = loadings * loadings[member] + self._base * rest * rest[member]
        return latent

    def mix(self, normals: Floats, rng: np.random.Generator) -> None:
        if self._base:
            _equicorrelate(normals, self._base)
        normals *= self._rest
        normals += rng.standard_normal((len(normals), 1)) * self._loadings


class Toeplitz:
    """This gives any correlation by distance, within a longer ring (circulant embedding).

    An autoregression would be right at distance 1 only, for margins other than the normal.
    """

    def __init__(self, ring: Floats, size: int) -> None:
        self._ring, self._size = ring, size
        self._gains = np.sqrt(np.maximum(np.fft.rfft(ring).real, 0))

    def latent_with(self, member: int) -> Floats:
        return self._ring[np.abs(np.arange(self._size) - member)]

    def mix(self, normals: Floats, rng: np.random.Generator) -> None:
        more = rng.standard_normal((len(normals), len(self._ring) - self._size))
        waves = np.fft.rfft(np.hstack([normals, more]))
        waves *= self._gains
        normals[:] = np.fft.irfft(waves, len(self._ring))[:, : self._size]


class Correlations:
    """This correlates the groups of one class.

    A share of each group's variance comes from a common factor.
    """

    def __init__(
        self,
        groups: Sequence[Placed],
        between: tuple[float, float],
        between_field: str,
        margin: Margin,
        rng: np.random.Generator,
    ) -> None:
        self.groups, self._margin = groups, margin
        self.between = between if len(groups) > 1 else (0.0, 0.0)
        for placed in groups:
            self._check_group(placed)
        self._check_between(between_field)
        least, most = map(self._share, self.between)
        self._shares = rng.uniform(least, most, len(groups))
        self._mixers = [
            self._mixer(placed.group, share, rng)
            for placed, share in zip(groups, self._shares, strict=True)
        ]

    def mix(self, normals: Floats, rng: np.random.Generator) -> None:
        """Correlate independent normals, in place."""
        for placed, mixer in zip(self.groups, self._mixers, strict=True):
            mixer.mix(normals[:, placed.columns], rng)
        if not self._shares.any():
            return
        factors = rng.standard_normal((len(normals), len(self.groups)))
        _equicorrelate(factors, 1 if self.between[0] >= 0 else -1 / (len(self.groups) - 1))
        for placed, share, factor in zip(self.groups, self._shares, factors.T, strict=True):
            normals[:, placed.columns] *= math.sqrt(1 - share)
            normals[:, placed.columns] += math.sqrt(share) * factor[:, None]

    def with_member(self, number: int, member: int) -> Floats:
        """Give the correlation of a group's members with one of them."""
        share = self._shares[number]
        result = self._margin.observed(
            share + (1 - share) * self._mixers[number].latent_with(member)
        )
        result[member] = 1
        return result

    def _share(self, between: float) -> float:
        # The factors of G groups can oppose each other by -1 / (G - 1) at most.
        latent = float(self._margin.latent(between)) if between else 0.0
        return latent if latent >= 0 else -latent * (len(self.groups) - 1)

    def _own(self, correlation: Floats | Sequence[float], share: float) -> Floats:
        """Give the latent correlation that is left to a group, beside the common factor."""
        return (self._margin.latent(correlation) - share) / (1 - share)

    def _ring(self, correlation: float, size: int, share: float) -> Floats:
        reach = math.log(_NEGLIGIBLE) / math.log(np.clip(abs(correlation), 1e-9, 1 - 1e-9))
        least = max(2, min(2 * size - 2, size + math.ceil(reach)))
        # Even, so that signs can alternate, and with small factors, so that the FFT is quick.
        length = min(f * 2 ** max(0, math.ceil(math.log2(least / f))) for f in (2, 6, 10, 18, 30))
        steps = np.arange(length)
        return self._own(correlation ** np.minimum(steps, length - steps), share)

    def _mixer(self, group: Group, share: float, rng: np.random.Generator) -> Equal | Toeplitz:
        if group.structure == "equal":
            latent = self._own(group.correlation, share)
            return Equal(latent if group.size > 1 else np.zeros(2), group.size, rng)
        return Toeplitz(self._ring(rng.uniform(*group.correlation), group.size, share), group.size)

    def _fits(self, group: Group, correlation: float, share: float = 0) -> bool:
        if share >= 1 or not self._possible(correlation):
            return False
        if group.size == 1:
            return True
        if group.structure == "equal":
            return bool(self._own([correlation], share)[0] * (group.size - 1) >= -1 - _ROUNDING)
        spectrum = np.fft.rfft(self._ring(correlation, group.size, share)).real
        return bool(spectrum.min() >= -100 * _NEGLIGIBLE)

    def _possible(self, correlation: float) -> bool:
        return bool(self._margin.observed(-1) - _ROUNDING <= correlation <= 1)

    def _check_group(self, placed: Placed) -> None:
        group = placed.group
        _refuse_unreachable(
            f"{placed.field}.correlation",
            group.correlation,
            lambda correlation: self._fits(group, correlation),
            f"among {group.size} {self._margin.distribution} features",
        )

    def _check_between(self, field: str) -> None:
        def fits(between: float) -> bool:
            return self._possible(between) and all(
                self._fits(placed.group, end, self._share(between))
                for placed in self.groups
                for end in set(placed.group.correlation)
            )

        if any(self.between):
            _refuse_unreachable(field, self.between, fits, "beside the groups' own correlations")
        if self.between[0] < min(0, self.between[1]):
            raise SettingError(field, "a negative one must be a single number, not a range")


def _equicorrelate(normals: Floats, correlation: float) -> None:
    means = normals.mean(axis=1, keepdims=True)
    normals -= means
    normals *= math.sqrt(1 - correlation)
    normals += means * math.sqrt(max(0, 1 + (normals.shape[1] - 1) * correlation))


def _refuse_unreachable(
    field: str, asked: Sequence[float], fits: Callable[[float], bool], where: str
) -> None:
    """Refuse a correlation outside the interval that fits, whose ends bisection finds."""

    def end(outside: float) -> float:
        inside = outside if fits(outside) else 0.0
        for _ in range(24):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if fits(middle) else (inside, middle)
        # Rounded inwards, so that the printed number can be asked for.
        nearest = round(inside, 3)
        return (nearest if fits(nearest) else math.trunc(1000 * inside) / 1000) + 0.0

    for value in dict.fromkeys(asked):
        if not fits(value):
            reachable = f"the reachable range is {end(-1):g} to {end(1):g}"
            raise SettingError(field, f"{value:g} cannot be reached {where}; {reachable}")
