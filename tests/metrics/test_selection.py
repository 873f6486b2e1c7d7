"""Scores for feature selections, against scikit-learn, enumeration and counting by hand."""

import itertools
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.feature_selection import SelectKBest

import trilode

from support import shell

TRUTH = pd.DataFrame(
    {
        "feature": list("abcdefgh"),
        "role": ["marker"] * 4 + ["pseudo"] + ["random"] * 3,
        "group": ["g", "g", "h", None, None, "noise", "noise", None],
        "signal": ["mean", "mean", "correlation", "mean", None, "batch", None, None],
        "effect": [2, 1, 0, -0.5, 0, 0, 0, 0],
    }
)


def summary(selection, **settings):
    return trilode.evaluate(selection, truth=TRUTH, **settings).summary


@pytest.fixture(scope="module")
def dataset():
    return trilode.generate("biomarkers", effect=[0.2, 1.2], seed=1)


@pytest.fixture(scope="module")
def folder(dataset, tmp_path_factory):
    return dataset.write(tmp_path_factory.mktemp("biomarkers"), "csv")[0].parent


def test_a_selection_counted_by_hand():
    scores = trilode.evaluate(list("abefg"), truth=TRUTH)
    expected = {
        **{"precision": 2 / 5, "recall": 2 / 4, "f1": 4 / 9, "false_discovery_share": 3 / 5},
        **{"groups_hit": 1 / 2, "group_recall": 1 / 3, "redundant_picks": 1},
        **{"false_pseudo": 1, "false_batch": 1, "false_random": 1, "average_precision": None},
        **{"recall_mean": 2 / 3, "recall_correlation": 0, "recall_shape": None},
        **{"recall_small": 0, "recall_medium": 1, "recall_large": 1},
    }
    assert {key: scores.summary[key] for key in expected} == pytest.approx(expected)
    assert scores.picks["cause"].dropna().to_dict() == {"e": "pseudo", "f": "batch", "g": "random"}
    assert scores.groups["selected"].to_dict() == {"g": 2, "h": 0}


def test_an_empty_selection_has_no_precision():
    own = summary([])
    assert (own["precision"], own["recall"], own["f1"]) == (None, 0, 0)
    assert own["false_discovery_share"] == 0


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_scores_agree_with_scikit_learn(dataset, decimals):
    wanted = (dataset.features["role"] == "marker").values
    scores = (np.random.default_rng(decimals).normal(size=len(wanted)) + wanted).round(decimals)
    ranked = trilode.evaluate(scores, truth=dataset).summary
    assert ranked["average_precision"] == pytest.approx(
        metrics.average_precision_score(wanted, scores)
    )
    assert ranked["roc_auc"] == pytest.approx(metrics.roc_auc_score(wanted, scores))
    agreement = stats.spearmanr(scores[wanted], dataset.features["effect"][wanted]).statistic
    assert ranked["effect_agreement"] == pytest.approx(agreement)
    own = trilode.evaluate(scores > 0.5, truth=dataset).summary
    for key in (
        "precision_score",
        "recall_score",
        "f1_score",
        "jaccard_score",
        "matthews_corrcoef",
    ):
        assert own[key.split("_")[0]] == pytest.approx(getattr(metrics, key)(wanted, scores > 0.5))


def test_chance_is_the_mean_over_all_selections_and_rankings():
    sets = [list(names) for names in itertools.combinations("abcdefgh", 3)]
    own = trilode.evaluate(sets, truth=TRUTH).summary
    for key in ("precision", "recall", "f1", "groups_hit"):
        assert own[key] == pytest.approx(own[f"{key}_chance"])
    orders = np.array(list(itertools.permutations(range(5))), float)
    own = trilode.evaluate(orders, truth=TRUTH[2:7]).summary
    assert own["average_precision"] == pytest.approx(own["average_precision_chance"])


def test_stability_is_kunchevas_index_for_sets_of_one_size():
    sets = [list("abc"), list("abd"), list("aeh"), list("abc")]
    shared = [len({*one} & {*other}) for one, other in itertools.combinations(sets, 2)]
    assert summary(sets)["stability"] == pytest.approx((np.mean(shared) * 8 - 9) / (3 * 5))
    assert summary([["a"], ["a"]])["stability"] == 1
    assert summary([[], []])["stability"] is None


def test_what_counts_as_selected_in_a_ranking():
    def picks(scores, **settings):
        return "".join(trilode.evaluate(scores, truth=TRUTH, **settings).picks.index)

    full = np.arange(8.0)
    assert picks(full) == "hgfe"
    assert picks(full, top=2, ascending=True) == "ab"
    assert picks(np.array([0, 0, 0.5, 0, 0, 0.7, 0, 0])) == "fc"  # as a lasso gives them
    assert picks(np.array([1, 1, 1, 1, 1, 0, np.nan, 0])) == "abcde"
    assert picks({"b": 0.1, "e": 0.9}) == "eb"
    assert summary({"b": 0.1, "e": 0.9})["average_precision"] == pytest.approx((0.5 + 3 * 0.5) / 4)


def test_a_ranking_without_a_score_column_is_noted():
    with pytest.warns(trilode.TrilodeWarning, match="needs a column named 'score'"):
        summary(pd.DataFrame({"feature": TRUTH["feature"], "importance": 1.0}))


