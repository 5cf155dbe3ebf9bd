"""Write gguf/: the tiny checkpoints through llama.cpp's own converter, as 32-bit files.

    python make_gguf.py PATH/TO/llama.cpp

That converter knows a tokenizer only by its published hash or its tokenizer.model, so it is told
what kind each of these is. The models' expected values are those of the checkpoints.
"""

import runpy
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

from common import CHECKPOINTS, HERE
from make_checkpoints import edit_json

SPLITS = {
    "llama3": "gpt-2",
    "qwen3": "qwen2",
    "gpt2": "gpt-2",
    "gpt-neox": "olmo",
    "gemma3": "gpt-2",
    "llama-sentencepiece": "",
    "phi3": "",
}
OLDER_KEYS = {"gpt2": {"n_ctx": 128}}


def main(llama_cpp: Path) -> None:
    sys.path[:0] = [str(llama_cpp), str(llama_cpp / "gguf-py")]
    from conversion import base, gptneox, phi

    describe = gptneox.GPTNeoXModel.set_gguf_parameters

    def with_older_key(self: Any) -> None:
        self.hparams["rotary_pct"] = 0.25  # transformers 5 drops it as it reads the config.
        describe(self)

    (HERE / "gguf").mkdir(exist_ok=True)
    for name, split in SPLITS.items():
        with (
            tempfile.TemporaryDirectory() as scratch,
            patch.object(gptneox.GPTNeoXModel, "set_gguf_parameters", with_older_key),
            patch.object(base.TextModel, "get_vocab_base_pre", lambda *_, split=split: split),
            patch.object(phi.Phi3MiniModel, "set_vocab", base.TextModel._set_vocab_llama_hf),
        ):
            folder = shutil.copytree(CHECKPOINTS / name, Path(scratch, name))
            edit_json(folder / "config.json", **OLDER_KEYS.get(name, {}))
            target = HERE / "gguf" / f"{name}.gguf"
            sys.argv = ["", str(folder), "--outtype", "f32", "--outfile", str(target)]
            runpy.run_path(str(llama_cpp / "convert_hf_to_gguf.py"), run_name="__main__")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
