"""The classifier behind learned n-gram posteriors and word confidence: a small neural network, as plain data."""

import base64
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wfstmt.arrays import Bools, Floats

Table = NDArray[np.float32]
_BATCH, _AMPLE = 256, 20_000


@dataclass(frozen=True)
class Classifier:
    """Networks whose log odds are averaged. A layer is a matrix whose last row is the bias; between are ReLUs.

    With no hidden layer it is logistic regression.
    """

    networks: Sequence[Sequence[Table]]

    @classmethod
    def fit(
        cls, rows: Table, labels: Bools, *, hidden: int, epochs: int, decay: float, networks: int = 1, seed: int = 0
    ) -> "Classifier":
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        if labels.all() or not labels.any():
            layer = np.zeros((rows.shape[1] + 1, 1), np.float32)
            layer[-1] = np.log((labels.sum() + 1) / ((~labels).sum() + 1))
            return cls([[layer]])
        mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.25)
        standard, fitted = (rows - mean) / spread, []
        # A small set needs more passes to get as many steps, and a stronger prior.
        decay *= max(1, _AMPLE / len(rows))
        epochs = max(epochs, min(200, 600 * _BATCH // len(rows)))
        for index in range(networks):
            sizes, batch = (hidden,) if hidden else (), min(_BATCH, len(rows))
            model = MLPClassifier(
                sizes, alpha=decay, batch_size=batch, learning_rate_init=0.003, random_state=seed + index
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model.set_params(max_iter=epochs - 1, n_iter_no_change=epochs).fit(standard, labels)
                # A last pass with small steps lets the weights settle, which also calibrates the output.
                model.set_params(warm_start=True, max_iter=1, learning_rate_init=0.0004).fit(standard, labels)
            layers = [np.vstack(pair).astype(np.float32) for pair in zip(model.coefs_, model.intercepts_, strict=True)]
            layers[0][:-1] /= spread[:, None]
            layers[0][-1] -= mean @ layers[0][:-1]
            fitted.append(layers)
        return cls(fitted)

    def probabilities(self, rows: Table) -> Floats:
        odds = np.zeros(len(rows))
        for *hidden, last in self.networks:
            values = rows
            for layer in hidden:
                values = np.maximum(values @ layer[:-1] + layer[-1], 0)
            odds += values @ last[:-1, 0] + last[-1, 0]
        return 1 / (1 + np.exp(-np.clip(odds / len(self.networks), -30, 30)))

    def to_data(self) -> list[list[dict[str, Any]]]:
        return [list(map(array_to_data, layers)) for layers in self.networks]

    @classmethod
    def from_data(cls, data: Any) -> "Classifier":
        return cls([list(map(array_from_data, layers)) for layers in data])


def array_to_data(array: NDArray[Any]) -> dict[str, Any]:
    return {"type": array.dtype.str, "shape": list(array.shape), "base64": base64.b64encode(array.tobytes()).decode()}


def array_from_data(data: Mapping[str, Any]) -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(data["base64"]), data["type"]).reshape(data["shape"])