def test_every_form_of_a_selection_gives_the_same(dataset):
    x, y = dataset.xy(as_frame=True)
    fitted = SelectKBest(k=12).fit(x, y)
    mask, scores = fitted.get_support(), pd.Series(fitted.scores_, x.columns).sort_values()
    names = x.columns[mask]
    expected = trilode.evaluate(names.tolist(), truth=dataset).summary
    assert 0 < expected["f1"] < 1
    sets = [names, set(names), pd.Series(names), mask, mask.tolist(), mask.astype(int), fitted]
    sets += [
        np.flatnonzero(mask),
        pd.Series(mask, x.columns)[::-1],
        SelectKBest(k=12).fit(x.values, y),
    ]
    for form in sets:
        assert trilode.evaluate(form, truth=dataset.truth).summary == expected
    ranked = trilode.evaluate(fitted.scores_, data=dataset).summary
    assert ranked["f1"] == expected["f1"]
    for form in (
        scores,
        scores.to_dict(),
        scores.to_frame("score"),
        pd.Series(fitted.scores_)[::-1],
    ):
        assert trilode.evaluate(form, truth=dataset.features).summary == ranked


@pytest.mark.parametrize(
    "text",
    [
        "feature\nfeature_23\nfeature_6\n",
        '\ufeffMy picks\r\n\r\n"Feature"\r\n"FEATURE_23"\r\n\r\n feature_6 \r\nfeature_6',
        ",feature\n0,feature_23\n1,feature_6\n",
        '"feature"\n"1" "feature_23"\n"2" "feature_6"\n',
        "feature,score\nfeature_23,2.5\nfeature_6,1\n",
        "Score;Feature\n2,5;feature_23\n\n1,25;feature_6\n",
    ],
)
@pytest.mark.parametrize("truth", ["truth.json", "features.csv"])
def test_the_command_reads_selections_as_people_save_them(dataset, folder, tmp_path, text, truth):
    (tmp_path / "own.csv").write_bytes(text.encode())
    result = shell.trilode("evaluate", tmp_path / "own.csv", "--truth", folder / truth, "--json")
    own = result.json["summary"]
    expected = trilode.evaluate(["feature_23", "feature_6"], truth=dataset).summary
    assert (own["average_precision"] is None) == ("score" not in text.lower())
    assert all(own[key] == value for key, value in expected.items() if value is not None)


def test_the_command_gives_the_stability_of_several(folder, tmp_path):
    files = [tmp_path / f"{number}.csv" for number in range(8)]
    for file in files:
        file.write_text("feature\nfeature_23\n")
    truth = ["--truth", folder / "truth.json"]
    assert shell.trilode("evaluate", *files, *truth, "--json").json["summary"]["stability"] == 1
    for some in (files, files[:2], files[:1] * 2):
        assert "stability" in shell.trilode("evaluate", *some, *truth).out
    files[0].write_text("feature,score\n")
    assert shell.trilode("evaluate", files[0], *truth, "--json").json["summary"]["n_selected"] == 0
    assert "precision" in shell.trilode("evaluate", files[1], *truth, "-o", tmp_path / "out").out
    assert pd.read_csv(tmp_path / "out/clusters.csv")["feature"].tolist() == ["feature_23"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feature\nTP53\n", "the truth has no feature 'TP53'"),
        ("feature_1\nfeature_2\n", "found no column 'feature'"),
        ("feature,score\nfeature_1,1\n,2\n", "line 3 has no feature"),
        ("", "found no column 'feature'"),
        ("feature,score\nfeature_1,high\n", "line 2, column 'score'"),
        ("feature,score\nfeature_1,1\nfeature_1,2\n", "'feature_1' has two scores"),
    ],
)
def test_mistakes_in_a_file_are_named(folder, tmp_path, text, message):
    (tmp_path / "own.csv").write_text(text)
    result = shell.trilode("evaluate", tmp_path / "own.csv", "--truth", folder / "truth.json")
    assert result.code == 2
    assert f"own.csv: {message}" in result.err
    assert "give --truth" in shell.trilode("evaluate", tmp_path / "own.csv").err


@pytest.mark.parametrize(
    ("selection", "truth", "message"),
    [
        (np.ones(3, bool), TRUTH, "3 values cannot be a mask or scores for 8"),
        ([1, 8], TRUTH, "0 to 7"),
        (np.arange(8), TRUTH, "could be scores, ranks or indices"),
        (["a"], TRUTH.assign(role="noise"), "'a' has the role 'noise'"),
        (["a"], TRUTH.assign(feature="a"), "lists 'a' twice"),
        (["a"], TRUTH[["feature"]], "needs the column 'role'"),
        (np.ones(8, bool), None, "biomarker"),
    ],
)
def test_mistakes_in_python_are_named(selection, truth, message):
    with pytest.raises(trilode.TrilodeError, match=message):
        trilode.evaluate(selection, truth=truth)


def test_the_example_runs(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples/select_features.py")["main"]("2")
    printed = capsys.readouterr().out
    assert "stability" in printed
    assert "Of 19,900 features of pure noise" in printed
