"""The same distribution, spelled for other programs.

They and their models have filters that are on unless switched off, so every one is written out.
"""

import json
import re
import shlex
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from smolviz.parsing import Option
from smolviz.sampling.filters.bias import BAN, LIMITS
from smolviz.sampling.filters.table import FILTERS, Filter, Program
from smolviz.sampling.programs.presets import GENERATION_EXTRAS, preset
from smolviz.sampling.settings import TEMPERATURE, Settings, in_order

_COUNTING = "presence_penalty", "frequency_penalty"
_LARGEST_PENALTY = 2  # that vLLM and OpenAI take


class Form(NamedTuple):
    """One way to write settings. `write` also gets the keys of the model's generation config."""

    program: Program
    write: Callable[[Settings, Collection[str]], str]


def _values(settings: Settings, program: Program) -> dict[str, Any]:
    """transformers refuses an int for a float."""
    return {"temperature": float(settings.temperature)} | {
        each.spelled[program]: type(each.default)(settings.value_of(each))
        for each in FILTERS
        if program in each.spelled
    }


def _arguments(values: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value!r}" for key, value in values.items())


def _transformers(settings: Settings, configured: Collection[str]) -> str:
    """Keyword arguments for `model.generate`."""
    values = {"do_sample": True} | _values(settings, "transformers")
    cuts, processors = [each for each in FILTERS if each.processor], []
    if not same_order(settings, "transformers"):  # Processors run in the order that they are given.
        for link in settings.chain():
            name = link.processor if isinstance(link, Filter) else "TemperatureLogitsWarper"
            if link is TEMPERATURE and not settings.temperature:
                break
            if name:
                processors.append(f"transformers.{name}({values[link.key]})")
        values |= {"temperature": 1.0} | {each.key: each.default for each in cuts}
    if not settings.temperature:
        unused = {"temperature", *(each.key for each in cuts)}
        values = {key: value for key, value in values.items() if key not in unused} | {
            "do_sample": False
        }
    values |= {key: off for key, off in GENERATION_EXTRAS.items() if key in configured}
    if added := [[[token], value] for token, value in settings.bias.items() if value != BAN]:
        values["sequence_bias"] = added
    if banned := [token for token, value in settings.bias.items() if value == BAN]:
        values["suppress_tokens"] = banned
    if settings.stop:
        values["stop_strings"] = list(settings.stop)
    listed = f", logits_processor=transformers.LogitsProcessorList([{', '.join(processors)}])"
    return (
        _arguments(values)
        + ", tokenizer=tokenizer" * bool(settings.stop)
        + listed * bool(processors)
    )


def _samplers(settings: Settings) -> list[str]:
    links: list[Option[Any]] = [TEMPERATURE, *(each for each in FILTERS if each.sampler)]
    return list(
        dict.fromkeys(
            getattr(link, "sampler", link.key) for link in in_order(links, settings.order)
        )
    )


def _llama_server(settings: Settings, _configured: Collection[str]) -> str:
    bias = [[token, value != BAN and value] for token, value in settings.bias.items()]
    own = {"mirostat": 0, "logit_bias": bias, "stop": settings.stop}
    return _json({"samplers": _samplers(settings)} | _values(settings, "llama.cpp") | own)


def _llama_cpp(settings: Settings, _configured: Collection[str]) -> str:
    values = _values(settings, "llama.cpp")
    values = {"temp": values.pop("temperature"), **values, "mirostat": 0}
    return " ".join(
        [
            f'--samplers "{";".join(_samplers(settings))}"',
            *(f"--{key.replace('_', '-')} {value}" for key, value in values.items()),
            *(f"--logit-bias {token}{value:+.12g}" for token, value in settings.bias.items()),
            *(f"--reverse-prompt {shlex.quote(escaped(each))}" for each in settings.stop),
        ]
    )


def escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def unescaped(text: str) -> str:
    return re.sub(r"\\([n\\])", lambda found: found[1].replace("n", "\n"), text)


def _ollama_modelfile(settings: Settings, _configured: Collection[str]) -> str:
    def quoted(text: str) -> str:
        marks = '"""' if '"' in text or "\n" in text else '"'
        return f"{marks}{text}{marks}"

    values = [
        *_values(settings, "Ollama").items(),
        *(("stop", quoted(each)) for each in settings.stop),
    ]
    return "\n".join(f"PARAMETER {key} {value}" for key, value in values)


def _request(settings: Settings, program: Program) -> dict[str, Any]:
    values = _values(settings, program)
    if settings.bias and program != "Ollama":
        values["logit_bias"] = {
            token: max(value, LIMITS[0]) for token, value in settings.bias.items()
        }
    return values | ({"stop": list(settings.stop)} if settings.stop else {})


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


FORMS = {
    "transformers arguments": Form("transformers", _transformers),
    "llama.cpp flags": Form("llama.cpp", _llama_cpp),
    "a llama-server request": Form("llama.cpp", _llama_server),
    "an Ollama Modelfile": Form("Ollama", _ollama_modelfile),
    "Ollama options": Form(
        "Ollama", lambda settings, _: _json({"options": _request(settings, "Ollama")})
    ),
    "vLLM SamplingParams": Form(
        "vLLM", lambda settings, _: f"SamplingParams({_arguments(_request(settings, 'vLLM'))})"
    ),
    "an OpenAI-style request": Form(
        "OpenAI", lambda settings, _: _json(_request(settings, "OpenAI"))
    ),
}


def acting(settings: Settings) -> list[Option[Any]]:
    """The links whose order can matter."""
    return [
        link
        for link in settings.chain()
        if (not link.is_penalty if isinstance(link, Filter) else settings.temperature != 1)
    ]


def same_order(settings: Settings, program: Program) -> bool:
    links = [
        link for link in acting(settings) if not isinstance(link, Filter) or program in link.spelled
    ]
    # Only these can cut the top token, and top-k keeps the same tokens at any temperature.
    keys = {link.key for link in links}
    if keys <= {"temperature", "top_k"} or not (
        settings.temperature or keys & {"typical_p", "xtc_probability"}
    ):
        return True
    return links == in_order(links, preset(program).order)


def inexpressible(settings: Settings, form: str) -> list[str]:
    """What the program would do differently, given one of `FORMS`."""
    active, (program, write) = settings.active_filters(), FORMS[form]
    has_penalty = any(each.sampler == "penalties" for each in active)
    idle = {"penalty_last_n": not has_penalty, "xtc_threshold": not settings.xtc_probability}
    lacks = [each.name for each in active if program not in each.spelled and not idle.get(each.key)]
    counts_reply = preset(program).order == "vllm"
    if program != "transformers" and (
        counting := [abs(settings.value_of(key)) for key in _COUNTING]
    ) != [0, 0]:
        if counts_reply != (settings.order == "vllm"):
            lacks.append(
                f"presence and frequency penalties that {'count' if counts_reply else 'skip'} the "
                "prompt"
            )
        if counts_reply and max(counting) > _LARGEST_PENALTY:
            lacks.append(f"penalties beyond {_LARGEST_PENALTY}")
    lacks += ["logit bias"] * (program == "Ollama" and bool(settings.bias))
    if write is _llama_cpp and settings.bias:
        lacks.append("logit bias in llama-server, which heeds it only in a request")
    if program == "OpenAI":
        lacks += ["a temperature over 2"] * (settings.temperature > 2)
        lacks += ["over 4 stop strings"] * (len(settings.stop) > 4)
    if program not in ("transformers", "llama.cpp") and not same_order(settings, program):
        lacks.append(f"{settings.order} order")
    return lacks + ["the parts that are off"] * bool(settings.off)
