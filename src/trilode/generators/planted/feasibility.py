"""Refuse, before any work, a spec whose fields cannot all be met."""

import math

from trilode.generators.planted import plaid
from trilode.generators.planted.grid import EXACT_BITS, Grid, share_of
from trilode.generators.planted.groups import shared_cell_budget
from trilode.generators.planted.patterns import has_room
from trilode.generators.planted.sizes import SizeLaw, group_sizes
from trilode.generators.planted.spec import PlantedSpec
from trilode.generators.spec import MAX_CELLS
from trilode.model.errors import SettingError, warn

MAX_ROW_CELLS = 10**8
MAX_PLANTED_CELLS = 3 * 10**8
MAX_FACTOR_VALUES = 10**8


def check(spec: PlantedSpec) -> None:
    _check_values(spec)
    grid = Grid.of(spec)
    _check_grid(spec, grid)
    _check_sizes(spec)
    _check_patterns(spec, grid)
    _check_overlap(spec, grid)
    _check_quality(spec, grid)
    _check_limits(spec)


def pattern_grid(spec: PlantedSpec, grid: Grid) -> Grid:
    return grid.within(*spec.pattern_range) if spec.pattern_range else grid


def _check_values(spec: PlantedSpec) -> None:
    symbolic = spec.values == "symbolic"
    if symbolic and spec.alphabet is None:
        raise SettingError("alphabet", "is required: a count, or the symbols in order")
    if spec.alphabet and not symbolic:
        raise SettingError("alphabet", 'applies only to values = "symbolic"')
    if spec.decimals is not None and spec.values != "real":
        raise SettingError("decimals", 'applies only to values = "real"')
    if symbolic and spec.range:
        raise SettingError("range", "does not apply to symbols, which have an alphabet")
    if symbolic and spec.quality.gaussian:
        raise SettingError(
            "quality.gaussian", "does not apply to symbols; use quality.clusters.noise"
        )


def _check_grid(spec: PlantedSpec, grid: Grid) -> None:
    if grid.width < 1:
        raise SettingError("range", "holds fewer than two values once they are rounded")
    if max(-grid.low, grid.high) > 2**EXACT_BITS:
        raise SettingError("range", "needs more than 14 digits; narrow it, or use fewer decimals")
    if spec.pattern_range and not (
        grid.limits[0] - 1 / grid.scale < spec.pattern_range[0]
        and spec.pattern_range[1] < grid.limits[1] + 1 / grid.scale
    ):
        raise SettingError("pattern_range", f"must lie within the range, {_limits(grid)}")
    background = spec.background
    if background.probabilities is not None and spec.values == "real":
        raise SettingError("background.distribution", "discrete needs integers or symbols")
    if background.probabilities is not None and len(background.probabilities) != grid.width + 1:
        raise SettingError(
            "background.probabilities",
            f"has {len(background.probabilities)} entries for {grid.width + 1} possible values",
        )
    if background.mean is not None and not grid.limits[0] <= background.mean <= grid.limits[1]:
        positions = " (positions in the alphabet)" if spec.values == "symbolic" else ""
        raise SettingError("background.mean", f"must lie within {_limits(grid)}{positions}")


def _limits(grid: Grid) -> str:
    return f"[{grid.limits[0]:g}, {grid.limits[1]:g}]"


def _check_sizes(spec: PlantedSpec) -> None:
    if len(spec.shape) == 2 and spec.sizes.contexts:
        raise SettingError("sizes.contexts", "does not apply, since the shape has two axes")
    if spec.sizes.contiguous not in ("none", *spec.axes):
        raise SettingError("sizes.contiguous", "the shape has no contexts")
    for axis, (name, length) in enumerate(zip(spec.axes, spec.shape, strict=True)):
        size = spec.size(axis)
        if (size.low or size.mean or 0) > length:
            raise SettingError(f"sizes.{name}", f"asks for more {name} than the shape's {length}")
        if (size.high or 0) > length:
            warn(f"sizes.{name}: clusters get at most the {length} {name} that the shape has")


