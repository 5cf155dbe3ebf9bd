"""Write expected/training.json: PyTorch's gradients for the early toy, and its AdamW's steps."""

import torch
from common import TOY, load_model, write

WINDOWS = torch.tensor([[(at * at * 7 + 31 * row) % 383 for at in range(25)] for row in range(3)])
SPREAD = 40


def spread(tensor: torch.Tensor) -> torch.Tensor:
    flat = tensor.detach().flatten()
    return flat[:: len(flat) // SPREAD]


def main() -> None:
    model = load_model(TOY / "early").requires_grad_(True)
    named, expected = dict(model.named_parameters()), {"windows": WINDOWS, "losses": []}
    adam = torch.optim.AdamW(named.values(), 1e-3, (0.9, 0.99), 1e-9, weight_decay=0.1)
    for step in range(5):
        loss = model(WINDOWS, labels=WINDOWS).loss
        loss.backward()
        expected["losses"].append(loss.item())
        if not step:
            expected["gradients"] = {
                name: {"length": each.grad.norm().item(), "spread": spread(each.grad).clone()}
                for name, each in named.items()
            }
        adam.step()
        adam.zero_grad()
    write("training.json", expected, digits=6)


if __name__ == "__main__":
    main()
