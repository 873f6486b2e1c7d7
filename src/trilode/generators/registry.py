"""Every generator by its `kind`. A new one is a spec, a data set and one line here."""

import pkgutil

from trilode.generators.dataset import Dataset
from trilode.model.errors import SettingError, suggest

KINDS = {
    "planted": "trilode.generators.planted.dataset:PlantedDataset",
    "markov": "trilode.generators.markov.dataset:MarkovDataset",
    "categorical": "trilode.generators.categorical.dataset:CategoricalDataset",
    "biomarkers": "trilode.generators.biomarkers.dataset:BiomarkerDataset",
}


def dataset_class(kind: object) -> type[Dataset]:
    name = str(kind).strip().lower()
    if name not in KINDS:
        raise SettingError("kind", f"unknown kind {kind!r}; {suggest(name, KINDS)}")
    made: type[Dataset] = pkgutil.resolve_name(KINDS[name])
    return made
