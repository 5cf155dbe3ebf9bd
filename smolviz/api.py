"""The Python API: one call for each subcommand, with the same options. See docs/python.md."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from smolviz.analysis.batch import generate_batch
from smolviz.analysis.compare.answers import answer as answer_job
from smolviz.analysis.compare.answers import answers_table
from smolviz.analysis.compare.surprise import Reading
from smolviz.analysis.compare.table import ScoreTable
from smolviz.analysis.compare.windows import LONGEST_WINDOW
from smolviz.analysis.csv_output import check_destination, send_table
from smolviz.analysis.find import one_token
from smolviz.analysis.generate import full_notice, stop_reason
from smolviz.analysis.given import File, Given, Messages
from smolviz.analysis.inside.attention import AttentionTable, attention_table
from smolviz.analysis.inside.lens import lens
from smolviz.analysis.inside.tracer import Tracer
from smolviz.analysis.meter import Meter, results
from smolviz.analysis.predictor import Predictor, distribution_of
from smolviz.analysis.runs import MOST_RUNS, Run, plan
from smolviz.analysis.score import score
from smolviz.analysis.table import Row, Table, TextTable
from smolviz.analysis.tables import Layout, layers_table, picks_table, steps_table, upcoming_table
from smolviz.analysis.transcript import ModelRecord, Prompt, Transcript
from smolviz.analysis.why.parts import explain
from smolviz.analysis.why.sweep import Kind, Question, usual_seconds, work
from smolviz.analysis.why.tables import parts_table, sweep_table
from smolviz.analysis.why.variants import run_whole
from smolviz.errors import BaseNotDownloaded, SmolvizError
from smolviz.formatting import duration, percent
from smolviz.model.engines.inspection import require_inspectable
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.names import parse_name
from smolviz.model.progress import Progress
from smolviz.parsing import Option
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.parts import switched_off
from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.sampling.records import shortlist
from smolviz.sampling.settings import Settings, parse_off, parse_settings, strings
from smolviz.sampling.tally import MOST_PICKS, sorted_rolls, tally
from smolviz.text import quoted_end, read_long_text, whole_characters
from smolviz.training import options as training

if TYPE_CHECKING:
    from smolviz.model.model import Model

type Off = str | Sequence[str] | None
Method = Literal["words", "parts", "removal", "swap"]

STEPS = Option("steps", 20, (0, 1_000_000), "Tokens to generate.")
RUNS = Option("runs", 1, (1, MOST_RUNS), "Continuations. Run r uses seed + r.")
COUNT = Option("count", 1000, (1, MOST_PICKS), "Draws.")
TOP = Option("top", 10, (1, 1_000_000), "Candidates to list.")
TOP_BY_LAYER = Option("top", 5, TOP.limits, TOP.help)
WINDOW = Option("window", LONGEST_WINDOW, (4, 10_000_000), "The most tokens to read at once.")
TOP_SAVED = Option("top", TOP.default, (1, MOST_CANDIDATES), TOP.help)

_WORTH_SAYING = 10  # seconds

log = logging.getLogger("smolviz")


class Interrupted(KeyboardInterrupt):
    """Ctrl+C stopped `sample` or `train`. `table` has what it had made."""

    def __init__(self, table: Table) -> None:
        self.table = table


class LanguageModel:
    """A loaded model. Use it from one thread at a time."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._predictor = Predictor(model)

    def __repr__(self) -> str:
        return f"<smolviz model {self._model.title}>"

    def sample(
        self,
        prompt: str | None = None,
        *,
        steps: int = STEPS.default,
        runs: int = RUNS.default,
        layout: Layout = "tokens",
        top: int = TOP.default,
        chat: bool = False,
        system: str | None = None,
        messages: Messages = None,
        prefill: str | None = None,
        prompt_file: File | None = None,
        csv: File | None = None,
        **settings: object,
    ) -> TextTable:
        """Continue a prompt, one drawn token at a time. The table's `texts` has the results.

        `settings` are `temperature`, `seed`, `order`, `off`, and filters such as `top_k`.
        """
        steps, top = STEPS.parse(steps), TOP.parse(top)
        chosen = self._settings(settings, LanguageModel.sample.__kwdefaults__ or ())
        _check_choice("layout", layout, Layout)
        planned = plan([(chosen, RUNS.parse(runs))])
        text = self._prepare(
            Given(prompt, prompt_file, chat, system, messages, prefill), csv, chosen.off
        )
        log.info(self._caption(chosen))
        try:
            self._fill(planned, text, steps, keep=top if layout == "candidates" else 1)
        except KeyboardInterrupt:
            if any(run.picks for run in planned):
                raise Interrupted(self._table_of(planned, text, layout, top)) from None
            raise
        for index, run in enumerate(planned):
            reason = full_notice(self._model, text.tokens)
            if run.picks:
                reason = stop_reason(
                    self._model, (*text.tokens, *run.tokens), chosen, len(run.picks)
                )
            if reason and len(run.picks) < steps:
                log.warning(f"{f'Run {index} stopped' if planned[1:] else 'Stopped'}: {reason}.")
        return _sent(self._table_of(planned, text, layout, top), csv)

    def picks(
        self,
        prompt: str | None = None,
        *,
        count: int = COUNT.default,
        top: int = TOP.default,
        chat: bool = False,
        system: str | None = None,
        messages: Messages = None,
        prefill: str | None = None,
        prompt_file: File | None = None,
        csv: File | None = None,
        **settings: object,
    ) -> Table:
        """Draw the next token many times, and count what comes up. `settings` as for `sample`."""
        count, top = COUNT.parse(count), TOP.parse(top)
        chosen = self._settings(settings, LanguageModel.picks.__kwdefaults__ or ())
        text = self._prepare(
            Given(prompt, prompt_file, chat, system, messages, prefill), csv, chosen.off
        )
        log.info(self._caption(chosen))
        tallies = tally(self._distribution(text, chosen), sorted_rolls(chosen.seed, count), top)
        table = picks_table(text.model.vocabulary, tallies, text.off)
        table.caption = self._caption(chosen)
        return _sent(table, csv)

    def layers(
        self,
        prompt: str | None = None,
        *,
        top: int = TOP_BY_LAYER.default,
        off: Off = None,
        chat: bool = False,
        system: str | None = None,
        messages: Messages = None,
        prefill: str | None = None,
        prompt_file: File | None = None,
        csv: File | None = None,
    ) -> Table:
        """What the model would predict after each layer. Layer 0 is the embedding."""
        top, text = (
            TOP_BY_LAYER.parse(top),
            self._prepare(Given(prompt, prompt_file, chat, system, messages, prefill), csv, off),
        )
        (found,) = results(lens(Tracer(self._for(text).model.engine), text.tokens))
        table = layers_table(text.model.vocabulary, found.layers, top, text.off)
        table.caption = self._title(text)
        return _sent(table, csv)

    def attention(
        self,
        prompt: str | None = None,
        *,
        layer: int | None = None,
        head: int | None = None,
        off: Off = None,
        chat: bool = False,
        system: str | None = None,
        messages: Messages = None,
        prefill: str | None = None,
        prompt_file: File | None = None,
        csv: File | None = None,
    ) -> AttentionTable:
        """How much each token reads of each one so far. Layers and heads count from 1."""
        text = self._prepare(Given(prompt, prompt_file, chat, system, messages, prefill), csv, off)
        engine = require_inspectable(self._for(text).model.engine)
        layers = _one_or_all("layer", layer, engine.shape.layers)
        heads = _one_or_all("head", head, engine.shape.heads)
        labels = [text.model.vocabulary.label(token) for token in text.tokens]
        (table,) = results(attention_table(engine, text.tokens, labels, layers, heads))
        table.caption = self._title(text)
        return _sent(table, csv)

    def why(
        self,
        prompt: str | None = None,
        *,
        token: str,
        against: str | None = None,
        by: Method = "words",
        other: str | None = None,
        off: Off = None,
        chat: bool = False,
        system: str | None = None,
        messages: Messages = None,
        prefill: str | None = None,
        prompt_file: File | None = None,
        csv: File | None = None,
    ) -> Table:
        """Find by experiment what makes `token` likely next, alone or `against` a rival."""
        _check_choice("by", by, Method)
        if (by == "swap") != (other is not None):
            raise SmolvizError("A swap needs the other prompt, and no other experiment takes one.")
        text, tokenizer = (
            self._prepare(Given(prompt, prompt_file, chat, system, messages, prefill), csv, off),
            self._model.tokenizer,
        )
        named = {"token": token} | ({} if against is None else {"against": against})
        tokens = tuple(one_token(tokenizer, str(typed), name) for name, typed in named.items())
        if len(set(tokens)) < len(tokens):
            raise SmolvizError("The token and its rival are the same.")
        predictor = self._for(text)
        if by == "parts":
            tracer, rival = Tracer(predictor.model.engine), (*tokens, None)[1]
            (found,) = results(explain(predictor, tracer, text.tokens, tokens[0], rival))
            if not found.split:
                raise SmolvizError(found.problem)
            table = parts_table(found.split, text.off)
        else:
            table = self._sweep(
                by,
                text,
                tokens,
                self._model.encode(str(other), text.chat, text.conversation).tokens
                if by == "swap"
                else (),
            )
        (cached,) = results(predictor.predicting(text.tokens))
        spaced, logits = tokenizer.token_for(f" {token}"), cached.prediction.logits
        if spaced is not None and logits[spaced] > logits[tokens[0]]:
            log.warning(
                f"With a space before it, {tokenizer.label(spaced)} is another token, and a "
                "likelier one."
            )
        chances = zip(tokens, cached.prediction.probabilities(tokens).tolist(), strict=True)
        given = " and ".join(
            f"{tokenizer.label(each)} {percent(chance)}" for each, chance in chances
        )
        table.caption = f"{self._title(text)} gives {given}"
        return _sent(table, csv)

    def score(
        self,
        prompt: str | None = None,
        *,
        answer: str | Sequence[str] | None = None,
        against: LanguageModel | File | None = None,
        window: int = WINDOW.default,
        off: Off = None,
        chat: bool = False,
        system: str | None = None,
        messages: Messages = None,
        prefill: str | None = None,
        prompt_file: File | None = None,
        csv: File | None = None,
    ) -> Table:
        """Each token's surprisal, or each whole `answer`'s chance, alone or `against` a model.

        A text's table also has a `summary`, with the loss and the perplexity.
        """
        given, most = (
            Given(prompt, prompt_file, chat, system, messages, prefill),
            WINDOW.parse(window),
        )
        model, answers = (
            self._predictor.without(parse_off(off)).model,
            strings(answer, "answer must be a string"),
        )
        _check_destination(csv, given.file)
        second = against if isinstance(against, LanguageModel | None) else load(against)
        other = second._model if second else None
        if answers:
            return _sent(self._answers(self._prepare(given, csv, off), answers, other), csv)
        if given.is_chat:
            reading = Reading.of_tokens(model, self._prepare(given, csv, off).tokens)
        else:
            reading = Reading.of_text(
                model, whole_characters(given.read(log.warning, read_long_text)[0])
            )
        if len(list(islice(reading.tokens(), 2))) < 2:
            raise SmolvizError(
                "A text needs two tokens to be scored, since the first follows nothing."
            )
        return _sent(ScoreTable(reading, other, most), csv)

    def _answers(self, text: Prompt, answers: Sequence[str], other: Model | None) -> Table:
        readers = [(self._for(text).model, text.tokens)]
        readers += (
            [(other, other.encode(text.text, text.chat, text.conversation).tokens)] if other else []
        )
        joined = [
            each
            for each in answers
            if each[:1].isalnum() and text.text[-1:].isalnum() and not text.chat
        ]
        if joined:
            log.warning(
                f"{quoted_end(joined[0])} has no space before it, so it is joined to the prompt's "
                "last word."
            )
        jobs = (
            answer_job(model, text.text, tokens, each)
            for model, tokens in readers
            for each in answers
        )
        return answers_table(list(results(chain.from_iterable(jobs))))

    def _sweep(
        self, kind: Kind, text: Prompt, tokens: tuple[int, ...], other: tuple[int, ...]
    ) -> Table:
        engine, vocabulary, length = (
            self._for(text).model.engine,
            text.model.vocabulary,
            len(text.tokens),
        )
        if kind == "swap" and len(other) != length:
            both = (
                f"{len(each):,}: {' '.join(map(vocabulary.label, each[:40]))}"
                for each in (text.tokens, other)
            )
            raise SmolvizError(
                f"The prompts need the same number of tokens, and have {', and '.join(both)}"
            )
        spans = tuple((at, at + 1) for at in range(length) if kind == "words")
        question = Question(kind, text.model.revision, text.off, text.tokens, tokens, spans, other)
        if (seconds := float(work(question, engine).sum()) * usual_seconds(engine)) > _WORTH_SAYING:
            log.warning(f"This will take about {duration(seconds)}.")
        (sweep,) = results(run_whole(engine, question))
        return sweep_table(sweep, vocabulary)

    def _for(self, prompt: Prompt) -> Predictor:
        return self._predictor.without(prompt.off)

    def _title(self, prompt: Prompt) -> str:
        return " with ".join([self._model.title, *switched_off(prompt.off)])

    def _settings(self, given: Mapping[str, object], others: Iterable[str]) -> Settings:
        settings, size = parse_settings(given, others), self._model.tokenizer.size
        if (highest := max(settings.bias, default=0)) >= size:
            raise SmolvizError(
                f"The logit bias names token {highest}, and the ids of {self._model.title} end at "
                f"{size - 1}."
            )
        return settings

    def _prepare(self, given: Given, csv: File | None, off: Off) -> Prompt:
        model = self._predictor.without(off := parse_off(off)).model
        _check_destination(csv, given.file)
        text, chat, conversation = given.read(log.warning)
        if chat and not model.chat:
            raise SmolvizError(
                f"{model.title} has no chat template. Leave out the chat options, or choose a "
                "chat model."
            )
        tokens, hint = model.encode(text, chat, conversation)
        if model.engine.approximate:
            log.warning(f"{model.name} has reduced precision, so its numbers are approximate.")
        if hint:
            log.warning(hint)
        return Prompt(ModelRecord.of(model), text, chat, tokens, off=off, conversation=conversation)

    def _caption(self, settings: Settings) -> str:
        return f"{self._model.title}, {settings.describe()}"

    def _distribution(self, prompt: Prompt, settings: Settings) -> Distribution:
        (cached,) = results(self._for(prompt).predicting(prompt.tokens))
        return distribution_of(cached, settings, 0)

    def _fill(self, runs: Sequence[Run], prompt: Prompt, steps: int, keep: int) -> None:
        most = min(steps, self._model.engine.context_limit - len(prompt.tokens)) * len(runs)
        settings, made = [run.settings for run in runs], 0
        with closing(Meter()) as meter:
            for item in generate_batch(
                self._for(prompt), prompt.tokens, settings, range(steps), keep
            ):
                if isinstance(item, Progress):
                    meter(item)
                    continue
                for index, pick in item.items():
                    runs[index].picks.append(pick)
                meter(Progress("Generating", made := made + len(item), most, "tokens"))

    def _table_of(self, runs: Sequence[Run], prompt: Prompt, layout: Layout, top: int) -> TextTable:
        settings, transcripts = runs[0].settings, [Transcript(prompt, run.picks) for run in runs]
        table = steps = steps_table(layout, transcripts, top)

        def scored_rows() -> Iterable[Row]:
            """The prompt is scored only if rows are wanted, and not merely the texts."""
            for item in results(score(self._for(prompt).model.engine, prompt)):
                prompt.add(item)
            return steps.stream()

        if layout == "tokens":
            table = Table(steps.columns, scored_rows)
        elif not any(run.picks for run in runs):  # The candidates are those for the first step.
            rows = shortlist(self._distribution(prompt, settings), top).rows(top)
            table = upcoming_table(prompt.model.vocabulary, len(prompt.tokens), rows, settings)
            transcripts = transcripts[:1]
        titles = [f"Run {index}, seed {run.settings.seed}" for index, run in enumerate(runs)]
        table = TextTable(table, transcripts, titles if transcripts[1:] else [])
        table.caption = self._caption(settings)
        return table


