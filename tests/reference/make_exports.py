"""Write exports/ and expected/exports.json: real ONNX exports of the tiny checkpoints.

The two exporters need different versions of transformers, so run this once in each environment.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from common import CHECKPOINTS, EXPECTED, HERE, REVISIONS, SMOLLM2, write
from huggingface_hub import snapshot_download

EXPORTS = HERE / "exports"
WITH_PAST, WITHOUT_PAST = "text-generation-with-past", "text-generation"
OPTIMUM = {
    "optimum-llama3": ("llama3", WITH_PAST),
    "optimum-qwen3": ("qwen3", WITH_PAST),
    "optimum-gpt2": ("gpt2", WITH_PAST),
    "optimum-qwen2-no-past": ("qwen2", WITHOUT_PAST),
}
GENAI = {"genai-llama3": "llama3", "genai-qwen2": "qwen2", "genai-qwen3": "qwen3"}
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


def run_optimum(source: Path, target: Path, task: str = WITH_PAST) -> None:
    command = [Path(sys.executable).with_name("optimum-cli"), "export", "onnx", "--model", source]
    subprocess.run([*command, "--task", task, "--dtype", "fp32", target], check=True)


def run_genai(source: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-i", source]
        options = ["-p", "fp32", "-e", "cpu", "-c", cache, "--extra_options", "hf_token=false"]
        subprocess.run([*command, "-o", target, *options], check=True)


def copy_for_transformers_4(source: Path, target: Path) -> None:
    """Optimum uses transformers 4, which ignores rope_parameters and would export another model."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*TOKENIZER_FILES))
    config = json.loads((target / "config.json").read_text(encoding="utf-8"))
    if rope := config.pop("rope_parameters", None):
        config["rope_theta"] = rope.pop("rope_theta")
        config["rope_scaling"] = None if rope["rope_type"] == "default" else rope
    config["dtype"] = "float32"
    (target / "config.json").write_text(json.dumps(config), encoding="utf-8")


def strip_notes(path: Path) -> None:
    """Drop the exporters' notes, which can hold paths of the machine that ran them."""

    def strip(message: Any) -> None:
        for field, value in message.ListFields():
            if field.name in ("doc_string", "metadata_props"):
                message.ClearField(field.name)
            elif field.message_type:
                for child in [value] if hasattr(value, "ListFields") else value:
                    strip(child)

    model = onnx.load(path, load_external_data=False)
    strip(model)
    path.write_bytes(model.SerializeToString())


def last_logits(path: Path, ids: list[int], head_size: int) -> np.ndarray:
    import onnxruntime  # after main() has switched its telemetry off

    session = onnxruntime.InferenceSession(path)
    row = np.array([ids])
    known = {"input_ids": row, "attention_mask": row * 0 + 1, "position_ids": [range(len(ids))]}
    feed = {
        item.name: np.array(known[item.name], np.int64)
        if item.name in known
        else np.zeros((1, item.shape[1], 0, head_size), np.float32)
        for item in session.get_inputs()
    }
    return session.run(["logits"], feed)[0][0, -1]


def describe(path: Path, checkpoint: str) -> dict[str, Any]:
    """List what an export declares, and measure it against its checkpoint's expected logits."""

    def declared(values: Any) -> dict[str, list]:
        return {
            value.name: [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]
            for value in values
        }

    expected = json.loads((EXPECTED / "checkpoints.json").read_text(encoding="utf-8"))[checkpoint]
    config = json.loads((CHECKPOINTS / checkpoint / "config.json").read_text(encoding="utf-8"))
    head_size = config.get("head_dim", 16)  # the size in the checkpoints that don't state one
    error = max(
        float(np.abs(last_logits(path, sequence["ids"], head_size) - sequence["logits"]).max())
        for sequence in expected["sequences"].values()
    )
    assert error < 1e-3 or path.stem.endswith("_int8"), f"{path} is wrong by {error}"
    graph = onnx.load(path, load_external_data=False).graph
    return {
        "checkpoint": checkpoint,
        "file": path.relative_to(EXPORTS).as_posix().partition("/")[2],
        "largest_logit_error": error,
        "inputs": declared(graph.input),
        "outputs": declared(graph.output),
    }


def export_with_optimum() -> dict[str, Any]:
    from onnxruntime.quantization import quantize_dynamic

    described = {}
    for name, (checkpoint, task) in OPTIMUM.items():
        with tempfile.TemporaryDirectory() as scratch:
            copy_for_transformers_4(CHECKPOINTS / checkpoint, Path(scratch, checkpoint))
            run_optimum(Path(scratch, checkpoint), EXPORTS / name, task)
        for file in TOKENIZER_FILES:
            shutil.copy(CHECKPOINTS / checkpoint / file, EXPORTS / name)
        strip_notes(EXPORTS / name / "model.onnx")
        described[name] = describe(EXPORTS / name / "model.onnx", checkpoint)

    # Laid out as on the hub, where graphs are in an onnx folder.
    source, target = EXPORTS / "optimum-llama3", EXPORTS / "optimum-llama3-int8"
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.onnx"))
    quantised = target / "onnx" / "model_int8.onnx"
    quantised.parent.mkdir()
    quantize_dynamic(source / "model.onnx", quantised)
    strip_notes(quantised)
    return described | {target.name: describe(quantised, "llama3")}


def export_with_genai() -> dict[str, Any]:
    described = {}
    for name, checkpoint in GENAI.items():
        run_genai(CHECKPOINTS / checkpoint, EXPORTS / name)
        strip_notes(EXPORTS / name / "model.onnx")
        described[name] = describe(EXPORTS / name / "model.onnx", checkpoint)
    return described


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["optimum", "genai"])
    parser.add_argument("--smollm2", type=Path, metavar="FOLDER", help="export SmolLM2 instead")
    arguments = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    use_optimum = arguments.tool == "optimum"

    if arguments.smollm2:
        files = ["config.json", "generation_config.json", "model.safetensors", *TOKENIZER_FILES]
        source = snapshot_download(SMOLLM2, revision=REVISIONS[SMOLLM2], allow_patterns=files)
        (run_optimum if use_optimum else run_genai)(Path(source), arguments.smollm2)
        return

    for folder in EXPORTS.glob(f"{arguments.tool}-*"):
        shutil.rmtree(folder)
    index = EXPECTED / "exports.json"
    described = json.loads(index.read_text(encoding="utf-8")) if index.exists() else {}
    described |= export_with_optimum() if use_optimum else export_with_genai()
    write(index.name, dict(sorted(described.items())), digits=2)


if __name__ == "__main__":
    main()
