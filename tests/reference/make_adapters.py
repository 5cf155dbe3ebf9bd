"""Write adapters/ and expected/adapters.json: LoRA adapters, and their logits in PEFT, unmerged."""

import shutil

import peft
import torch
from common import CHECKPOINTS, HERE, load_model, write
from make_checkpoints import edit_json
from variants import SEQUENCE

ADAPTERS = {
    "plain": ("llama3", {"target_modules": ["q_proj", "v_proj"]}),
    "scaled": (
        "qwen2",
        {
            "target_modules": "all-linear",
            "use_rslora": True,
            "rank_pattern": {"up_proj": 3},
            "alpha_pattern": {"layers.1.self_attn.k_proj": 20},
            "bias": "lora_only",
        },
    ),
    "tied-table": (
        "llama-narrow",
        {"target_modules": ["embed_tokens", "o_proj"], "modules_to_save": ["norm"]},
    ),
    "own-output": ("qwen3", {"target_modules": ["down_proj"], "modules_to_save": ["lm_head"]}),
    "gpt2": (
        "gpt2",
        {"target_modules": ["c_attn", "c_proj"], "fan_in_fan_out": True, "lora_bias": True},
    ),
    "phi3": ("phi3", {"target_modules": ["qkv_proj", "gate_up_proj"]}),
    "gpt-neox": ("gpt-neox", {"target_modules": ["query_key_value"]}),
    "gemma3": ("gemma3", {"target_modules": ["q_proj"], "modules_to_save": ["q_norm"]}),
    "added-tokens": (
        "llama3",
        {"target_modules": ["q_proj"], "modules_to_save": ["embed_tokens", "lm_head"]},
    ),
}


def main() -> None:
    shutil.rmtree(HERE / "adapters", ignore_errors=True)
    expected = {}
    for name, (base, settings) in ADAPTERS.items():
        torch.manual_seed(0)
        model = load_model(CHECKPOINTS / base)
        if name == "added-tokens":
            model.resize_token_embeddings(model.config.vocab_size + 2)
        model = peft.get_peft_model(
            model, peft.LoraConfig(r=2, lora_alpha=6, task_type="CAUSAL_LM", **settings)
        ).eval()
        with torch.no_grad():
            for weights in model.parameters():
                weights += 0.1 * torch.randn_like(weights) * weights.requires_grad
            expected[name] = model(torch.tensor([SEQUENCE])).logits[0, -1, -12:]
        model.save_pretrained(folder := HERE / "adapters" / name, save_embedding_layers=False)
        (folder / "README.md").unlink()
        edit_json(
            folder / "adapter_config.json", base_model_name_or_path=f"../../checkpoints/{base}"
        )
    write("adapters.json", expected)


if __name__ == "__main__":
    main()
