"""Train the toy model: a Llama small enough to ship inside the package.

    python packaging/train_toy.py BOOK.txt [BOOK.txt ...] [--out resources/toy]

It needs PyTorch and tokenizers 0.x: use the environment of tests/reference. The model is
saved at three moments, as ordinary Hugging Face folders, so that people can see what training does.
"""

import argparse
import copy
import json
import math
import re
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch import Tensor, nn
from torch.nn import functional

END_TOKEN = "<|endoftext|>"
END_ID = 0
VOCABULARY = 383  # the end token, 256 bytes and 126 merges
CONTEXT = 512
LAYERS = 5
HIDDEN = 64
HEADS = 4
HEAD_SIZE = 16  # ONNX Runtime's fused rotary attention needs a multiple of 16
FEED_FORWARD = 200
ROPE_THETA = 10_000.0
NORM_EPSILON = 1e-5

SEED = 1865
STEPS = 4000
EARLY_STEP = 140  # it knows a few short words by now, but no grammar
WARM_UP_STEPS = 100
TOKENS_PER_STEP = 2048
# Attention costs the square of a window's length, so most steps use short windows.
SHORT_WINDOW = 128
FULL_WINDOW_EVERY = 5
LEARNING_RATE = 5e-3
HELD_OUT_SHARE = 0.05
# Training reads each book dozens of times. These two keep the model from learning them by heart.
DROPOUT = 0.05
WEIGHT_DECAY = 0.2


def read_paragraphs(path: Path) -> list[str]:
    """Return a book's paragraphs, each on one line, without headings and ornaments."""
    blocks = re.split(r"\n\s*\n", path.read_text(encoding="utf-8-sig"))
    paragraphs = (" ".join(block.split()) for block in blocks)
    return [text for text in paragraphs if re.search(r"""[.,:;!?'")-]$""", text)]


def hold_out(paragraphs: list[str]) -> tuple[list[str], list[str]]:
    """Split off a stretch from the middle, which is more typical of a book than its ends are."""
    start = len(paragraphs) // 2
    stop = start + math.ceil(len(paragraphs) * HELD_OUT_SHARE)
    return paragraphs[:start] + paragraphs[stop:], paragraphs[start:stop]


