"""Write checkpoints/ and expected/checkpoints.json: tiny random models, each with its own quirks.

They stand in for architectures whose real weights are too large to test with.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from common import CHECKPOINTS, all_logits, entropy_bits, load_model, load_tokenizer, write
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 40,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 128,
}
TEXTS = [
    "the cat is true",
    "true, untrue and true",
    " a leading space and a trailing one ",
    "two\n\nlines\tand 2024",
    "café 東京 😊",
    "",
]
MERGE_TEXT = "the cat and the hat sat on the mat, and it is true that the rat is in the tin"

INSTRUCTION_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "{% if message['role'] != 'user' %}{{ raise_exception('Only user messages') }}{% endif %}"
    "{{ '[INST] ' + message['content'] | trim + ' [/INST]' }}{% endfor %}"
)
# Its block tags stand on their own lines, so it needs jinja2's trim_blocks and lstrip_blocks.
TURNS_TEMPLATE = """\
{% set state = namespace(turns=0) %}
{% if tools %}
{{ tools | tojson }}
{% endif %}
{% for message in messages %}
    {% set state.turns = state.turns + 1 %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt and state.turns %}
<|im_start|>assistant
    {% if enable_thinking is defined and enable_thinking is false %}
<think></think>
    {% endif %}
{% endif %}
"""


def byte_level_pieces() -> dict[str, Any]:
    """Return the 256 bytes and 20 merges, as a tokenizer class takes them."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=276, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([MERGE_TEXT], trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return {"vocab": model["vocab"], "merges": [tuple(pair) for pair in model["merges"]]}


def start_with(tokenizer: Tokenizer, token: str) -> processors.TemplateProcessing:
    return processors.TemplateProcessing(
        single=f"{token} $A", special_tokens=[(token, tokenizer.token_to_id(token))]
    )


def llama3_tokenizer() -> Any:
    start, end = "<|begin_of_text|>", "<|end_of_text|>"
    tokenizer = Tokenizer(models.BPE(**byte_level_pieces(), ignore_merges=True))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens([start, end])
    tokenizer.post_processor = processors.Sequence(
        [processors.ByteLevel(trim_offsets=False), start_with(tokenizer, start)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=start, eos_token=end
    )


def sentencepiece_tokenizer() -> Any:
    """Lay a tokenizer out as Llama 2 does: ▁ for a space, and bytes for unknown characters."""
    special = ["<unk>", "<s>", "</s>"]
    spelled = "t+r u+e tr+ue ▁+true h+e ▁+t ▁t+he a+t ▁+c ▁c+at i+s ▁+is ▁+a n+d ▁a+nd ▁+▁"
    merges = [tuple(pair.split("+")) for pair in spelled.split()]
    pieces = special + [f"<0x{byte:02X}>" for byte in range(256)]
    pieces += [left + right for left, right in merges] + list("▁abcdefghijklmnopqrstuvwxyz.,")
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(
        models.BPE(vocabulary, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    )
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    tokenizer.decoder = decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", left=1),
        ]
    )
    tokenizer.add_special_tokens(special)
    tokenizer.post_processor = start_with(tokenizer, "<s>")
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, unk_token="<unk>", bos_token="<s>", eos_token="</s>"
    )


def edit_json(path: Path, **changes: Any) -> None:
    content = json.loads(path.read_text(encoding="utf-8")) | changes
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def save(
    name: str,
    tokenizer: Any,
    config_class: type,
    settings: dict[str, Any],
    dtype: torch.dtype = torch.float32,
    shard_size: str = "1GB",
) -> Path:
    from_tokenizer = {
        "vocab_size": len(tokenizer),
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
    }
    model = transformers.AutoModelForCausalLM.from_config(config_class(**from_tokenizer | settings))

    # The usual start (tiny matrices, norms of one, biases of zero) would hide a skipped weight.
    torch.manual_seed(sum(name.encode()))
    for key, weights in model.named_parameters():
        if weights.ndim == 1 and key.endswith("weight"):
            torch.nn.init.uniform_(weights, 0.5, 1.5)
        else:
            is_table = any(
                mark in key for mark in ("embed_tokens", "wte", "lm_head", "embed_in", "embed_out")
            )
            torch.nn.init.normal_(weights, std=0.5 if is_table else 0.22)

    folder = CHECKPOINTS / name
    model.to(dtype).save_pretrained(folder, max_shard_size=shard_size)
    tokenizer.save_pretrained(folder)
    return folder


def save_llamas() -> None:
    # With a short original context, the scaling keeps, blends and slows at least one frequency.
    rope = {
        "rope_type": "llama3",
        "rope_theta": 5000.0,
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 32,
    }
    settings = SHAPE | {"rope_parameters": rope, "tie_word_embeddings": False}
    save("llama3", llama3_tokenizer(), transformers.LlamaConfig, settings, torch.bfloat16)

    settings = SHAPE | {
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 16,
        "attention_bias": True,
        "mlp_bias": True,
    }
    tokenizer = sentencepiece_tokenizer()
    folder = save(
        "llama-sentencepiece", tokenizer, transformers.LlamaConfig, settings, torch.float16, "40KB"
    )
    edit_json(folder / "tokenizer_config.json", chat_template=INSTRUCTION_TEMPLATE)

    settings = SHAPE | {
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "rope_parameters": {"rope_type": "linear", "rope_theta": 10_000.0, "factor": 4.0},
        "tie_word_embeddings": True,
    }
    save("llama-narrow", gpt2_tokenizer(), transformers.LlamaConfig, settings)


