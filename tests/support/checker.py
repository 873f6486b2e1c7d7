"""Checks every promise of the planted generator. It imports nothing from trilode.

It sees what a user sees: the fields they wrote, the arrays, and the truth as JSON.
"""

import itertools
import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

AXES = ["rows", "columns", "contexts"]
LETTERS = {
    "constant": "C",
    "none": "N",
    "additive": "A",
    "multiplicative": "M",
    "order_preserving": "O",
}
KINDS = {"missing": 1, "noise": 2, "errors": 3}
# What the patterns with no letter code ask of each axis, in the same letters.
SIGNED = {"module": "CCC", "shift_scale": "NNN", "reversible_order": "NON"}


def floor_share(share, count):
    return math.floor(Fraction(str(share)) * count)


class Checker:
    """`data`, `clean` and `layers` are floats with NaN; symbols are their positions."""

    def __init__(self, fields, data, clean, defects, layers, truth, notes):
        self.fields, self.truth, self.notes = fields, truth, notes
        self.data, self.clean, self.defects, self.layers = data, clean, defects, layers
        self.clusters = truth["clusters"]
        self.boxes = [np.ix_(*cluster["indices"]) for cluster in self.clusters]
        self.overlap = fields.get("overlap", {})
        self.quality = fields.get("quality", {})
        if "alphabet" in fields:
            alphabet = fields["alphabet"]
            self.low, self.high = 0, (alphabet if isinstance(alphabet, int) else len(alphabet)) - 1
        else:
            self.low, self.high = fields["range"]
        whole = "alphabet" in fields or fields.get("values") == "integer"
        self.decimals = 0 if whole else fields.get("decimals")
        self.step = 0 if self.decimals is None else 10.0**-self.decimals
        self.tiny = 1e-11 * max(abs(self.low), abs(self.high))
        self.holders = np.zeros(data.shape, int)
        self.added, self.patterns_on = np.zeros(data.shape), np.zeros(data.shape, int)
        for number, box in enumerate(self.boxes):
            self.holders[box] += 1
            if self.family(number) == "module":
                self.added[box] += layers[number]
            else:
                self.patterns_on[box] += 1
        self.groups = defaultdict(list)
        for number, cluster in enumerate(self.clusters):
            if "group" in cluster["details"]:
                self.groups[cluster["details"]["group"]].append(number)

    def check(self):
        self.check_values()
        self.check_count()
        self.check_groups()
        self.check_shared_cells()
        self.check_background()
        self.check_defects()
        for number in range(len(self.clusters)):
            self.check_size(number)
            if self.family(number):
                self.check_signed(number)
            else:
                self.check_pattern(number)
            if self.family(number) != "module":
                self.check_own_cells(number)
                self.check_variation(number)
            self.check_cluster_record(number)

    def entry(self, number):
        patterns = self.fields["patterns"]
        return patterns[number % len(patterns)].partition(":")[::2]

    def family(self, number):
        """None for a letter code."""
        name, _ = self.entry(number)
        return name if name in SIGNED else None

    def code(self, number):
        name, option = self.entry(number)
        if name in SIGNED:
            return "NNO" if option == "contexts" else SIGNED[name][: self.data.ndim]
        return "".join(LETTERS[word] for word in self.clusters[number]["pattern"])

    def check_values(self):
        assert list(self.data.shape) == self.truth["shape"] == list(self.fields["shape"])
        # A module may take its cells out of the range, and the defects of its group with them.
        free = np.zeros(self.data.shape, bool)
        for number, cluster in enumerate(self.clusters):
            if self.family(number) == "module":
                for member in self.groups.get(cluster["details"].get("group"), [number]):
                    free[self.boxes[member]] = True
        for values in (self.data[~free], self.clean[self.added == 0]):
            assert not ((values < self.low) | (values > self.high)).any()
        for values in (self.data, self.clean, *self.layers):
            seen = values[~np.isnan(values)]
            if self.decimals is not None:
                assert (np.round(seen, self.decimals) == seen).all()

    def check_count(self):
        wanted = self.fields["n_clusters"]
        said = any(f"planted {len(self.clusters)} of {wanted}" in note for note in self.notes)
        assert len(self.clusters) == wanted or (len(self.clusters) < wanted and said)
        assert said == (len(self.clusters) < wanted)
        assert self.truth["details"]["coverage"] == (self.holders > 0).mean()

    def check_size(self, number):
        sizes = self.fields["sizes"]
        for name, indices in zip(AXES, self.clusters[number]["indices"], strict=False):
            assert indices == sorted(set(indices))
            if isinstance(sizes[name], list):
                assert sizes[name][0] <= len(indices) <= sizes[name][1]
            else:
                assert abs(len(indices) - sizes[name]["mean"]) <= 4 * sizes[name]["std"] + 0.5
            if sizes.get("contiguous") == name:
                assert indices == list(range(indices[0], indices[-1] + 1))

    def check_pattern(self, number):
        code, profile = self.entry(number)
        assert self.code(number) == code
        layer, details = self.layers[number], self.clusters[number]["details"]
        for axis, letter in enumerate(code):
            if letter == "C":
                assert (np.ptp(layer, axis=axis) == 0).all()
        if "O" in code:
            axis, order = code.index("O"), details["permutation"]
            assert sorted(order) == list(range(layer.shape[axis]))
            assert (np.diff(layer.take(order, axis=axis), axis=axis) >= 0).all()
            if profile:
                assert order == sorted(order, reverse=profile == "decreasing")
                assert details["time_profile"] == profile
        elif "A" in code:
            expected = details["base"] + sum(np.ix_(*details["factors"]))
            assert np.abs(layer - expected).max() <= self.tiny
        elif "M" in code:
            expected = details["base"] * math.prod(np.ix_(*details["factors"]))
            assert np.abs(layer - expected).max() <= self.step / 2 + self.tiny

    def check_signed(self, number):
        cluster, layer, family = self.clusters[number], self.layers[number], self.family(number)
        details = cluster["details"]
        assert "pattern" not in cluster
        assert details["family"] == family
        assert details["kind"] == ("module" if family == "module" else "pattern")
        for labels in cluster.get("labels", cluster["indices"])[1:]:
            assert f" {labels[0]}" in details["description"]
        weights, template = np.array(details["weights"]), np.array(details["template"])
        assert weights.shape + template.shape == layer.shape
        negative = (
            self.fields.get("modules", {}).get("negative", 0.5) if family == "module" else 0.5
        )
        assert (weights < 0).sum() == floor_share(negative, len(weights))
        if family == "reversible_order":
            axis, order = self.code(number).index("O"), details["permutation"]
            assert details["ordered_axis"] == axis
            assert set(weights) <= {-1, 1}
            ranks = np.moveaxis(template, axis - 1, -1)[..., order]
            assert (ranks == np.arange(layer.shape[axis])).all()
            for row, weight in zip(layer, weights, strict=True):
                assert (weight * np.diff(np.moveaxis(row, axis - 1, -1)[..., order]) >= 0).all()
            return
        offsets = details["offsets"] if family == "shift_scale" else np.zeros(len(weights))
        for row, weight, offset in zip(layer, weights, offsets, strict=True):
            assert np.abs(row - (weight * template + offset)).max() <= self.step / 2 + self.tiny
            assert family == "module" or np.ptp(row) > 0
        if family == "module":
            self.check_module(number, weights, template)

    def check_module(self, number, weights, template):
        modules = {"weights": [2, 4], "template": [0.6, 1.4]} | self.fields.get("modules", {})
        low, high = modules["template"]
        assert ((low <= template) & (template <= high)).all()
        if not self.fields.get("background", {}).get("row_scales"):
            sizes = np.abs(weights) / self.noise(self.clusters[number]["indices"][0])
            low, high = modules["weights"]
            assert ((low * (1 - 1e-6) <= sizes) & (sizes <= high * (1 + 1e-6))).all()
        description, layer = self.clusters[number]["details"]["description"], self.layers[number]
        assert ("raised" in description) == (layer > 0).any()
        assert ("lowered" in description) == (layer < 0).any()

    def noise(self, rows):
        """The background's standard deviation in these rows, or 1 where it has none."""
        background = self.fields.get("background", {})
        if "data" in background:
            seen = [row[~np.isnan(row)] for row in background["data"][rows]]
            return np.array([row.std() if len(set(row)) > 1 else 1 for row in seen])
        if "probabilities" in background:
            shares = background["probabilities"]
            return math.sqrt(np.cov(range(len(shares)), aweights=shares, ddof=0)) or 1
        uniform = math.sqrt(((self.high - self.low + self.step) ** 2 - self.step**2) / 12)
        return background.get("std", uniform)

    def check_own_cells(self, number):
        layer = self.layers[number]
        alone = self.holders[self.boxes[number]] == 1
        assert alone.any()
        assert (self.clean[self.boxes[number]][alone] == layer[alone]).all()

    def check_variation(self, number):
        """An axis that should vary does, over a fair share of the range."""
        code, layer = self.code(number), self.layers[number]
        low, high = self.fields.get("pattern_range", (self.low, self.high))
        assert low <= layer.min()
        assert layer.max() <= high
        narrowed = "group" in self.clusters[number]["details"] and self.overlap.get("plaid") in (
            "additive",
            "multiplicative",
        )
        varying = [axis for axis, letter in enumerate(code) if letter != "C"]
        # Layers that must add or multiply within the range have less of it to share.
        room = np.ptp(layer) if narrowed else high - low
        assert not varying or np.ptp(layer) > 0
        for axis in varying:
            size = self.fields["sizes"][AXES[axis]]
            if code[axis] != "N" or (isinstance(size, list) and size[1] > 1):
                assert layer.shape[axis] > 1 or self.data.shape[axis] == 1
            if layer.shape[axis] > 1:
                widest = np.ptp(layer, axis=axis).max()
                assert widest > 0
                if "O" not in code or code[axis] == "O":
                    assert widest >= room / (6 * len(varying)) - self.step

    def shared(self, one, other):
        pairs = zip(self.clusters[one]["indices"], self.clusters[other]["indices"], strict=True)
        return [(len(set(a) & set(b)), min(len(a), len(b))) for a, b in pairs]

    def check_groups(self):
        size, layout = self.overlap.get("group_size", 2), self.overlap.get("layout", "chain")
        meant = set()
        for members in self.groups.values():
            assert 2 <= len(members) <= size
            if layout == "chain":
                meant |= set(itertools.pairwise(members))
            else:
                meant |= set(itertools.combinations(members, 2))
                for axis in range(self.data.ndim):
                    assert set.intersection(
                        *(set(self.clusters[m]["indices"][axis]) for m in members)
                    )
        for pair in itertools.combinations(range(len(self.clusters)), 2):
            shared = self.shared(*pair)
            assert all(count for count, _ in shared) == (pair in meant)
            if pair in meant:
                for name, (count, shorter) in zip(AXES, shared, strict=False):
                    assert count <= floor_share(self.overlap.get(f"max_{name}", 1), shorter)
        for box in self.boxes:
            held = self.holders[box]
            assert (held > 1).sum() <= floor_share(self.overlap.get("max_cells", 0.5), held.size)
        if len(self.clusters) == self.fields["n_clusters"]:
            wanted = floor_share(self.overlap.get("share", 0), len(self.clusters))
            if wanted == 1 or size == 2:
                wanted -= wanted % 2
            assert sum(map(len, self.groups.values())) == wanted

    def check_shared_cells(self):
        total, product = np.zeros(self.data.shape), np.ones(self.data.shape)
        last = np.zeros(self.data.shape)
        for number, (box, layer) in enumerate(zip(self.boxes, self.layers, strict=True)):
            if self.family(number) != "module":
                total[box] += layer
                product[box] *= layer
                last[box] = layer
        shared = (self.holders > 1) & (self.patterns_on > 0)
        plaid = self.overlap.get("plaid", "none")
        expected, slack = {
            "none": (last, 0),
            "additive": (total, 0),
            "multiplicative": (product, self.step / 2),
            "interpolated": (total / np.maximum(self.patterns_on, 1), self.step / 2),
        }[plaid]
        assert (np.abs(self.clean - self.added - expected)[shared] <= slack + self.tiny).all()

    def check_background(self):
        """It shows outside the clusters, and under the modules once they are taken off."""
        background = self.fields.get("background", {})
        values = (self.clean - self.added)[self.patterns_on == 0]
        assert not np.isnan(self.clean[self.patterns_on > 0]).any()
        assert not ((values < self.low - self.tiny) | (values > self.high + self.tiny)).any()
        if "data" in background:
            given, outside = background["data"], self.holders == 0
            assert np.array_equal(self.clean[outside], given[outside], equal_nan=True)
            assert np.allclose(values, given[self.patterns_on == 0], 0, self.tiny, equal_nan=True)
        elif background.get("distribution") == "missing":
            assert np.isnan(values).all()
        else:
            assert not np.isnan(values).any()
        for position, share in enumerate(background.get("probabilities", ())):
            assert share > 0 or not (values == self.low + position).any()

    def check_defects(self):
        planted = self.holders > 0
        free = ~planted & ~np.isnan(self.clean)
        moved, deviation = np.abs(self.data - self.clean), self.quality.get("deviation", 0)
        missing, noisy, wrong = (self.defects == kind for kind in KINDS.values())
        assert (np.isnan(self.data) == (missing | np.isnan(self.clean))).all()
        assert ((moved[noisy] > 0) & (moved[noisy] <= deviation + self.tiny)).all()
        assert (moved[wrong & planted] > deviation + self.step / 1000).all()
        assert np.isin(self.data[wrong & ~planted], [self.low, self.high]).all()
        assert (moved[wrong] > 0).all()
        untouched = (self.defects == 0) & ~np.isnan(self.clean)
        if self.quality.get("gaussian"):
            assert (moved[untouched & planted] <= 7 * self.quality["gaussian"] + self.step).all()
            untouched &= ~planted
        assert (moved[untouched] == 0).all()
        for name, kind in KINDS.items():
            share = self.quality.get("background", {}).get(name, 0)
            assert (self.defects[~planted] == kind).sum() == floor_share(share, int(free.sum()))
            assert self.truth["details"][name] == (self.defects == kind).mean()

    def check_cluster_record(self, number):
        details, box = self.clusters[number]["details"], self.boxes[number]
        marks, layer, code = self.defects[box], self.layers[number], self.code(number)
        for name, kind in KINDS.items():
            cap = self.quality.get("clusters", {}).get(name, 0)
            assert (marks == kind).sum() <= floor_share(cap, marks.size)
            assert details[name] == (marks == kind).mean()
        is_module = self.family(number) == "module"
        altered = self.holders[box] > 1 if is_module else self.clean[box] != layer
        assert details["altered"] == altered.mean()
        ways = math.prod(map(math.comb, self.data.shape, layer.shape))
        ways *= math.factorial(layer.shape[code.index("O")]) if "O" in code else 1
        assert math.isclose(details["cost_bits"], math.log2(ways), abs_tol=1e-6)
        assert details["findable"] == (0 < details["evidence_bits"] >= 2 * details["cost_bits"])
        if ((marks > 0) | altered).mean() >= 0.5:
            assert details["evidence_bits"] == 0
