"""Runs a decoder that another tool exported to ONNX."""

import copy
import re
from pathlib import Path
from typing import Any, Self

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, require, size
from smolviz.model.engines.engine import Context, Engine, shared_length
from smolviz.model.files.stamps import FileStamps, were_overwritten
from smolviz.model.graph.runtime import open_session
from smolviz.sampling.prediction import Floats

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(bool)": np.bool_,
}
_PLAIN_INPUTS = (
    "input_ids",
    "attention_mask",
    "position_ids",
    "num_logits_to_keep",
    "use_cache_branch",
)
_PAST = re.compile(r"past_key_values\.\d+\.(key|value)")
_REDUCED_NAME = re.compile(r"[_.-](u?int\d|q\d|b?fp?16|bnb4|quantized)")
_REDUCED_OPERATION = re.compile(rb"MatMulInteger|MatMulNBits|MatMulBnb4|[Qq]uantize[LM]")

type Past = dict[str, Any]


class ExportEngine(Engine):
    """Feeds a ready-made decoder whichever inputs it declares."""

    def __init__(self, path: Path, config: Config, external_data: FileStamps) -> None:
        super().__init__()
        self._external_data = external_data
        require(config, "is_causal", True)
        self._session = open_session(path, optimise=True)
        self._inputs = {item.name: item for item in self._session.get_inputs()}
        for name, item in self._inputs.items():
            if (name not in _PLAIN_INPUTS and not _PAST.fullmatch(name)) or item.type not in _TYPES:
                raise SmolvizError(f"smolviz cannot feed the input {name} of {path.name}.")
        self._past: Past = {
            name: _empty_past(item, config)
            for name, item in self._inputs.items()
            if _PAST.fullmatch(name)
        }
        presents = [name.replace("past_key_values", "present") for name in self._past]
        self._outputs = ["logits", *presents]
        offered = {item.name: item.type for item in self._session.get_outputs()}
        for name in ("input_ids", *self._outputs):
            if name not in offered and name not in self._inputs:
                raise SmolvizError(f"{path.name} has no {name}, so it is no next-token decoder.")
        self.context_limit = size(
            config, "max_position_embeddings", config.get("n_positions") or config.get("n_ctx")
        )
        self.approximate = _looks_reduced(path) or "tensor(float16)" in offered.values()
        logits, past = self._pass((1, 2), 0, 2)
        self.vocabulary_size = logits.shape[-1]
        self.bytes_per_position = sum(part.nbytes for part in past.values()) // 2
        self._scores_every_position = len(logits) == 2

    def blank(self) -> Self:
        twin = copy.copy(self)
        twin.forget(0)
        return twin

    def logits(self, tokens: Context, count: int = 1) -> Floats:
        if count > 1 and not self._scores_every_position:
            ends = range(len(tokens) - count + 1, len(tokens) + 1)
            return np.concatenate([self.logits(tokens[:end]) for end in ends])
        shared = shared_length(self.held, tokens)
        start = min(shared, len(tokens) - count) if self._past else 0
        if start and "use_cache_branch" in self._inputs and len(tokens) - start > 1:
            start = 0  # Its cached branch takes one token at a time.
        logits, past = self._pass(tokens, start, count)
        self.positions_computed += len(tokens) - start
        if shared < len(tokens):
            self.held, self._past = tokens, past
        return logits

    def _hold(self, tokens: Context, room: int) -> None:
        if self._past and "use_cache_branch" not in self._inputs:
            self.logits(tokens)
        else:
            self.held = tokens  # It reads the whole text in the final pass anyway.
            self._past = _cut(self._past, 0)

    def _pass(self, tokens: Context, start: int, count: int) -> tuple[Floats, Past]:
        if any(part.shape[2] < start for part in self._past.values()):
            start = 0
        values = _cut(self._past, start) | {
            "input_ids": [tokens[start:]],
            "attention_mask": np.ones((1, len(tokens))),
            "position_ids": [range(start, len(tokens))],
            "num_logits_to_keep": count,
            "use_cache_branch": [start > 0],
        }
        feed: dict[str, Any] = {
            name: np.asarray(values[name], _TYPES[item.type], order="C")
            for name, item in self._inputs.items()
        }
        if were_overwritten(self._external_data):  # ONNX Runtime reads it straight from the disk.
            raise SmolvizError(
                "This model's weights were overwritten after it was loaded. Choose it again."
            )
        try:
            logits, *present = self._session.run(self._outputs, feed)
        except Exception as error:  # Its errors have no common base.
            raise SmolvizError(f"The ONNX export failed to run: {error}") from error
        rows = logits.reshape(-1, logits.shape[-1])[-count:].astype(np.float32)
        return rows, dict(zip(self._past, present, strict=True))


def _cut(past: Past, length: int) -> Past:
    return {name: part[:, :, :length] for name, part in past.items()}


def _empty_past(item: Any, config: Config) -> Any:
    if len(item.shape) != 4:
        raise SmolvizError(f"smolviz cannot feed the input {item.name}: its shape is {item.shape}.")
    _, heads, _, width = item.shape
    all_heads = config.get("num_attention_heads") or config.get("n_head") or 1
    if not isinstance(heads, int):
        heads = size(config, "num_key_value_heads", all_heads)
    if not isinstance(width, int):
        hidden = config.get("hidden_size") or config.get("n_embd") or 0
        width = size(config, "head_dim", config.get("head_size") or hidden // all_heads)
    return np.zeros((1, heads, 0, width), _TYPES[item.type])


def _looks_reduced(path: Path) -> bool:
    with path.open("rb") as file:
        nodes = file.read(2_000_000)  # An ONNX file lists its operations before its weights.
    return bool(_REDUCED_NAME.search(path.stem.lower()) or _REDUCED_OPERATION.search(nodes))
