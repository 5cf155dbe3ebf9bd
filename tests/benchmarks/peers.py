"""Installs the peers in a folder of their own, and times them."""

import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.source import find
from tests.benchmarks.peer_timings import CONTEXTS, RUN_PROMPT, RUN_STEPS, RUNS

FOLDER = Path(__file__).parents[2] / ".peers"
THREADS = str(psutil.cpu_count(logical=False))  # What ONNX Runtime and PyTorch choose too.
_ENVIRONMENTS = {
    "transformers": ["transformers", "gguf", "accelerate", "sentencepiece"],
    "optimum": ["optimum-onnx[onnxruntime]"],
}


def _run(*command):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, errors="replace", check=False
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return done


def _timings(environment, *arguments):
    script = Path(__file__).with_name("peer_timings.py")
    return json.loads(
        _run(FOLDER / environment / "bin" / "python", script, *arguments).stdout.splitlines()[-1]
    )


def install():
    weights = find(DEFAULT_MODEL).folder
    for name, packages in _ENVIRONMENTS.items():  # Optimum needs an older transformers.
        if not (FOLDER / name).exists():
            _run(sys.executable, "-m", "venv", FOLDER / name)
            _run(FOLDER / name / "bin" / "pip", "install", "torch==2.16.0", *packages)
    if not (FOLDER / "export").exists():
        export = FOLDER / "optimum" / "bin" / "optimum-cli", "export", "onnx", "--model", weights
        _run(*export, "--task", "text-generation-with-past", "--dtype", "fp32", FOLDER / "export")
    if not (FOLDER / "llama").exists():
        _run(
            "micromamba",
            "create",
            "-y",
            "-p",
            FOLDER / "llama",
            "-c",
            "conda-forge",
            "llama.cpp=*=cpu*",
        )
    if not (FOLDER / "model.gguf").exists():
        _timings("transformers", "write_gguf", weights, FOLDER / "model.gguf")


def _llama_tool(name, *options):
    """llama.cpp's own tools, with their 16-bit cache."""
    model = FOLDER / "model.gguf"
    return _run(FOLDER / "llama" / "bin" / name, "-m", model, "-t", THREADS, *options)


def _llama_cpp():
    """llama-bench does not sample."""
    options = "-p", 0, "-n", 24, "-r", 2, "-fa", "0,1", "-d", ",".join(map(str, CONTEXTS))
    rows = json.loads(_llama_tool("llama-bench", *options, "-o", "json").stdout)
    return {
        f"token {length}": 1 / max(row["avg_ts"] for row in rows if row["n_depth"] == length)
        for length in CONTEXTS
    }


def _llama_cpp_runs():
    options = "-np", RUNS, "-n", RUN_PROMPT + RUN_STEPS, "--temp", 0.8, "--top-k", 0, "--top-p", 1
    log = _llama_tool("llama-batched", *options, "-kvu", "-p", "The capital of France is")
    return float(re.search(r"speed: ([\d.]+)", log.stderr)[1])


def runs():
    """Each peer's tokens a second, from one try."""
    weights = find(DEFAULT_MODEL).folder
    return {
        "transformers": _timings("transformers", "transformers_runs", weights),
        "Optimum export": _timings("optimum", "optimum_runs", FOLDER / "export"),
        "llama.cpp": _llama_cpp_runs(),
    }


def sweep(kind, length):
    return _timings("transformers", "transformers_sweep", find(DEFAULT_MODEL).folder, kind, length)


def score(length):
    return _timings("transformers", "transformers_score", find(DEFAULT_MODEL).folder, length)


def training(folder, checkpoints):
    return _timings("transformers", "transformers_training", folder, *checkpoints)


def measure():
    weights = find(DEFAULT_MODEL).folder
    launches = []
    for _ in range(3):
        start = time.time()
        launches.append(_timings("transformers", "first_logits", weights)["at"] - start)
    return {
        "transformers": _timings("transformers", "transformers", weights)
        | {"launch": statistics.median(launches)},
        "Optimum export": _timings("optimum", "optimum", FOLDER / "export"),
        "llama.cpp": _llama_cpp(),
    }
