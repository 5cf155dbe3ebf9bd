"""The sum that made each number, in words. Each is worked out only when it is pointed at."""

import math

import numpy as np

from smolviz.analysis.inside.diagram import Head
from smolviz.formatting import exponential, percent, signed, sum_of_products
from smolviz.sampling.prediction import Floats
from smolviz.sampling.records import Candidate
from smolviz.ui.tabs.inside.scene import Scene


def dot(left: Floats, right: Floats) -> str:
    return f"{sum_of_products(left.tolist(), right.tolist())} = {signed(float(left @ right), 3)}"


def match(scene: Scene, head: Head, index: int) -> str:
    size, key = len(head.query), head.keys[index]
    return (
        f"The query of {scene.own} times the key of {scene.quote_at(head.positions[index])}\n"
        f"{dot(head.query, key)}\n"
        f"÷ √{size}, which keeps it small, = {signed(head.matches[index], 3)}"
    )


def weight(scene: Scene, head: Head, index: int) -> str:
    log_total = float(head.matches[0]) - math.log(head.weights[0])
    own, count = float(head.matches[index]), f"all {scene.position + 1:,} tokens"
    if scene.layer in scene.shape.sliding and scene.position >= scene.shape.window:
        count = f"the {scene.shape.window:,} tokens in this layer's window"
    return (
        f"Softmax: the share of attention that goes to {scene.quote_at(head.positions[index])}\n"
        f"exp({signed(own)}) = {exponential(own)}\n"
        f"÷ {exponential(log_total)}, the total of exp(match) for {count}, "
        f"= {percent(float(head.weights[index]))}"
    )


def mix(head: Head) -> str:
    pairs = zip(head.weights[:3].tolist(), head.values[:3, 0].tolist(), strict=True)
    terms = "  +  ".join(f"{share:.3f} × {signed(value, 3)}" for share, value in pairs)
    return (
        "Each value times its share, all added up. For the first number:\n"
        f"{terms}{'  +  …' * (len(head.weights) > 3)} = {signed(head.mix[0], 3)}"
    )


def neuron(scene: Scene, number: int) -> str:
    *widening, _ = scene.weights.feed_forward(scene.layer).items()
    state, lines, sums = scene.trace.feed_forward_inputs[scene.layer], [], []
    for name, (matrix, bias) in widening:
        offset = 0 if bias is None else float(bias[number])
        sums.append(signed(float(state @ matrix[:, number]) + offset, 3))
        lines.append(f"The state (after the norm) times column {number:,} of the {name} matrix:")
        lines.append(dot(state, matrix[:, number]))
        if bias is not None:
            lines.append(f"+ its bias, {signed(offset, 3)}, = {sums[-1]}")
    activation = " × ".join([f"{scene.weights.activation}({sums[0]})", *sums[1:]])
    value = signed(scene.trace.neurons[scene.layer, number], 3)
    return "\n".join([f"Neuron {number:,}", *lines, f"Activation: {activation} = {value}"])


def logit(scene: Scene, token: int) -> str:
    return (
        f"The last state (after the norm) times the output table's row for {scene.quote(token)}\n"
        f"{dot(scene.diagram.normalised, scene.weights.tables['output'][token])}"
    )


def chance(scene: Scene, row: Candidate) -> str:
    distribution, temperature = scene.distribution, scene.session.settings.temperature
    if row.token is None:
        return f"100% minus the rows above = {percent(row.probability)}"
    if row.removed_by:
        return f"Cut by {row.removed_by}, so its chance is 0."
    if not temperature:
        return "At temperature 0 the top score takes all of the chance."
    score = float(distribution.scores[row.token])
    return (
        f"Its logit is {signed(row.logit, 3)}, and {signed(score, 3)} after bias and penalties.\n"
        * row.penalised
        + f"exp({signed(score, 3)} ÷ {temperature:g}) = {exponential(score / temperature)}\n"
        f"÷ {exponential(distribution.log_total)}, the total for all tokens kept, "
        f"= {percent(row.probability)}"
    )


def cosine(left: Floats, right: Floats) -> str:
    lengths = [float(np.linalg.norm(each)) for each in (left, right)]
    value = float(left @ right) / (math.prod(lengths) or 1)
    return (
        f"Cosine similarity: 1 is the same direction, 0 is unrelated.\n{dot(left, right)}\n"
        f"÷ their lengths, {lengths[0]:.3f} × {lengths[1]:.3f}, = {signed(value, 3)}"
    )


def share(added: Floats, state: Floats) -> str:
    size, whole = float(np.linalg.norm(added)), float(np.linalg.norm(state))
    return f"Its length, {size:,.1f}, ÷ the new state's, {whole:,.1f}, = {size / (whole or 1):.0%}"


def rank(scene: Scene, layers_done: int) -> str:
    when = f"after layer {layers_done}" if layers_done else "at the embedding"
    place = scene.diagram.rank(scene.followed, layers_done)
    return (
        f"Had the model stopped {when}, {place - 1:,} tokens would score above "
        f"{scene.quote(scene.followed)}: rank {place:,}."
    )
