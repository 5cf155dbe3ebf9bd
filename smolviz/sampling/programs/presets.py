"""What each engine does when it is told nothing."""

from typing import Any

from smolviz.sampling.filters.table import Program
from smolviz.sampling.settings import Settings

_LLAMA_CPP = {"order": "llama.cpp", "temperature": 0.8, "top_k": 40, "penalty_last_n": 64}
_DEFAULTS: dict[Program, dict[str, Any]] = {
    "transformers": {"order": "transformers", "temperature": 1.0, "top_k": 50},
    "llama.cpp": _LLAMA_CPP | {"top_p": 0.95, "min_p": 0.05},
    "Ollama": _LLAMA_CPP | {"top_p": 0.9},
    "vLLM": {"order": "vllm", "temperature": 1.0},
    "OpenAI": {"order": "vllm", "temperature": 1.0},
}
ENGINES: tuple[Program, ...] = ("transformers", "llama.cpp", "Ollama", "vLLM")

# What else a model's generation config can give transformers, with the values that switch it off.
GENERATION_EXTRAS: dict[str, object] = {
    "num_beams": 1,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1.0,
    "epsilon_cutoff": 0.0,
    "eta_cutoff": 0.0,
    "min_length": 0,
    "min_new_tokens": 0,
} | dict.fromkeys(
    [
        *("top_h", "penalty_alpha", "guidance_scale", "sequence_bias", "bad_words_ids"),
        *("suppress_tokens", "begin_suppress_tokens", "forced_bos_token_id", "forced_eos_token_id"),
        *("exponential_decay_length_penalty", "watermarking_config", "stop_strings"),
    ]
)


def preset(program: Program) -> Settings:
    return Settings(**_DEFAULTS[program])
