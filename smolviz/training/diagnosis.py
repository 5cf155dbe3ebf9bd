"""Naming what the losses show."""

from collections.abc import Sequence
from typing import NamedTuple

from smolviz.training.options import Recipe
from smolviz.training.trainer import Point

_RISE = 0.25  # nats: well over what the choice of windows adds by chance


class Diagnosis(NamedTuple):
    """A state of training, in a word and in a sentence."""

    name: str
    why: str
    is_trouble: bool = True


def diagnose(points: Sequence[Point], recipe: Recipe, *, blew_up: bool = False) -> Diagnosis:
    """As of the last of these checkpoints."""
    first, last = points[0], points[-1]
    lowest, best = (
        min(each.loss for each in points),
        min(points, key=lambda each: each.held_out_loss),
    )
    if blew_up or last.loss > lowest + 2 * _RISE:
        return Diagnosis(
            "Diverging", "Each step overshoots, so the loss has gone up. Lower the learning rate."
        )
    if (worst := max(points, key=lambda each: each.loss)).loss > first.loss + 2 * _RISE:
        return Diagnosis(
            "Diverged",
            f"Its steps overshot, and the loss rose to {worst.loss:.1f} at step {worst.step:,}. "
            "Lower the learning rate.",
        )
    if last.held_out_loss > best.held_out_loss + _RISE and last.loss < best.loss:
        return Diagnosis(
            "Learning by heart",
            "It gets better at its own text, but worse at text that it has not seen: it is "
            f"overfitting. It was best at step {best.step:,}. More text would help.",
        )
    if (
        last.old_text_loss
        and first.old_text_loss
        and last.old_text_loss > first.old_text_loss + _RISE
    ):
        return Diagnosis(
            "Forgetting",
            "As it learns the new text, its loss on Alice has risen from "
            f"{first.old_text_loss:.1f} to {last.old_text_loss:.1f}.",
        )
    early = [each.loss for each in points if each.step <= 40]
    if last.step >= 200 and recipe.learning_rate >= 0.1 and last.loss > early[-1] - _RISE:
        return Diagnosis(
            "Stuck", "Its steps are too large to settle anywhere. Lower the learning rate."
        )
    if not last.step and recipe.start == "toy":
        return Diagnosis("Not yet fine-tuned", "These are the toy's own weights.", False)
    if not last.step:
        return Diagnosis(
            "Untrained", "The weights are random, so every token is about equally likely.", False
        )
    if last.held_out_loss > first.held_out_loss:
        return Diagnosis(
            "Not improving", "It does no better on unseen text than at the start.", False
        )
    return Diagnosis(
        "Learning",
        f"On text that it has never seen, its loss has fallen from {first.held_out_loss:.2f} to "
        f"{last.held_out_loss:.2f}.",
        False,
    )
