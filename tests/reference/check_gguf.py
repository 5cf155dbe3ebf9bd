"""Check SmolLM2-135M's GGUF files, made by llama.cpp's own tools, against transformers' reading.

    python -m tests.reference.check_gguf PATH/TO/llama.cpp

It runs in smolviz's own environment, and uses the peers that the benchmark installs.
"""

import json
import subprocess
import sys
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.source import find
from smolviz.sampling.prediction import softmax
from tests.benchmarks import peers
from tests.expected import open_model

PYTHON = peers.FOLDER / "transformers/bin/python"
READ = """
import json, sys, torch, transformers
folder, file, ids = sys.argv[1:]
load = transformers.AutoModelForCausalLM.from_pretrained
model = load(folder, gguf_file=file, dtype=torch.float32)
print(json.dumps(model(torch.tensor([json.loads(ids)])).logits[0, -1].tolist()))
"""


def run(*command):
    return subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL)


def main(llama_cpp):
    peers.install()
    original, whole = open_model(DEFAULT_MODEL), peers.FOLDER / "F16.gguf"
    convert = llama_cpp / "convert_hf_to_gguf.py", find(DEFAULT_MODEL).folder
    run(PYTHON, *convert, "--outtype", "f16", "--outfile", whole)
    texts = [*topics.values(), "Steps:\n\n1. 東京 😊<|im_end|> 12345"]
    ids = original.tokenizer.encode(texts[0])[:300]
    for kind in ("F16", "Q8_0", "Q4_K_M"):
        path = whole.with_stem(kind)
        if path != whole:
            run(peers.FOLDER / "llama/bin/llama-quantize", whole, path, kind)
        model = open_model(path)
        assert all(
            model.tokenizer.encode(each) == original.tokenizer.encode(each) for each in texts
        )
        theirs = np.array(json.loads(run(PYTHON, "-c", READ, path.parent, path.name, list(ids))))
        error = np.abs(softmax(model.engine.logits(ids)[0], 1) - softmax(theirs, 1)).max()
        print(f"{model.title:8} the same ids, and probabilities within {error:.1e}")
        assert error < 1e-4


if __name__ == "__main__":
    main(Path(sys.argv[1]))
