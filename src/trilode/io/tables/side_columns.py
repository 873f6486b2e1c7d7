"""Columns of a matrix that describe its rows: ids, positions, covariates and text."""

import re
from collections.abc import Sequence

import numpy as np

from trilode.io.tables.cells import Kind, sample_numbers, sample_texts, spread_over
from trilode.io.tables.series import AT_EACH_END, Series
from trilode.io.tables.table import Table, is_identifier, names_genes
from trilode.model.arrays import Floats
from trilode.prepare.categories import MOST_CATEGORIES

_ID = re.compile(
    r"(?i:(.*[\W_])?ids?|id[\W_]\D+|entrez\D*|unnamed: 0|(gene|probe|tax|sample|patient|subject|"
    r"person|record|case|serial)[\W_]?(id|no\.?|nr|number))|.*[a-z]I[dD]"
)
_LABEL = re.compile(r"(?i)description|label|batch")
_WEIGHT = re.compile(r"(?i)gorder|(g|p|sampling|survey)[\W_]?weights?")
_LOCUS = re.compile(r"(?i)chr(om(osome)?)?|seqnames?|strand")
_POSITION = re.compile(
    r"(?i)((gene|tx|transcript|chrom|eff|effective)[\W_]?)?(start|end|stop|length|width|weight)"
)
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 200, 24
_ENOUGH_ROWS = 8
_OTHER_SCALE = 10


def by_name(table: Table, kinds: Sequence[Kind], columns: Sequence[int], named: bool) -> list[int]:
    """Find the columns whose names say that they are no measurements.

    A name such as `length` says so only beside a chromosome, or where the rows are genes.
    """
    header, ends = table.header, _ends(columns)
    of_genes = named and names_genes(header[0])
    loci = [i for i in ends if _LOCUS.fullmatch(header[i])]
    found = [i for i in ends if _WEIGHT.fullmatch(header[i])]
    found += [i for i in ends if _ID.fullmatch(header[i]) and _is_whole(table, kinds, i)]
    positions = [i for i in ends if _POSITION.fullmatch(header[i])]
    if of_genes or (loci and positions):
        found += loci + positions
    if named and is_identifier(header[0]):
        found += [i for i in ends if is_label(header[i]) and kinds[i] != "real"]
    return sorted(found) if len(columns) - len(found) > 1 else []


def is_label(name: str) -> bool:
    return _LABEL.fullmatch(name) is not None


def covariates(
    table: Table, kinds: Sequence[Kind], columns: Sequence[int], named: bool, series: Series | None
) -> list[int]:
    """Find the columns before and after a series that are not part of it.

    Beside times that is every column. Beside samples it is those whose values are unlike theirs.
    """
    of_genes = named and names_genes(table.header[0])
    if series is None and of_genes and len(table) >= _ENOUGH_ROWS:
        real = [i for i in columns if kinds[i] == "real"]
        if len(real) >= 3:
            series = Series([i for i in columns if real[0] <= i <= real[-1]], timed=False)
    if series is None:
        return []
    outside = [i for i in columns if not series.columns[0] <= i <= series.columns[-1]]
    # With no name for the rows, they may well be genes.
    if series.timed and not of_genes and not (named and not table.header[0] and kinds[0] == "text"):
        return outside if len(outside) <= 4 * len(series.columns) else []
    if not outside or len(outside) > min(len(series.columns), AT_EACH_END):
        return []
    rows = spread_over(len(table), _SAMPLE_ROWS)
    inside = [series.columns[i] for i in spread_over(len(series.columns), _SAMPLE_COLUMNS)]
    if 2 * sum(kinds[i] == "text" for i in inside) > len(inside):
        symbols = sample_texts(table, inside, rows).unique().implode()
        cells = {i: sample_texts(table, [i], rows).drop_nulls() for i in outside}
        return [i for i in outside if 2 * cells[i].is_in(symbols).sum() < len(cells[i])]
    theirs, own = sample_numbers(table, inside, rows), sample_numbers(table, outside, rows).T
    pairs = zip(outside, own, strict=True)
    return [i for i, values in pairs if kinds[i] == "text" or _are_unlike(values, theirs)]


def descriptions(table: Table, kinds: Sequence[Kind], columns: Sequence[int]) -> list[int]:
    """Find the text that is no feature: what stands beside a matrix of numbers, and free text."""
    texts = [i for i in columns if kinds[i] == "text"]
    numbers = [i for i in columns if kinds[i] in ("whole", "real")]
    if (
        numbers
        and len(numbers) >= 2 * len(texts)
        and not any(numbers[0] < i < numbers[-1] for i in texts)
    ):
        return texts
    return [i for i in texts if len(table.axis(i)) > max(MOST_CATEGORIES, 0.8 * len(table))]


def dwarfs_the_rest(table: Table) -> bool:
    """Tell whether the first column is far larger than all others, as numeric ids are."""
    columns = spread_over(len(table.header), _SAMPLE_COLUMNS).tolist()
    sizes = np.nan_to_num(
        np.abs(sample_numbers(table, columns, spread_over(len(table), _SAMPLE_ROWS)))
    )
    return bool(np.median(sizes[:, 0]) > _OTHER_SCALE**2 * np.median(sizes[:, 1:], axis=0).max())


def _ends(columns: Sequence[int]) -> list[int]:
    return sorted({*columns[:AT_EACH_END], *columns[-AT_EACH_END:]})


def _is_whole(table: Table, kinds: Sequence[Kind], column: int) -> bool:
    numbers = sample_numbers(table, [column], spread_over(len(table), _SAMPLE_ROWS))
    return kinds[column] != "text" and not np.nansum(numbers % 1)


def _are_unlike(own: Floats, series: Floats) -> bool:
    """Compare a column with those of a series, by its fractions, its range and its scale."""
    own, pooled = own[np.isfinite(own)], series[np.isfinite(series)]
    if len(own) < _ENOUGH_ROWS or not own.any() or not pooled.any():
        return False
    fractions = [np.mean(values[values != 0] % 1 != 0) for values in (own, pooled)]
    if min(fractions) == 0 and max(fractions) > 0.6:
        return True
    if np.mean((pooled.min() <= own) & (own <= pooled.max())) < 0.5:
        return True
    return bool(np.abs(own).max() * _OTHER_SCALE**2 < np.median(np.abs(pooled)))
