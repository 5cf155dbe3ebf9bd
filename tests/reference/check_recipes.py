"""Check that copied settings give smolviz's distribution in transformers and in llama.cpp.

    python -m tests.reference.check_recipes

It runs in smolviz's own environment, and uses the peers that the benchmark installs.
"""

import json
import shlex
import socket
import subprocess
import time
import urllib.request

import numpy as np

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.source import find
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.prediction import Prediction
from smolviz.sampling.programs.presets import GENERATION_EXTRAS
from smolviz.sampling.programs.recipes import FORMS, inexpressible
from smolviz.sampling.settings import ORDERS, Settings
from tests.benchmarks import peers
from tests.expected import expected, open_model

TOKENS = expected("filters")["ids"]
CASES = [
    Settings(**values, order=order)
    for values in [
        {"temperature": 1.3},
        {"temperature": 1.5, "top_k": 40, "top_p": 0.8, "repetition_penalty": 1.3},
        {"temperature": 0.6, "top_p": 0.9, "min_p": 0.05, "repetition_penalty": 1.1},
        {
            "temperature": 1.2,
            "typical_p": 0.6,
            "top_k": 30,
            "logit_bias": "260=-inf 253=1.5",
            "stop": ("a\n",),
        },
        {
            "top_k": 30,
            "presence_penalty": 0.5,
            "frequency_penalty": 0.3,
            "penalty_last_n": 12,
            "dry_multiplier": 0.8,
        },
        {"top_n_sigma": 2, "xtc_probability": 1, "xtc_threshold": 0.05, "top_k": 50},
    ]
    for order in ORDERS
]
GENERATE = """
import json, sys, torch, transformers
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model.generation_config.update(do_sample=True, no_repeat_ngram_size=1, suppress_tokens=[253])
ids = torch.tensor([json.loads(sys.argv[2])])
for recipe in sys.argv[3:]:
    step = eval(f"model.generate(ids, max_new_tokens=1, output_scores=True, "
                f"return_dict_in_generate=True, {recipe})")
    top = step.scores[0][0].softmax(-1).topk(10)
    print(json.dumps(list(zip(top.indices.tolist(), top.values.tolist()))))
"""


def from_transformers():
    python, folder = peers.FOLDER / "transformers/bin/python", find(DEFAULT_MODEL).folder
    command = [
        python,
        "-c",
        GENERATE,
        folder,
        json.dumps(TOKENS),
        *(FORMS["transformers arguments"].write(each, GENERATION_EXTRAS) for each in CASES),
    ]
    return map(json.loads, subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines())


def from_llama_cpp(settings, form):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    copied, is_flags = FORMS[form].write(settings, ()), form.endswith("flags")
    flags = f"-ctk f32 -ctv f32 -fa off -c 256 --port {port} {copied * is_flags}"
    command = [
        peers.FOLDER / "llama/bin/llama-server",
        "-m",
        peers.FOLDER / "model.gguf",
        *shlex.split(flags),
    ]
    question = {"prompt": TOKENS, "n_predict": 1, "n_probs": 10, "post_sampling_probs": True}
    question |= {} if is_flags else json.loads(copied)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                try:
                    reply = urllib.request.urlopen(
                        f"http://127.0.0.1:{port}/completion", json.dumps(question).encode()
                    )
                except OSError:
                    time.sleep(0.2)
                    continue
                top = json.load(reply)["completion_probabilities"][0]["top_probs"]
                return [(each["id"], each["prob"]) for each in top]
        finally:
            server.terminate()


def main():
    model = open_model(DEFAULT_MODEL)
    prediction = Prediction(model.engine.logits(tuple(TOKENS))[0])
    peers.install()
    for settings, generated in zip(CASES, from_transformers(), strict=True):
        ours = Distribution(
            prediction, TOKENS, settings, 0, lambda token: model.tokenizer.piece(token).data
        ).probabilities
        for name in ("transformers arguments", "llama.cpp flags", "a llama-server request"):
            if inexpressible(settings, name):
                continue
            top = from_llama_cpp(settings, name) if "llama" in name else generated
            tokens, chances = zip(*top, strict=True)
            error = np.abs(ours[list(tokens)] - chances).max()
            print(f"{name:23} {error:.1e}  {settings.describe()}")
            assert error < 1e-4


if __name__ == "__main__":
    main()