def save_qwens() -> None:
    shape = SHAPE | {
        "rope_parameters": {"rope_type": "default", "rope_theta": 1_000_000.0},
        "tie_word_embeddings": True,
    }
    tokenizer = transformers.Qwen2Tokenizer(**byte_level_pieces())
    folder = save("qwen2", tokenizer, transformers.Qwen2Config, shape)
    # Some published tokenizers keep settings from training, which would cut or pad a prompt.
    stored = Tokenizer.from_file(str(folder / "tokenizer.json"))
    stored.enable_truncation(8)
    stored.enable_padding(length=8, pad_id=tokenizer.pad_token_id, pad_token=tokenizer.pad_token)
    stored.save(str(folder / "tokenizer.json"))

    tokenizer = transformers.Qwen2Tokenizer(**byte_level_pieces())
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>", "<|end_of_tool|>"], special_tokens=True)
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.eos_token = "<|im_end|>"
    tokenizer.chat_template = TURNS_TEMPLATE
    text_end, tool_end = tokenizer.convert_tokens_to_ids(["<|endoftext|>", "<|end_of_tool|>"])
    settings = shape | {"head_dim": 32, "vocab_size": 320}
    folder = save("qwen3", tokenizer, transformers.Qwen3Config, settings)
    edit_json(
        folder / "generation_config.json",
        eos_token_id=[text_end, tool_end],
        do_sample=True,
        temperature=0.6,
        top_k=20,
    )


def gpt2_tokenizer() -> Any:
    return transformers.GPT2Tokenizer(**byte_level_pieces())


def save_gpt2() -> None:
    settings = {"n_embd": 32, "n_inner": 48, "n_layer": 2, "n_head": 2, "n_positions": 128}
    save("gpt2", gpt2_tokenizer(), transformers.GPT2Config, settings)


def save_other_families() -> None:
    """Every window is far shorter than the texts that they are tested on."""
    shape = SHAPE | {"sliding_window": 4, "pad_token_id": None}
    save("mistral", sentencepiece_tokenizer(), transformers.MistralConfig, shape)

    factors = {"short_factor": [1.0, 1.5, 3.0, 4.0], "long_factor": [2.0, 4.0, 8.0, 16.0]}
    rope = {"rope_type": "longrope", "rope_theta": 100.0, "partial_rotary_factor": 0.5, **factors}
    lengths = {"max_position_embeddings": 512, "original_max_position_embeddings": 128}
    save(
        "phi3",
        sentencepiece_tokenizer(),
        transformers.Phi3Config,
        shape | lengths | {"rope_parameters": rope, "sliding_window": 6},
    )

    ropes = {
        "sliding_attention": {"rope_type": "default", "rope_theta": 100.0},
        "full_attention": {"rope_type": "linear", "rope_theta": 50_000.0, "factor": 8.0},
    }
    settings = shape | {
        "num_hidden_layers": 6,
        "intermediate_size": 16,
        "head_dim": 16,
        "query_pre_attn_scalar": 16,
        "rope_parameters": ropes,
    }
    save("gemma3", llama3_tokenizer(), transformers.Gemma3TextConfig, settings, torch.bfloat16)

    settings = {key: SHAPE[key] for key in SHAPE if key != "num_key_value_heads"}
    tokenizer = transformers.GPTNeoXTokenizer(**byte_level_pieces())
    save("gpt-neox", tokenizer, transformers.GPTNeoXConfig, settings)


def end_ids(folder: Path) -> list[int]:
    found = set()
    for name in ("config.json", "generation_config.json"):
        value = json.loads((folder / name).read_text(encoding="utf-8"))["eos_token_id"]
        found.update(value if isinstance(value, list) else [value])
    return sorted(found)


def describe(folder: Path) -> dict[str, Any]:
    # Loading from disk means the values include the rounding to bf16 or fp16.
    model, tokenizer = load_model(folder), load_tokenizer(folder)
    torch.manual_seed(0)
    sequences = {}
    for label, length in {"short": 5, "long": 70}.items():
        ids = torch.randint(len(tokenizer), (length,)).tolist()
        logits = all_logits(model, ids)[-1]
        assert entropy_bits(logits.double().softmax(-1)) < 6, "too flat to show a mistake"
        sequences[label] = {"ids": ids, "logits": logits}

    rope = getattr(model.config, "rope_parameters", None)
    if rope and rope.get("rope_type") in ("linear", "llama3"):
        unscaled = {"rope_type": "default", "rope_theta": rope["rope_theta"]}
        wrong = load_model(folder, rope_parameters=unscaled)
        for sequence in sequences.values():
            error = all_logits(wrong, sequence["ids"])[-1] - sequence["logits"]
            assert error.abs().max() > 0.1, "ignoring the rope scaling would go unnoticed"

    texts = []
    for text in [*TEXTS, f"a{tokenizer.eos_token}b"]:
        ids = tokenizer.encode(text)
        texts.append({"text": text, "ids": ids, "tokens": tokenizer.convert_ids_to_tokens(ids)})
    return {
        "logit_count": model.config.vocab_size,
        "token_count": len(tokenizer),
        "weight_count": model.num_parameters(),
        "end_ids": end_ids(folder),
        "sequences": sequences,
        "texts": texts,
    }


def main() -> None:
    shutil.rmtree(CHECKPOINTS, ignore_errors=True)
    save_llamas()
    save_qwens()
    save_gpt2()
    save_other_families()
    write("checkpoints.json", {path.name: describe(path) for path in sorted(CHECKPOINTS.iterdir())})


if __name__ == "__main__":
    main()
