"""Write expected/variants.json: what transformers makes of each variant that smolviz must run."""

import json
import tempfile
from pathlib import Path
from typing import Any

from common import all_logits, load_model, load_tokenizer, write
from variants import MATHS, MESSAGE, SEQUENCE, TEXTS, TOKENIZERS, write_variant


def describe_tokenizer(folder: Path) -> dict[str, Any]:
    tokenizer = load_tokenizer(folder)
    texts = []
    for text in TEXTS:
        ids = tokenizer.encode(text)
        # No text here ends with an end token, so one that is there was appended: not to a prompt.
        texts.append(ids[:-1] if ids[-1] == tokenizer.eos_token_id else ids)
    chat = None
    if tokenizer.chat_template:
        messages = [{"role": "user", "content": MESSAGE}]
        chat = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    special = [token for token, added in tokenizer.added_tokens_decoder.items() if added.special]
    return {"texts": texts, "chat": chat, "special": sorted(special)}


def describe_maths(folder: Path) -> dict[str, Any]:
    config = json.loads((folder / "config.json").read_bytes())
    config.pop("quantization_config", None)  # With it, transformers asks for a GPU library.
    (folder / "config.json").write_text(json.dumps(config))
    model = load_model(folder)
    logits = all_logits(model, SEQUENCE)[-1, :12]
    return {"context": model.config.max_position_embeddings, "first_logits": logits}


def main() -> None:
    expected = {}
    with tempfile.TemporaryDirectory() as scratch:
        for variants, describe in ((TOKENIZERS, describe_tokenizer), (MATHS, describe_maths)):
            for name, variant in variants.items():
                if not variant.refused:
                    expected[name] = describe(write_variant(variant, Path(scratch, name)))
    write("variants.json", expected)


if __name__ == "__main__":
    main()
