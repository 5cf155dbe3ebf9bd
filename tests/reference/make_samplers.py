"""Write expected/samplers.json: llama.cpp's own samplers, and transformers', on real logits.

It calls the libllama that the benchmark installs in .peers/, and needs that folder's model.gguf.
"""

import ctypes as c
import random

import numpy as np
import torch
import transformers
from common import EXPECTED, HERE, SMOLLM2, load_tokenizer, write

PEERS = HERE.parents[1] / ".peers"
LOGITS = np.load(EXPECTED / "capital_logits.npy")
# Their ends repeat earlier phrases, with and without one of DRY's breakers in them.
TEXTS = [
    "The capital of France is Paris. The capital of Spain is a city. It is the capital of France "
    "is",
    'So: France is located here, and "France is\n" so: France is the one; so: France is',
    "a b is a b is a b is a b is a b is a b is a b is a b is a b is",
]
CHOICES = {
    "logit_bias": [{260: 1.5, 7042: -2.0}, {260: -np.inf, 253: 3.0}],
    "repetition_penalty": [1.1, 1.3],
    "presence_penalty": [0.6, -0.5],
    "frequency_penalty": [0.3, 1.2],
    "penalty_last_n": [8, 20, 0],
    "dry_multiplier": [0.8, 2.0],
    "top_n_sigma": [1.0, 2.5],
    "top_k": [8, 40],
    "typical_p": [0.4, 0.9],
    "top_p": [0.7, 0.95],
    "min_p": [0.02, 0.1],
    "xtc_probability": [1.0],
    "xtc_threshold": [0.03, 0.2],
    "temperature": [0.0, 0.6, 1.5],
}
IN_TRANSFORMERS = {
    "logit_bias",
    "repetition_penalty",
    "top_k",
    "top_p",
    "min_p",
    "typical_p",
    "temperature",
}
TOKEN = np.dtype([("id", "i4"), ("logit", "f4"), ("p", "f4")])


class Candidates(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("size", c.c_size_t),
        ("selected", c.c_int64),
        ("sorted", c.c_bool),
    )


class Parameters(c.Structure):
    _fields_ = (("opaque", c.c_uint64 * 32),)  # It is only passed back.


class Llama:
    def __init__(self) -> None:
        self.library = c.CDLL(str(PEERS / "llama" / "lib" / "libllama.so"))
        self.library.llama_backend_init()
        self.library.llama_model_default_params.restype = Parameters
        path, usual = bytes(PEERS / "model.gguf"), self.library.llama_model_default_params()
        self.vocabulary = self.call(
            "model_get_vocab", self.call("model_load_from_file", path, usual)
        )

    def call(self, name, *arguments):
        function = getattr(self.library, f"llama_{name}")
        function.restype = c.c_void_p
        return c.c_void_p(
            function(*(c.c_float(each) if isinstance(each, float) else each for each in arguments))
        )

    def scores(self, ids, settings):
        get, least = settings.get, c.c_size_t(0)
        bias = np.array(list(get("logit_bias", {}).items()), "i4, f4")
        breakers = (c.c_char_p * 4)(b"\n", b":", b'"', b"*")
        penalties = (
            get("repetition_penalty", 1.0),
            get("frequency_penalty", 0.0),
            get("presence_penalty", 0.0),
        )
        chain = [
            ("logit_bias", len(LOGITS), len(bias), c.c_void_p(bias.ctypes.data)),
            ("penalties", get("penalty_last_n", 8192), *penalties),
            (
                "dry",
                self.vocabulary,
                8192,
                get("dry_multiplier", 0.0),
                1.75,
                2,
                -1,
                breakers,
                c.c_size_t(4),
            ),
            ("top_n_sigma", get("top_n_sigma", -1.0)),
            ("top_k", get("top_k", 0)),
            ("typical", get("typical_p", 1.0), least),
            ("top_p", get("top_p", 1.0), least),
            ("min_p", get("min_p", 0.0), least),
            ("xtc", get("xtc_probability", 0.0), get("xtc_threshold", 0.1), least, 1),
            ("temp", get("temperature", 1.0)),
        ]
        tokens = np.zeros(len(LOGITS), TOKEN)
        tokens["id"], tokens["logit"] = np.arange(len(LOGITS)), LOGITS
        for name, *arguments in chain:
            sampler = self.call(f"sampler_init_{name}", *arguments)
            for token in ids:
                self.call("sampler_accept", sampler, token)
            array = Candidates(tokens.ctypes.data, len(tokens), -1, False)
            self.call("sampler_apply", sampler, c.byref(array))
            tokens = np.frombuffer(c.string_at(array.data, array.size * TOKEN.itemsize), TOKEN)
            # Left in, a score of minus infinity makes its typical sampler's entropy NaN.
            tokens = tokens[np.isfinite(tokens["logit"])]
            self.call("sampler_free", sampler)
        scores = torch.full([len(LOGITS)], -torch.inf, dtype=torch.float64)
        scores[tokens["id"].tolist()] = torch.tensor(tokens["logit"].tolist(), dtype=torch.float64)
        return scores


def from_transformers(ids, settings):
    """In the order in which `generate` itself lists them."""
    values = {key: value for key, value in settings.items() if key != "logit_bias"}
    values["sequence_bias"] = [
        [[token], by] for token, by in settings.get("logit_bias", {}).items()
    ] or None
    config = transformers.GenerationConfig(do_sample=True, **values)
    model = transformers.LlamaForCausalLM(
        transformers.LlamaConfig(num_hidden_layers=0, hidden_size=32)
    )
    processors = model._get_logits_processor(config, len(ids), device="cpu")
    return processors(torch.tensor([ids]), torch.tensor(LOGITS).double()[None])[0]


def main() -> None:
    llama, tokenizer, chance = Llama(), load_tokenizer(SMOLLM2), random.Random(0)
    texts = [tokenizer.encode(text) for text in TEXTS]
    tries = [{key: value} for key, values in CHOICES.items() for value in values]
    tries += [
        {key: chance.choice(values) for key, values in CHOICES.items() if chance.random() < 0.45}
        for _ in range(90)
    ]
    cases = []
    for number, settings in enumerate(tries):
        text, shared = (
            number % len(texts),
            {key: settings[key] for key in settings if key in IN_TRANSFORMERS},
        )
        results = [("llama.cpp", settings, llama.scores(texts[text], settings))]
        if shared and shared.get("temperature") != 0 and number < 70:
            results.append(("transformers", shared, from_transformers(texts[text], shared)))
        for order, used, scores in results:
            kept = int(scores.isfinite().sum())
            top = scores.softmax(-1).topk(min(8, kept))
            words = [
                f"order={order}",
                *(f"{key}={used[key]}" for key in used if key != "logit_bias"),
            ]
            bias = " ".join(f"{token}={by}" for token, by in used.get("logit_bias", {}).items())
            cases.append(
                [" ".join(words), bias, text, kept, *top.indices.tolist(), *top.values.tolist()]
            )
    write("samplers.json", {"texts": texts, "cases": cases}, digits=6)


if __name__ == "__main__":
    main()
