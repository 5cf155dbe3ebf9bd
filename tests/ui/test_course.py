"""Every page of the course opens on its point, and everything that it says is so."""

import math
import re

import numpy as np
import pytest

from smolviz.model.files.catalog import CATALOG
from smolviz.sampling.statistics import find_loop
from smolviz.session.features.lessons.course import CHAPTERS, chapters
from smolviz.session.features.lessons.prose import terms_in
from smolviz.ui.lessons.side import SidePanel

CLAIMS = {}  # By the start of a page's title. Each returns the numbers that the page may state.


def claims(title):
    return lambda check: CLAIMS.setdefault(title, check)


def shown(app, *labels, chart="What comes next?"):
    return [app.bars(chart)[label].value.rstrip("%") for label in labels]


def weights_of(model):
    return sum(model.engine.files.weights.counts.values())


def count(app, text):
    return len(app.session.model.encode(text).tokens)


@claims("It guesses")
def _(app):
    assert not app.bars()
    app.enter("Your answer", "Bed")
    app.click("Check")
    assert "✓ Right" in app.texts() and app.bars()["·bed"].share < 0.1


@claims("Every token")
def _(app):
    numbers = shown(app, "·the", "·Paris")
    for label in ("·the", "·city", "·of"):
        app.click_bar(label)
    assert app.bars()["·Paris"].share > 0.5
    return *numbers, f"{app.session.vocabulary.size:,}"


@claims("A roll")
def _(app):
    app.click("Step", times=5)
    assert max(step.pick.score.rank for step in app.session.history.steps) > 1


@claims("One dial")
def _(app):
    assert app.bars()["·the"].share > 2 * app.bars()["·the"].reference


@claims("It is a file")
def _(app):
    return [f"{weights_of(app.session.model):,}"]


@claims("Pieces")
def _(app):
    assert app.find("Tokens").labels[1:5] == ["·dog", "·was", "·fl", "ab"]


@claims("Merged")
def _(app):
    assert (count(app, " strawberry"), count(app, "strawberry"), len("strawberry")) == (1, 3, 10)


@claims("Numbers")
def _(app):
    assert app.find("Tokens").labels[1:6] == ["·", "2", "0", "2", "4"]
    assert count(app, "It cost 1000000") == app.bench.lessons.page.question.answer
    return ["1000000"]


@claims("Languages")
def _(app):
    english = count(app, "Good morning, my friend.")
    return str(english), str(len(app.session.history.context) - english)


@claims("A token becomes")
def _(app):
    assert {"·Spain", "·Germany"} <= set(app.find("Embedding").text.split())
    return re.findall(r"becomes (\d+) numbers", app.texts())


@claims("Layers")
def _(app):
    assert "Layer 24, for ·is" in app.texts() and "from ·France" in app.point_at("Layer 24")
    return *re.findall(r"(\d+) layers", app.texts()), "24"


@claims("Query")
def _(app):
    head = app.bench.inside.diagram.head(23, 4)
    assert head.positions[0] == 3
    return f"{100 * head.weights[0]:.1f}", f"{100 * head.weights.sum():.0f}"


@claims("Heads")
def _(app):
    heads = [app.bench.inside.diagram.head(24, each) for each in range(9)]
    assert "Layer 25, head 5" in app.texts() and "·to reads ·Mia most" in app.texts()
    assert sum(each.positions[0] == 0 for each in heads) > 4
    return f"{100 * heads[4].weights[0]:.1f}", str(app.session.model.engine.shape.heads), "25", "5"


@claims("The feed-forward")
def _(app):
    app.click("Weights")
    share = app.point_at("This model: feed-forward")[-5:-1]
    assert float(share) > 50
    return share, f"{app.session.model.engine.shape.feed_forward:,}"


@claims("A score")
def _(app):
    assert "14.02" in app.texts() and "26.2%" in app.texts()


@claims("The guess")
def _(app):
    ranks = [app.bench.inside.diagram.rank(7042, layer) for layer in range(31)]
    assert min(ranks[:21]) > 1000
    return [str(ranks[-1])]


@claims("All the way")
def _(app):
    app.click("Go on", times=10)
    assert len(app.session.history.steps) == 1


@claims("The cache")
def _(app):
    assert "computed 1 position reused 47" in app.texts()
    return re.findall(r"(\d+) kB a token", app.texts())


@claims("From logits")
def _(app):
    now, (first, second) = app.session.distribution, app.session.distribution.top(2)
    gap = app.session.next.cached.prediction.logits[[first, second]] @ [1, -1]
    return "1", f"{(now.probabilities[first] / now.probabilities[second]) ** (1 / gap):.1f}"


@claims("The long tail")
def _(app):
    numbers = [*shown(app, "others"), str(app.session.settings.temperature), "0.5"]
    app.enter("Temperature", 0.5)
    assert shown(app, "others") == [str(app.bench.lessons.page.question.answer)]
    return numbers


@claims("The same draw")
def _(app):
    return f"{app.session.view.picks:,}", *shown(app, "·the", "·Paris", chart="Repeated picks")


@claims("Cutting")
def _(app):
    app.enter("Your answer", shown(app, "·Paris")[0])
    app.click("Check")
    assert "✓ Right" in app.texts()
    kept = np.count_nonzero(app.session.distribution.probabilities)
    return str(kept), f"{100 * app.bars()['·Paris'].reference:.1f}"


