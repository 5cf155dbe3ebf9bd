"""What quantising does to a matrix."""

from functools import partial

import gguf
import numpy as np

from smolviz.model.files.checkpoint import Change
from smolviz.sampling.prediction import Floats


def rounding(kind: str) -> Change:
    """With no kind, nothing is changed."""
    return partial(_rounded, gguf.GGMLQuantizationType[kind]) if kind else np.asarray


def _rounded(kind: gguf.GGMLQuantizationType, matrix: Floats) -> Floats:
    """Each row goes in blocks of 32 that share a scale. Other rows cannot, and stay as they are."""
    if matrix.shape[1] % gguf.GGML_QUANT_SIZES[kind][0]:
        return matrix
    return gguf.dequantize(gguf.quantize(matrix, kind), kind)