def train_tokenizer(books: list[list[str]]) -> Tokenizer:
    """Start from single bytes, so any text can be spelled, and merge the commonest pairs."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=[END_TOKEN],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(("\n\n".join(book) for book in books), trainer)
    return tokenizer


def encode(tokenizer: Tokenizer, books: list[list[str]]) -> Tensor:
    text = END_TOKEN.join("\n\n".join(book) for book in books)
    return torch.tensor(tokenizer.encode(text).ids)


def rotate(vectors: Tensor) -> Tensor:
    """Turn pairs of numbers by an angle that grows with position, so attention can sense order."""
    speeds = ROPE_THETA ** -(torch.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
    angles = torch.outer(torch.arange(vectors.shape[-2]), speeds)
    cos, sin = angles.cos(), angles.sin()
    x, y = vectors.chunk(2, dim=-1)
    return torch.cat([x * cos - y * sin, y * cos + x * sin], dim=-1)


# The attribute names below are Hugging Face's, because they become the saved tensors' names.
class Attention(nn.Module):
    """Each token reads from the tokens before it."""

    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(HIDDEN, HEADS * HEAD_SIZE, bias=False)
        self.k_proj = nn.Linear(HIDDEN, HEADS * HEAD_SIZE, bias=False)
        self.v_proj = nn.Linear(HIDDEN, HEADS * HEAD_SIZE, bias=False)
        self.o_proj = nn.Linear(HEADS * HEAD_SIZE, HIDDEN, bias=False)

    def forward(self, state: Tensor) -> Tensor:
        query, key, value = (
            project(state).unflatten(-1, (HEADS, HEAD_SIZE)).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        read = functional.scaled_dot_product_attention(
            rotate(query), rotate(key), value, is_causal=True
        )
        return self.o_proj(read.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    """Each token works on its own state."""

    def __init__(self) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(HIDDEN, FEED_FORWARD, bias=False)
        self.up_proj = nn.Linear(HIDDEN, FEED_FORWARD, bias=False)
        self.down_proj = nn.Linear(FEED_FORWARD, HIDDEN, bias=False)

    def forward(self, state: Tensor) -> Tensor:
        return self.down_proj(functional.silu(self.gate_proj(state)) * self.up_proj(state))


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input_layernorm = nn.RMSNorm(HIDDEN, NORM_EPSILON)
        self.self_attn = Attention()
        self.post_attention_layernorm = nn.RMSNorm(HIDDEN, NORM_EPSILON)
        self.mlp = FeedForward()
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, state: Tensor) -> Tensor:
        state = state + self.dropout(self.self_attn(self.input_layernorm(state)))
        return state + self.dropout(self.mlp(self.post_attention_layernorm(state)))


class Toy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(VOCABULARY, HIDDEN)
        self.layers = nn.Sequential(*(Layer() for _ in range(LAYERS)))
        self.norm = nn.RMSNorm(HIDDEN, NORM_EPSILON)
        # Small random weights make every token about equally likely at the start.
        for weights in self.parameters():
            if weights.ndim == 2:
                nn.init.normal_(weights, std=0.02)

    def forward(self, ids: Tensor) -> Tensor:
        state = self.layers(self.embed_tokens(ids))
        return self.norm(state) @ self.embed_tokens.weight.T  # one table, in and out

    def loss(self, windows: Tensor) -> Tensor:
        """Minus the log of the probability given to the token that came next, on average."""
        logits = self(windows[:, :-1])
        return functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


def draw_batch(ids: Tensor, paragraph_starts: Tensor, length: int) -> Tensor:
    """Cut random windows. One opens a paragraph after the start token, as an empty prompt does."""
    windows = ids.unfold(0, length + 1, 1)
    batch = windows[torch.randint(len(windows), (TOKENS_PER_STEP // length,))]
    start = paragraph_starts[torch.randint(len(paragraph_starts), ())]
    batch[0, 0] = END_ID
    batch[0, 1:] = ids[start : start + length]
    return batch


def learning_rate(step: int) -> float:
    """Rise quickly, then fall to zero along a cosine."""
    return LEARNING_RATE * min(1, step / WARM_UP_STEPS) * (1 + math.cos(math.pi * step / STEPS)) / 2


def make_optimizers(model: Toy) -> list[torch.optim.Optimizer]:
    """Muon learns in fewer steps than AdamW, but suits only the matrices inside the layers."""
    matrices = [weights for weights in model.layers.parameters() if weights.ndim == 2]
    norms = [weights for weights in model.parameters() if weights.ndim == 1]
    return [
        torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([model.embed_tokens.weight, *norms], weight_decay=0),
    ]


def train(training: Tensor, held_out: Tensor, newline: int) -> tuple[dict[str, Toy], dict]:
    """Return the three checkpoints and the loss curve."""
    model = Toy()
    optimizers = make_optimizers(model)
    after_newline = (training[:-1] == newline) & (training[1:] != newline)
    paragraph_starts = after_newline[:-CONTEXT].nonzero().flatten() + 1

    # Both losses are measured alike: without dropout, on fixed windows, on as much text.
    held_out_windows = held_out.unfold(0, CONTEXT + 1, CONTEXT)
    training_windows = training.unfold(0, CONTEXT + 1, len(training) // len(held_out_windows))

    checkpoints: dict[str, Toy] = {}
    curve: dict = {"step": [], "training": [], "held_out": [], "checkpoints": {}}

    def keep(name: str, step: int) -> None:
        checkpoints[name] = copy.deepcopy(model)
        curve["checkpoints"][name] = step

    @torch.no_grad()
    def measure(step: int) -> None:
        model.eval()
        seen, unseen = model.loss(training_windows).item(), model.loss(held_out_windows).item()
        model.train()
        print(f"step {step:5}  training {seen:.3f}  held out {unseen:.3f}", flush=True)
        if step == 0:
            keep("untrained", step)
        elif step == EARLY_STEP:
            keep("early", step)
        elif step > EARLY_STEP and unseen < min(curve["held_out"]):
            keep("trained", step)
        curve["step"].append(step)
        curve["training"].append(round(seen, 4))
        curve["held_out"].append(round(unseen, 4))

    measure(0)
    for step in range(1, STEPS + 1):
        length = SHORT_WINDOW if step % FULL_WINDOW_EVERY else CONTEXT
        model.zero_grad()
        model.loss(draw_batch(training, paragraph_starts, length)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate(step)
            optimizer.step()
        if step % (20 if step < 200 else 100) == 0:  # the curve is steepest at the start
            measure(step)
    return checkpoints, curve


def save(model: Toy, tokenizer: Tokenizer, folder: Path) -> None:
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "vocab_size": VOCABULARY,
        "max_position_embeddings": CONTEXT,
        "num_hidden_layers": LAYERS,
        "hidden_size": HIDDEN,
        "intermediate_size": FEED_FORWARD,
        "num_attention_heads": HEADS,
        "num_key_value_heads": HEADS,
        "head_dim": HEAD_SIZE,
        "hidden_act": "silu",
        "rms_norm_eps": NORM_EPSILON,
        "rope_theta": ROPE_THETA,
        "tie_word_embeddings": True,
        "bos_token_id": END_ID,
        "eos_token_id": END_ID,
        "dtype": "float32",
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    tensors = {f"model.{name}": weights for name, weights in model.state_dict().items()}
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    tokenizer.save(str(folder / "tokenizer.json"))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train smolviz's toy model.")
    parser.add_argument("books", nargs="+", type=Path, help="UTF-8 text files")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "resources/toy")
    arguments = parser.parse_args()

    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # sums then run in one order, so a seed repeats on the same machine

    splits = [hold_out(read_paragraphs(path)) for path in arguments.books]
    training_books = [seen for seen, _ in splits]
    tokenizer = train_tokenizer(training_books)
    training = encode(tokenizer, training_books)
    held_out = encode(tokenizer, [unseen for _, unseen in splits])
    if len(held_out) <= CONTEXT or tokenizer.get_vocab_size() != VOCABULARY:
        parser.error("too little text: give at least 50 KB, with blank lines between paragraphs")
    print(f"{len(training):,} tokens to train on, {len(held_out):,} held out")

    checkpoints, curve = train(training, held_out, newline=tokenizer.encode("\n").ids[0])
    for name, model in checkpoints.items():
        save(model, tokenizer, arguments.out / name)
    (arguments.out / "loss.json").write_text(json.dumps(curve) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