def load(
    name: File = DEFAULT_MODEL, *, tokenizer: File | None = None, download_base: bool = False
) -> LanguageModel:
    """A hub id, a folder, a GGUF or .onnx file, or "toy". It is downloaded if need be.

    `tokenizer` is another such name, for a checkpoint that has none. An adapter's base model is
    downloaded only with `download_base`.
    """
    from smolviz.model.load import load as load_model  # ONNX Runtime is slow to import.

    whole = parse_name(os.fspath(name))
    whole = whole._replace(tokenizer=os.fspath(tokenizer or whole.tokenizer))
    try:
        with closing(Meter()) as meter:
            return LanguageModel(load_model(str(whole), meter, download_base=download_base))
    except BaseNotDownloaded as error:
        raise BaseNotDownloaded(
            f"{error} To fetch it, give --download-base, or in Python download_base=True."
        ) from None


def export(
    file: File | Sequence[File],
    *,
    answers: bool = False,
    layout: Layout = "tokens",
    top: int = TOP_SAVED.default,
    runs: bool = False,
    csv: File | None = None,
) -> Table:
    """Every branch of a session or an autosave, or with `runs` its runs. It needs no model.

    With `answers`, or several files, it gives the answers to a lesson's questions.
    """
    from smolviz.session.saving.export import saved_texts
    from smolviz.session.saving.lesson.answers import marks_table

    files = list(map(Path, [file] if isinstance(file, str | os.PathLike) else file))
    _check_choice("layout", layout, Layout)
    for each in files:
        _check_destination(csv, each)
    if answers or len(files) != 1:
        if runs or layout != "tokens":
            raise SmolvizError("Runs and candidates are exported from one file at a time.")
        return _sent(marks_table(files, log.warning), csv)
    return _sent(saved_texts(files[0], layout, TOP_SAVED.parse(top), runs, log.warning), csv)


