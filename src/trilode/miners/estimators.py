"""Each method as a scikit-learn estimator. They live apart so that `mine` need not load it."""

from inspect import Parameter, Signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, BiclusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from trilode.io.reading import ReadOptions
from trilode.miners import registry
from trilode.model.arrays import Indices, Mask


class Miner(BiclusterMixin, BaseEstimator):  # type: ignore[misc]
    """After `fit`, `solution_` holds the clusters.

    On two axes `rows_`, `columns_` and `biclusters_` hold them too, as scikit-learn's masks.
    """

    method: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        """Its parameters are the method's settings, with `random_state` for the seed."""
        super().__init_subclass__(**options)
        if "method" not in vars(cls):
            return
        method = registry.method_class(cls.method)
        fields = {"random_state" if k == "seed" else k: v for k, v in method.model_fields.items()}
        parameters = [
            Parameter(k, Parameter.KEYWORD_ONLY, default=v.default) for k, v in fields.items()
        ]
        signature = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *parameters])

        def initialise(self: Miner, **settings: Any) -> None:
            signature.bind(self, **settings)
            for parameter in parameters:
                setattr(self, parameter.name, settings.get(parameter.name, parameter.default))

        initialise.__signature__ = signature  # type: ignore[attr-defined]
        cls.__init__ = initialise  # type: ignore[method-assign,assignment]
        meanings = (f"{name}: {field.description}" for name, field in fields.items())
        cls.__doc__ = "\n".join([method.__doc__ or "", "", *meanings])

    def fit(self, X: Any, y: None = None) -> Self:  # noqa: N803 (scikit-learn's name)
        settings = self.get_params()
        seed = settings.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.solution_ = registry.mine(
            self.method, settings | {"seed": int(seed)}, X, ReadOptions()
        )
        self.n_features_in_ = self.solution_.shape[1]
        return self

    @property
    def rows_(self) -> Mask:
        return self._masks(0)

    @property
    def columns_(self) -> Mask:
        return self._masks(1)

    def _masks(self, axis: int) -> Mask:
        if len(self.solution_.shape) != 2:
            raise AttributeError("bicluster masks need two axes; use solution_")
        masks = np.zeros((len(self.solution_), self.solution_.shape[axis]), bool)
        for mask, cluster in zip(masks, self.solution_, strict=True):
            mask[cluster.indices[axis]] = True
        return masks

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        return tags


class Grouper(Miner):
    """A miner that divides the rows: `labels_` holds each one's group, or -1 if it has none."""

    @property
    def labels_(self) -> Indices:
        return self.solution_.row_labels()

    def predict(self, X: Any) -> Indices:  # noqa: N803
        check_is_fitted(self)
        return registry.predict(self.solution_, X, ReadOptions())

    def fit_predict(self, X: Any, y: None = None) -> Indices:  # noqa: N803
        return self.fit(X).labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.input_tags.string = "clusterer", True
        return tags


class BBCD(Grouper):
    method = "bbcd"


class CPC(Grouper):
    method = "cpc"

    def fit(self, X: Any, y: None = None) -> Self:  # noqa: N803
        self._by_position = isinstance(X, np.ndarray | list)
        return super().fit(X)

    def predict(self, X: Any) -> Indices:  # noqa: N803
        """After a fit to a bare array, a DataFrame's columns are taken in their order."""
        check_is_fitted(self)
        return super().predict(X.to_numpy() if self._by_position and hasattr(X, "columns") else X)


class Lode(Miner):
    method = "lode"


class TriGen(Miner):
    method = "trigen"


class OPTricluster(Miner):
    method = "optricluster"


class Trimax(Miner):
    method = "trimax"


class TriCluster(Miner):
    method = "tricluster"


class OAC(Miner):
    method = "oac"


class RandomClusters(Miner):
    method = "random"


class UnfoldedKMeans(Miner):
    method = "kmeans"
