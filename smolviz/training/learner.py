"""The model that a training starts from."""

import json
from collections.abc import Sequence

import numpy as np
import tokenizers

from smolviz.model.config import read_config
from smolviz.model.text.tokenizer import bytes_of_spelling
from smolviz.model.text.vocabulary import Piece, Vocabulary
from smolviz.paths import RESOURCES
from smolviz.sampling.prediction import Floats, Ids
from smolviz.training.merges import Merge, tokenizer_file
from smolviz.training.options import LONG_WINDOW, Recipe
from smolviz.training.weights import Network

_TOY = RESOURCES / "toy" / "trained"
_PIECE = 50_000  # characters to tokenise at once, between which other threads get a turn


class Learner:
    """A tokenizer and a network: all of a model but its weights."""

    def __init__(self, recipe: Recipe, merges: Sequence[Merge]) -> None:
        self.recipe, config = recipe, read_config(_TOY / "config.json")
        is_toy = recipe.start == "toy"
        self.tokenizer_file = (
            (_TOY / "tokenizer.json").read_text("utf-8") if is_toy else tokenizer_file(merges)
        )
        ids = json.loads(self.tokenizer_file)["model"]["vocab"]
        pieces = {token: Piece(bytes_of_spelling(name), not token) for name, token in ids.items()}
        self.vocabulary = Vocabulary(len(pieces), pieces)
        self._tokenizer = tokenizers.Tokenizer.from_str(self.tokenizer_file).compile()
        own = {
            "vocab_size": len(ids),
            "num_hidden_layers": recipe.layers,
            "max_position_embeddings": LONG_WINDOW,
        }
        self.network = Network(config if is_toy else config | own)

    def first_weights(self) -> Floats:
        from safetensors.numpy import load_file

        if self.recipe.start == "toy":
            return self.network.weights_from(load_file(_TOY / "model.safetensors"))
        return self.network.random_weights(self.recipe.seed)

    def encode(self, text: str) -> Ids:
        pieces = (text[at : at + _PIECE] for at in range(0, len(text), _PIECE))
        ids = (np.array(self._tokenizer.encode(each).ids, np.intp) for each in pieces)
        return np.concatenate([np.zeros(0, np.intp), *ids])
