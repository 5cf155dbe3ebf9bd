"""The tree as a list of stretches with no fork in them."""

from typing import NamedTuple

from smolviz.session.history.tree import PromptNode, Tree, TreeNode


class Branch(NamedTuple):
    """A stretch of the tree with no fork in it, made with the same parts switched off."""

    prompt: PromptNode
    depth: int
    nodes: list[TreeNode]
    surprisal_bits: float  # of all the steps from the prompt to its end


def branches(tree: Tree) -> list[Branch]:
    """Each prompt, and under it its stretches of steps, in reading order."""
    found = []
    waiting = [Branch(prompt, 0, [prompt], 0.0) for prompt in reversed(tree.prompts)]
    while waiting:
        found.append(branch := waiting.pop())
        for child in reversed(branch.nodes[-1].children):
            steps = [child]
            while [each.pick.settings.off for each in steps[-1].children] == [
                child.pick.settings.off
            ]:
                steps.append(steps[-1].children[0])
            bits = branch.surprisal_bits + sum(step.pick.score.surprisal_bits for step in steps)
            waiting.append(Branch(branch.prompt, branch.depth + 1, list(steps), bits))
    return found
