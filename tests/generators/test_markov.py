import numpy as np
import pytest

import trilode
from trilode.model.chains import block_counts, step_codes

from support.shell import trilode as run


def observed(dataset, block, data=None, order=1):
    states = dataset.spec.states
    codes = step_codes((dataset.data if data is None else data).values, states, order)
    cells = codes[np.ix_(*block.indices)]
    counts = block_counts(cells, np.zeros_like(cells), 1, states, order)[0]
    return counts / counts.sum(axis=1, keepdims=True).clip(1), counts.sum(axis=1)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_each_block_follows_its_process_and_so_does_the_prior(noise):
    dataset = trilode.generate("markov-3", series=2000, steps=400, states=5, noise=noise, seed=1)
    assert (dataset.data.values != dataset.prior.values).mean() > 0.3
    assert (dataset.data.values[:, 0] == 3).all()
    for block in dataset.truth:
        expected = (1 - noise) * dataset.matrices[block.details["process"]] + noise / 5
        for data in (dataset.data, dataset.prior):
            shares, visits = observed(dataset, block, data)
            assert (abs(shares - expected) <= 2.5 / np.sqrt(visits.clip(1))[:, None]).all()


def test_the_truth_is_a_checkerboard_of_the_steps_in_proportion():
    dataset = trilode.generate("markov-2", series=10, steps=12, seed=1)
    assert dataset.data.shape == (10, 13)
    assert [block.shape for block in dataset.truth] == [
        (n, t) for n in (2, 8) for t in (4, 2, 4, 2)
    ]
    assert (dataset.truth.row_labels() == dataset.labels).all()
    assert (np.diff(trilode.generate("markov-2", seed=1).labels) < 0).any()


def test_own_matrices_of_a_higher_order_are_followed():
    # The next state is the one before the last.
    echo = np.eye(3)[np.repeat(np.arange(3), 3)] * 0.7 + 0.1
    dataset = trilode.generate(kind="markov", groups=[500], matrices=echo[None], seed=1)
    assert observed(dataset, dataset.truth[0], order=2)[0] == pytest.approx(echo, abs=0.06)


def test_overwriting_leaves_the_chain_as_it_was():
    spec = {"kind": "markov", "groups": [400], "matrices": [[[0, 1], [1, 0]]], "seed": 1}
    clean, noisy = (trilode.generate(spec, noise=p, noise_kind="overwrite") for p in (0, 0.2))
    assert (clean.data.values != noisy.data.values).mean() == pytest.approx(0.1, abs=0.01)


def test_lengths_are_in_their_range_and_the_same_in_the_prior():
    dataset = trilode.generate("markov-2", lengths=[18, 40], seed=1)
    steps = (dataset.data.values >= 0).sum(axis=1) - 1
    assert 18 <= steps.min() < steps.max() <= 40
    assert steps.tolist() == dataset.truth.details["lengths"]
    assert ((dataset.prior.values < 0) == (dataset.data.values < 0)).all()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"layout": [[1, 2]]}, "layout: needs 2 lists"),
        ({"series": 1}, "series: 1 are too few"),
        ({"lengths": [5, 99]}, "at most 48 steps"),
        ({"start": 10}, "states are 0 to 9"),
        ({"matrices": [[[1, 0], [0, 1]]]}, "layout needs 2"),
        ({"matrices": [[[1, 0], [0, 1]], [[1, 0], [0.5, 0]]]}, "row 1 of number 2 sums to 0.5"),
        ({"matrices": [[[1, 0]] * 3] * 2}, "each must be 2 x 2"),
        ({"states": 300, "layout": [[1], [9999]]}, "9,999 processes would hold over"),
        ({"series": 10**7, "steps": 10**7}, "steps: all series together"),
        ({"kind": "markof"}, "did you mean 'markov'"),
    ],
)
def test_an_impossible_spec_is_refused(fields, message):
    with pytest.raises(trilode.TrilodeError, match=message):
        trilode.generate({"kind": "markov", **fields})


@pytest.mark.parametrize("ending", ["zarr", "csv", "npy"])
def test_the_files_go_through_mine_and_evaluate_and_make_the_data_again(ending, tmp_path):
    options = ["--format", ending, "--seed", 3, "--set", "lengths=[40,48]"]
    assert run("generate", "markov-2", "-o", tmp_path, *options).code == 0
    data, found = tmp_path / f"data.{ending}", tmp_path / "found.json"
    prior = f"prior={tmp_path / f'prior.{ending}'}"
    assert "group" in run("mine", data, "-o", found, "--method", "bbcd", "--set", prior).out
    for more in ([], ["--data", data]):
        scores = run("evaluate", found, "--truth", tmp_path / "truth.json", "--json", *more).json
        assert [scores["summary"][k] for k in ("accuracy", "f1", "ari", "blocks")] == [1, 1, 1, 8]
    again = trilode.generate(tmp_path / "spec.toml").data
    assert again.equals(trilode.generate("markov-2", seed=3, lengths=[40, 48]).data)