def _check_patterns(spec: PlantedSpec, grid: Grid) -> None:
    bounds = SizeLaw(spec).bounds
    for pattern, _ in spec.cycle[: max(spec.n_clusters, len(spec.patterns or ()))]:
        if len(pattern.code) != len(spec.shape):
            raise SettingError("patterns", f"{pattern} does not suit {len(spec.shape)} axes")
        if pattern.has_factors and spec.values == "symbolic":
            raise SettingError(
                "patterns", f"{pattern} needs numbers; symbols cannot be added or multiplied"
            )
        if pattern.family == "module" and spec.background.distribution == "missing":
            raise SettingError("patterns", "a module adds to the background, which is missing")
        if pattern.family == "shift_scale" and all(high == 1 for _, high in bounds[1:]):
            raise SettingError("sizes.columns", f"must allow 2 or more for {pattern} to vary there")
        flat = [axis for axis in pattern.varying_axes if bounds[axis][1] == 1]
        # N promises nothing along an axis, so it may stand on a flat one if another varies.
        for axis in flat:
            if pattern.code[axis] != "N" or flat == pattern.varying_axes:
                raise SettingError(
                    f"sizes.{spec.axes[axis]}", f"must allow 2 or more for {pattern} to vary there"
                )
        if not has_room(pattern, pattern_grid(spec, grid)):
            raise SettingError(
                "pattern_range" if spec.pattern_range else "range",
                f"has too few values for each axis of {pattern} to vary; widen it",
            )


def _check_overlap(spec: PlantedSpec, grid: Grid) -> None:
    overlap = spec.overlap
    groups = [members for members in group_sizes(spec) if members > 1]
    if not groups:
        if overlap.share:
            warn("overlap.share: that is fewer than two clusters, so none overlap")
        return
    if spec.values == "symbolic" and overlap.plaid != "none":
        raise SettingError(
            "overlap.plaid", 'symbols cannot be combined; use "none" (the last wins)'
        )
    # Half an axis is the size at which the least that two clusters must share weighs least.
    shape = [
        min(max((length + 1) // 2, low), high)
        for length, (low, high) in zip(spec.shape, SizeLaw(spec).bounds, strict=True)
    ]
    least = [max(1, 2 * size - length) for size, length in zip(shape, spec.shape, strict=True)]
    for name, cap, size, forced in zip(spec.axes, overlap.axis_caps, shape, least, strict=False):
        if share_of(cap, size) < forced:
            raise SettingError(
                f"overlap.max_{name}",
                f"overlapping clusters must share at least {forced} of their {size} {name}",
            )
    links = 2 if overlap.layout == "chain" and groups[0] > 2 else 1
    if links * math.prod(least) > shared_cell_budget(overlap.max_cells, shape):
        raise SettingError(
            "overlap.max_cells",
            f"a cluster of {math.prod(shape)} cells must share {links * math.prod(least)} and "
            "keep one of its own; raise the cap, or change the sizes",
        )
    depth = plaid.depth(overlap, groups[0])
    layers = plaid.layer_grid(pattern_grid(spec, grid), grid, overlap.plaid, depth)
    for pattern, _ in spec.cycle[: sum(groups)]:
        if not has_room(pattern, layers):
            raise SettingError(
                "overlap.plaid",
                f"{depth} {overlap.plaid} layers cannot stay within {_limits(grid)} and leave "
                f'room for {pattern}; widen the range, or use "interpolated" or "none"',
            )


def _check_quality(spec: PlantedSpec, grid: Grid) -> None:
    quality = spec.quality
    if spec.background.distribution == "missing" and any(quality.background.shares):
        raise SettingError("quality.background", "a missing background has no cells to spoil")
    reach = grid.steps_in(quality.deviation)
    if (quality.background.noise or quality.clusters.noise) and reach < 1:
        least = "above 0" if grid.decimals is None else f"at least {1 / grid.scale:g}"
        raise SettingError("quality.deviation", f"must be {least} for a noisy cell to change")
    if quality.clusters.errors and reach >= math.ceil(grid.width / 2):
        raise SettingError(
            "quality.clusters.errors",
            f"no value is further than the deviation, {quality.deviation:g}, from the middle of "
            f"{_limits(grid)}; lower quality.deviation, or set no errors in clusters",
        )


def _check_limits(spec: PlantedSpec) -> None:
    cells = math.prod(spec.shape)
    if cells > MAX_CELLS or cells // spec.shape[0] > MAX_ROW_CELLS:
        raise SettingError(
            "shape", f"the limits are {MAX_CELLS:,} cells in all and {MAX_ROW_CELLS:,} in a row"
        )
    per_factor = spec.shape[0] + cells // spec.shape[0]
    if (spec.background.factors or 0) * per_factor > MAX_FACTOR_VALUES:
        raise SettingError(
            "background.factors",
            f"with their loadings they would hold over {MAX_FACTOR_VALUES:,} numbers, which is "
            "the limit; use fewer",
        )
    typical = math.prod((low + high) / 2 for low, high in SizeLaw(spec).bounds)
    depth = plaid.depth(spec.overlap, max(group_sizes(spec), default=1))
    if min(spec.n_clusters * typical, cells * depth) > MAX_PLANTED_CELLS:
        raise SettingError(
            "n_clusters",
            f"these clusters would hold over {MAX_PLANTED_CELLS:,} cells, which is the limit; "
            "plant fewer or smaller ones",
        )
