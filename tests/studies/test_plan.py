import shutil
from pathlib import Path

import pytest

import trilode
from trilode.studies.plan import plan
from trilode.studies.spec import built_in

from support import shell


def test_sweeps_multiply_and_a_list_of_tables_does_not():
    grid = {"n_clusters": [1, 2], "quality": {"gaussian": [0, 1.5]}}
    linked = [{"shape": [200, 30, 5], "n_clusters": 1}, {"shape": [400, 30, 5], "n_clusters": 2}]
    data = [{"preset": "base-real", "sweep": grid}, {"preset": "demo", "sweep": linked}]
    methods = [{"name": "trigen", "sweep": {"fitness": ["msl", "lsl"]}}, "LODE"]
    planned = plan({"data": data, "methods": methods, "seeds": [7, 9]}, {})
    assert [case.name for case in planned.cases] == [
        *(f"base-real n_clusters={n} quality.gaussian={g}" for n in (1, 2) for g in (0, 1.5)),
        "demo shape=200x30x5 n_clusters=1",
        "demo shape=400x30x5 n_clusters=2",
    ]
    names = [method.name for method in planned.methods]
    assert names == ["trigen fitness=msl", "trigen fitness=lsl", "lode"]
    assert len({run.key for run in planned.runs}) == 6 * 3 * 2
    data, truth = planned.cases[-1].make(7, 1e9)
    assert (data.shape, len(truth)) == ((400, 30, 5), 2)


def test_data_past_the_memory_limit_is_not_made():
    (case,) = plan({"data": "base-real", "methods": "lode"}, {}).cases
    with pytest.raises(MemoryError, match="8 MB"):
        case.make(1, 7e6)


@pytest.mark.parametrize("name", built_in())
def test_a_built_in_study_prints_as_a_file_that_plans_the_same(name, tmp_path):
    (tmp_path / "copy.toml").write_text(shell.trilode("benchmark", name, "--show").out)
    ours, copy = plan(name, {}), plan(tmp_path / "copy.toml", {})
    assert [run.key for run in ours.runs] == [run.key for run in copy.runs] != []
    assert name in shell.trilode("benchmark").out


def test_paths_start_at_the_study_or_a_variable(tmp_path, monkeypatch):
    trilode.generate(shape=[30, 8, 4], n_clusters=1, seed=1).write(tmp_path / "made", "csv")
    monkeypatch.setenv("SETS", str(tmp_path))
    (tmp_path / "s.toml").write_text(
        'base = "quick"\n'
        'data = [{ file = "made/data.csv", truth = "$SETS/made/truth.json" }, "made/spec.toml"]'
    )
    planned = plan(tmp_path / "s.toml", {})
    assert [case.name for case in planned.cases] == ["made", "spec"]
    given, generated = (case.make(1, 1e9)[0].to_numpy() for case in planned.cases)
    assert (given == generated).all()
    assert len(planned.methods) == len(built_in()["quick"]["methods"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("seed = 3", "seed: unknown key; did you mean 'seeds'?"),
        ("seeds = 0", "seeds: must be a list of seeds, or a count"),
        ("seeds = 100000", "over the limit of 100,000"),
        ("memory_limit = 2000", 'with its unit, as in "4 GB"'),
        ("time_limit = -1", "time_limit: should be greater than 0"),
        ('score = "recover"', "did you mean 'recovery'?"),
        ("methods = []", "methods: "),
        ('methods = ["lode", "lodes"]', "method 2: unknown method 'lodes'; did you mean 'lode'?"),
        ('methods = ["lode", "lode"]', "give it a `name`"),
        ('methods = [{ name = "trigen", sweep.fitness = ["msl", "x"] }]', "method 1: fitness:"),
        ('methods = [{ name = "trigen", sweep.fitness = "msl" }]', "sweep.fitness: must be a list"),
        ('methods = [{ name = "lode", set.seed = 1 }]', "seed: is set by the study"),
        ('methods = [{ command = "mine {data}" }]', "command: must be a list"),
        ('methods = [{ command = ["true", "{data}"] }]', "needs the placeholder {solution}"),
        ('methods = [{ command = ["true", "{dat}", "{solution}"] }]', "did you mean 'data'?"),
        ('methods = [{ command = ["./no", "{data}", "{solution}"] }]', "'./no' is not a program"),
        ('methods = ["absent.py:find"]', "absent.py: no such file"),
        ('methods = ["mine.py:fnd"]', "cannot load mine.py:fnd: AttributeError"),
        ('methods = [{ function = "mine.py:find", set.k = 1 }]', "unexpected keyword argument 'k'"),
        ('data = ["base-rael"]', "did you mean 'base-real'?"),
        (
            'data = ["demo", { preset = "demo", set.n_clusters = 1 }]',
            "data 2: other data is called",
        ),
        ('data = [{ preset = "demo", sweep.n_cluster = [1] }]', "did you mean 'n_clusters'?"),
        ('data = [{ file = "mine.py" }]', "needs a truth"),
        ('data = [{ file = "$NO_SUCH_PLACE/a.csv", truth = "t" }]', "$NO_SUCH_PLACE is not set"),
        ("data = [3]", "expected a preset, a spec or a table"),
        ("data = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(line, words, tmp_path):
    (tmp_path / "mine.py").write_text("def find(data): pass")
    (study := tmp_path / "study.toml").write_text(f'base = "quick"\n{line}')
    result = shell.trilode("benchmark", study, "-o", tmp_path / "out")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert result.err.startswith(f"error: {study}: ")
    assert words in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("file", ["metrics/agreement.py", "miners/closed.py", "generators/spec.py"])
def test_an_edit_anywhere_in_trilode_changes_every_runs_key(file, tmp_path, monkeypatch):
    ignore = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(trilode.__file__).parent, tmp_path / "trilode", ignore=ignore)

    def keys():
        study = {"data": "demo", "methods": ["tricluster", lambda data: []], "seeds": 1}
        return {run.key for run in plan(study, {}).runs}

    before = keys()
    monkeypatch.setattr("trilode.studies.plan.__file__", str(copy / "studies/plan.py"))
    assert keys() == before
    with (copy / file).open("a") as source:
        source.write("# an edit\n")
    assert keys().isdisjoint(before)
