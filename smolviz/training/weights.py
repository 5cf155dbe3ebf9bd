"""A model's weights as one long row of numbers, which is all that the optimiser sees."""

import math
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from smolviz.model.config import Config
from smolviz.sampling.prediction import Floats, Ids
from smolviz.training.backpropagation import Names, Pass, Value

_SPREAD = 0.02  # Small random weights make every token about equally likely at the start.


class Network:
    """A Llama of one shape. It knows which stretch of the row each matrix is."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.shapes: dict[Names, tuple[int, ...]] = {}

        def note(names: Names, shape: tuple[int, ...]) -> Value:
            return Value(np.zeros(self.shapes.setdefault(names, shape), np.float32))

        Pass(config, note, np.zeros((1, 1), np.intp))  # A pass asks for every matrix that it has.
        self._ends = list(accumulate(map(math.prod, self.shapes.values())))
        self.size = self._ends[-1]

    def matrices(self, weights: Floats) -> dict[Names, Floats]:
        """Views, through which the row can be changed."""
        stretches = zip(self.shapes.items(), [0, *self._ends], self._ends, strict=False)
        return {
            names: weights[start:end].reshape(shape) for (names, shape), start, end in stretches
        }

    def tensors(self, weights: Floats) -> dict[str, Floats]:
        """Views too, as transformers names them."""
        return {
            f"model.{name}.weight": part
            for names, matrix in self.matrices(weights).items()
            for name, part in zip(names, np.split(matrix, len(names)), strict=True)
        }

    def random_weights(self, seed: int) -> Floats:
        weights = np.random.default_rng(seed).standard_normal(self.size, np.float32) * _SPREAD
        for matrix in self.matrices(weights).values():
            if matrix.ndim == 1:
                matrix[:] = 1  # A norm's scale starts by changing nothing.
        return weights

    def weights_from(self, tensors: Mapping[str, Floats]) -> Floats:
        weights = np.empty(self.size, np.float32)
        for name, tensor in self.tensors(weights).items():
            tensor[:] = tensors[name]
        return weights

    def run(self, weights: Floats, windows: Ids) -> Pass:
        matrices = self.matrices(weights)
        return Pass(self.config, lambda names, _: Value(matrices[names]), windows)

    def true_chances(self, weights: Floats, windows: Ids) -> Floats:
        """The chance that is given to each token of each window, from the second on."""
        truth = windows[:, 1:].ravel()
        return self.run(weights, windows[:, :-1]).chances()[np.arange(len(truth)), truth]

    def gradient(self, weights: Floats, windows: Ids, share: float = 1) -> Floats:
        """Of the loss on these windows, times `share`: a number for each weight."""
        values = {names: Value(matrix) for names, matrix in self.matrices(weights).items()}
        Pass(self.config, lambda names, _: values[names], windows[:, :-1]).backward(
            windows[:, 1:], share
        )
        return np.concatenate([value.gradient.ravel() for value in values.values()])


def loss_of(true_chances: Floats) -> float:
    """In nats. A chance too small for a float counts as the smallest one."""
    return float(
        -np.log(np.maximum(true_chances, np.finfo(np.float32).tiny)).mean(dtype=np.float64)
    )