def train(
    file: File,
    *,
    out: File,
    steps: int = training.STEPS.default,
    layers: int | None = None,
    learning_rate: float = training.LEARNING_RATE.default,
    seed: int = training.TRAINING_SEED.default,
    start: training.Start = "random",
    csv: File | None = None,
) -> Table:
    """Train a small Llama on a text file, and save it in the folder `out`."""
    from smolviz.analysis.train import train_to_folder

    _check_choice("start", start, training.Start)
    if start == "toy" and layers is not None:
        raise SmolvizError("The toy has its own five layers. Leave out either layers or start.")
    recipe = training.Recipe(
        start,
        training.LAYERS.parse(training.LAYERS.default if layers is None else layers),
        training.LEARNING_RATE.parse(learning_rate),
        training.TRAINING_SEED.parse(seed),
    )
    _check_destination(csv, file)
    table, interrupted = train_to_folder(
        Path(file), Path(out), recipe, training.STEPS.parse(steps), log
    )
    _sent(table, csv)
    if interrupted:
        raise Interrupted(table)
    return table


def _one_or_all(name: str, number: int | None, count: int) -> range:
    if number is None:
        return range(count)
    chosen = Option(name, 1, (1, count), "").parse(number)
    return range(chosen - 1, chosen)


def _check_choice(name: str, value: object, choices: object) -> None:
    if value not in get_args(choices):
        raise SmolvizError(f"{name} must be {' or '.join(get_args(choices))}, not “{value}”.")


def _check_destination(csv: File | None, source: File | None) -> None:
    if csv:
        check_destination(os.fspath(csv), Path(source) if source else None)


def _sent[AnyTable: Table](table: AnyTable, csv: File | None) -> AnyTable:
    if csv:
        send_table(table, os.fspath(csv))
    return table
