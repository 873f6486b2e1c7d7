"""What a version makes of the stored files. `python record.py > 0.1.0/expected.json`, in 0.1.0."""

import hashlib
import json
from pathlib import Path

import numpy as np

import trilode

FOLDER = Path(__file__).with_name("0.1.0")
DATA = {
    "planted": ("data.nc", "data.zarr"),
    "symbolic": ("data.nc",),
    "markov": ("data.csv", "prior.csv"),
    "categorical": ("data.csv",),
    "biomarkers": ("data.csv",),
}


def describe(data):
    values = np.ascontiguousarray(np.nan_to_num(data.to_numpy().astype(float), nan=-1e9))
    return {
        "dims": list(data.dims),
        "shape": list(data.shape),
        "alphabet": list(data.attrs.get("alphabet", ())),
        "labels": {name: list(map(str, data[name].values[:3])) for name in data.coords},
        "values": hashlib.sha256(values.round(9) + 0.0).hexdigest(),
    }


def record(name):
    folder = FOLDER / name
    data, truth, found = folder / DATA[name][0], folder / "truth.json", folder / "found.json"
    result = {file: describe(trilode.read(folder / file)) for file in DATA[name]}
    result["spec"] = describe(trilode.generate(folder / "spec.toml").data)
    if name == "biomarkers":
        selection = list(trilode.read(data)["column"].values[:40])
        return result | {"summary": trilode.evaluate(selection, truth=truth).summary}
    solution = found if found.exists() else truth
    scores = trilode.evaluate(solution, data=data, truth=truth, draws=5)
    keys = ("jaccard", "triq", "triq_chance", "msr", "cpcq", "trisig_log10_p")
    result["summary"] = scores.summary
    result |= {key: [own.get(key) for own in scores.cluster_records] for key in keys}
    if name in ("markov", "categorical"):
        result["predictions"] = trilode.predict(found, data).tolist()
    return result


if __name__ == "__main__":
    print(json.dumps({name: record(name) for name in DATA}))
