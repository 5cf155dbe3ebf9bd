"""Times one peer and prints JSON. It runs in the peers' own environment, without smolviz."""

import itertools
import json
import os
import statistics
import sys
import time
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
CONTEXTS = (16, 512, 4096)
RUNS, RUN_STEPS, RUN_PROMPT = 32, 48, 5
TIMED_TOKENS = 24


def median_seconds(action, count):
    times = []
    for _ in range(count):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def load_transformers(folder):
    import torch
    from transformers import AutoModelForCausalLM

    torch.set_grad_enabled(False)
    return torch, AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def first_logits(folder):
    from transformers import AutoTokenizer

    _, model = load_transformers(folder)
    ids = AutoTokenizer.from_pretrained(folder)("The capital of France is", return_tensors="pt")
    model(**ids)
    return {"at": time.time()}


def transformers(folder):
    torch, model = load_transformers(folder)
    timings = {}
    for length in CONTEXTS:
        cache = model(torch.randint(100, 40_000, (1, length)), logits_to_keep=1).past_key_values

        def step(cache=cache):
            logits = model(torch.tensor([[260]]), past_key_values=cache).logits[0]
            torch.multinomial((logits / 0.8).softmax(-1), 1)

        timings[f"token {length}"] = median_seconds(step, TIMED_TOKENS)
    return timings


def tokens_a_second(runs):
    runs(4)  # to warm up
    return RUNS * RUN_STEPS / median_seconds(lambda: runs(RUN_STEPS), 1)


def transformers_runs(folder):
    torch, model = load_transformers(folder)
    prompt = torch.randint(100, 40_000, (1, RUN_PROMPT)).repeat(RUNS, 1)

    def runs(steps):
        options = {"max_new_tokens": steps, "min_new_tokens": steps, "pad_token_id": 0}
        model.generate(prompt, do_sample=True, temperature=0.8, top_k=0, **options)

    return tokens_a_second(runs)


def transformers_sweep(folder, kind, length):
    """With hooks, ten variants to a pass, and scores for the last position alone."""
    torch, model = load_transformers(folder)
    layers, heads, length = model.model.layers, model.config.num_attention_heads, int(length)
    ids, other = torch.randint(100, 40_000, (2, 1, length))
    variants, borrowed = [], []

    def silence_head(number, mixes):
        for row, (layer, head) in enumerate(variants):
            if layer == number and head < heads:
                mixes[row].unflatten(-1, (heads, -1))[:, head] = 0

    def silence_feed_forward(number, added):
        for row, variant in enumerate(variants):
            if variant == (number, heads):
                added[row] = 0

    def borrow(number, states):
        if not variants:
            borrowed.append(states[0].clone())
        for row, (layer, position) in enumerate(variants):
            if layer == number:
                states[row, position] = borrowed[number][position]

    for at, layer in enumerate(layers):
        if kind == "swap":
            layer.register_forward_hook(lambda _, __, states, at=at: borrow(at, states))
        else:
            output = layer.self_attn.o_proj
            output.register_forward_pre_hook(lambda _, given, at=at: silence_head(at, given[0]))
            layer.mlp.register_forward_hook(
                lambda _, __, added, at=at: silence_feed_forward(at, added)
            )
    model(other, use_cache=False, logits_to_keep=1)  # It also warms up.
    every = itertools.product(range(len(layers)), range(length if kind == "swap" else heads + 1))
    start = time.perf_counter()
    for variants in itertools.batched(every, 10, strict=False):
        model(ids.repeat(len(variants), 1), use_cache=False, logits_to_keep=1).logits.softmax(-1)
    return time.perf_counter() - start


def transformers_score(folder, length):
    torch, model = load_transformers(folder)
    ids = torch.randint(100, 40_000, (1, int(length)))
    model(ids[:, :64], use_cache=False)  # to warm up
    return median_seconds(lambda: model(ids, labels=ids, use_cache=False).loss.item(), 1)


def load_optimum(folder):
    import numpy as np
    import onnxruntime

    session = onnxruntime.InferenceSession(Path(folder, "model.onnx"))
    pasts = [item.name for item in session.get_inputs() if item.name.startswith("past")]
    outputs = ["logits", *(name.replace("past_key_values", "present") for name in pasts)]
    generator = np.random.default_rng(0)

    def run(ids, past):
        past = past or [np.zeros((len(ids), 3, 0, 64), np.float32)] * len(pasts)
        start, end = past[0].shape[2], past[0].shape[2] + ids.shape[1]
        feed = dict(zip(pasts, past, strict=True)) | {
            "input_ids": ids,
            "attention_mask": np.ones((len(ids), end), np.int64),
            "position_ids": np.tile(np.arange(start, end), (len(ids), 1)),
        }
        logits, *present = session.run(outputs, feed)
        scaled = (logits[:, -1] - logits[:, -1].max(1, keepdims=True)) / np.float64(0.8)
        running = np.cumsum(np.exp(scaled), axis=1)
        return np.array(
            [[row.searchsorted(generator.random() * row[-1])] for row in running]
        ), present

    return np, generator, run


def optimum(folder):
    np, generator, run = load_optimum(folder)
    timings = {}
    for length in CONTEXTS:
        past = None
        for ids in np.split(generator.integers(100, 40_000, (1, length)), -(-length // 512), 1):
            _, past = run(ids, past)
        step = lambda past=past: run(np.array([[260]]), past)  # noqa: E731
        timings[f"token {length}"] = median_seconds(step, TIMED_TOKENS)
        if length <= 512:
            ids = generator.integers(100, 40_000, (1, length))
            timings[f"full pass {length}"] = median_seconds(lambda ids=ids: run(ids, None), 5)
    return timings


def optimum_runs(folder):
    _, generator, run = load_optimum(folder)

    def runs(steps):
        ids, past = generator.integers(100, 40_000, (RUNS, RUN_PROMPT)), None
        for _ in range(steps):
            ids, past = run(ids, past)

    return tokens_a_second(runs)


def transformers_training(folder, *checkpoints):
    """Tokens a second, with smolviz's batches and measurements, and PyTorch's fastest AdamW."""
    torch, model = load_transformers(folder)
    torch.set_grad_enabled(True)
    adam, tokens = torch.optim.AdamW(model.train().parameters(), fused=True), 0
    for step in range(-16, int(checkpoints[-1]) + 1):
        if not step:
            start, tokens = time.perf_counter(), 0
        ids = torch.randint(model.config.vocab_size, (8, 64) if step % 8 else (2, 256))
        model(ids, labels=ids, use_cache=False).loss.backward()
        adam.step()
        adam.zero_grad()
        tokens += ids.numel()
        for _ in range(2 * (str(step) in checkpoints)):
            with torch.inference_mode():
                ids = torch.randint(model.config.vocab_size, (32, 64))
                model(ids, labels=ids, use_cache=False)
    return tokens / (time.perf_counter() - start)


def write_gguf(folder, target):
    """The same weights in fp32, in llama.cpp's format."""
    import gguf

    _, model = load_transformers(folder)
    config = model.config
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(json.loads(Path(folder, "config.json").read_bytes())["rope_theta"])
    stored = json.loads(Path(folder, "tokenizer.json").read_bytes())["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(stored["vocab"], key=stored["vocab"].get))
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in stored["merges"]]
    )
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weights in model.named_parameters():
        if "q_proj" in name or "k_proj" in name:  # It rotates neighbours, not halves.
            halves = weights.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, (".weight",)), weights.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return {}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