@claims("Going in circles")
def _(app):
    assert find_loop(app.session.history.context)
    assert app.find("Text so far").verticalScrollBar().maximum() == 0
    return [f"{app.session.settings.temperature:g}"]


@claims("Leave a word")
def _(app):
    chances = app.bench.why.sweep("words").chances[..., 0].ravel()
    assert (
        chances[2] < min(chances[3:5])
        and app.session.vocabulary.text(app.bench.why.context[2:3]) == "iffel"
    )
    return f"{100 * chances[2]:.1f}", *re.findall(r"own chance is ([\d.]+)%", app.texts())


@claims("Which parts")
def _(app):
    heads = app.bench.why.now.result.split.parts[:, :-1]
    return str(heads.size), *(
        str(each + 1) for each in np.unravel_index(heads.argmax(), heads.shape)
    )


@claims("Switch it off")
def _(app):
    off = shown(app, "·Paris")
    app.menu("Restore the whole model")
    return *off, *shown(app, "·Paris")


@claims("Where is it")
def _(app):
    chances = app.bench.why.sweep("swap").chances[..., 0]
    assert list(chances.argmax(1)) == [3] * 23 + [4] * 7
    return "23", "24", "5"


@claims("Measuring")
def _(app):
    loss = float(re.search(r"Loss ([\d.]+) bits", app.texts())[1])
    app.use_model("toy")
    assert float(re.search(r"Loss ([\d.]+) bits", app.texts())[1]) < loss / 2
    return [f"{loss:.1f}"]


@claims("Watch it")
def _(app):
    points = app.bench.train.current.points
    assert points[0].held_out_loss == pytest.approx(math.log(383), abs=0.1)
    assert points[-1].held_out_loss < 3.1
    assert re.search(r"\b(the|to|and|was)\b", app.find("What each checkpoint writes").text[-60:])


@claims("One step")
def _(app):
    assert len(app.bench.train.titles) == 1  # It is the last page's training.
    app.click("Step", times=3)
    step = app.bench.looks.step.result
    assert app.session.view.stage == 3 and np.log(step.after).sum() > np.log(step.before).sum()


@claims("Learning by heart")
def _(app):
    points = app.bench.train.current.points
    assert points[-1].loss == min(each.loss for each in points)
    assert points[-1].held_out_loss > 1 + min(each.held_out_loss for each in points) > 5


@claims("Bigger")
def _(app):
    totals = app.bench.whole_text.compared.result.totals
    assert totals.other_bits > 2 * totals.bits
    return [
        str(weights_of(app.session.model) // weights_of(app.bench.compare.slot.model) // 100 * 100)
    ]


@claims("From base")
def _(app):
    base, chat = (
        app.find(f"Continuation by the {each} model").toPlainText() for each in ("first", "second")
    )
    assert "Banana" in chat and not re.search(r"(?i)banana|apple|orange|berry|grape|pear", base)
    return [f"{CATALOG[app.session.view.compare_with].download_bytes / 1e6:.0f}"]


@claims("Making things up")
def _(app):
    texts = [app.session.vocabulary.text(run.tokens) for run in app.bench.runs.shown.runs]
    assert len({found[0] for each in texts if (found := re.search(r"[A-Z]\w+ [A-Z]\w+", each))}) > 3
    assert not re.search(r"(?i)nobody|no one", " ".join(texts))


@claims("The wording")
def _(app):
    plain, asked = (cells[0].probability for cells in app.bench.answers.grid.result)
    assert asked > 2 * plain


def words_of(page):
    question = page.question
    return " ".join(
        [page.text, page.task, *([question.text, question.explanation] if question else [])]
    )


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_every_claim(launch, chapter):
    app = launch(chapter)
    if "chat" in chapter.stem:
        app.click("Contents")
        app.click("Get them for offline use")
        app.answer("Close")
    for index, page in enumerate(app.bench.lessons.lesson.pages):
        app.bench.lessons.turn_to(index)
        app.settle()
        assert page.title in app.texts() and not app.problem
        assert app.controls(SidePanel)[0].pointer.target, f"{page.title} points at nothing"
        assert not (page.question and page.question.mistake())
        (check,) = [each for start, each in CLAIMS.items() if page.title.startswith(start)]
        written = set(re.findall(r"(?<![\w.])\d(?:[\d,.]*\d)?", words_of(page)))
        assert written <= set(check(app) or ()), page.title


def test_each_term_is_defined_where_it_first_comes():
    known = set()
    for page in (page for chapter in chapters() for page in chapter.pages):
        defined = terms_in(" , ".join(re.findall(r"\*\*(.+?)\*\*", page.text)))
        assert set(terms_in(words_of(page))) <= (known := known | set(defined)), page.title
    assert {"softmax", "query", "logit", "gradient", "hallucination"} <= known


def test_a_clicker_alone_runs_a_chapter_and_the_users_work_is_kept(app):
    app.paste("My own words")
    app.click("Step", times=2)
    own = app.session.history.context, app.session.settings
    app.click("Start the lesson")
    app.enter("Your answer", "mat")  # The cursor stays in the field.
    app.press("PgDown")
    assert "The favourite is ·bed" in app.texts() and app.bars()
    app.press("PgDown", times=2)
    app.press("PgDown", times=5)
    assert app.generated == " Paris; it is a"
    app.press("PgUp")
    assert app.generated == " Paris; it is"
    for _ in range(6):
        app.press("PgDown")
    assert app.bench.lessons.lesson == chapters()[1]
    app.click("Leave")
    assert (app.session.history.context, app.session.settings) == own and app.session.distribution
