"""Reading settings that were written for another program. Nothing in them is ever run."""

import ast
import json
import re
import shlex
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import structs

from smolviz.errors import SmolvizError
from smolviz.sampling.filters.bias import BAN
from smolviz.sampling.filters.penalties import DRY_ALLOWED, DRY_BASE
from smolviz.sampling.filters.table import FILTERS, Program
from smolviz.sampling.programs.presets import GENERATION_EXTRAS, preset
from smolviz.sampling.programs.recipes import acting, unescaped
from smolviz.sampling.settings import ORDERS, TEMPERATURE, Settings, parse_settings

type Pairs = list[tuple[str, Any]]

_LONGEST = 100_000
_ALIASES = {
    "temp": "temperature",
    "typical": "typical_p",
    "top_nsigma": "top_n_sigma",
    "l": "logit_bias",
    **dict.fromkeys(("stop_strings", "reverse_prompt", "r"), "stop"),
}
_HARMLESS = {
    "mirostat": 0,
    "dry_base": DRY_BASE,
    "dry_allowed_length": DRY_ALLOWED,
} | GENERATION_EXTRAS
_NOT_SAMPLING = re.compile(
    r"_.*|.*_token_id|.*_version|max_.*|model|m|messages|prompt|stream|tokenizer|use_cache"
    r"|num_ctx|num_predict|n_predict|c|ngl|host|port"
)
_OWN_KEYS: dict[Program, set[str]] = {
    "Ollama": {"options", "num_ctx", "num_predict"},
    "transformers": {"do_sample", "transformers_version"},
    "llama.cpp": {"samplers", "n_predict", "repeat_penalty", "dry_multiplier", "xtc_probability"},
}


class Pasted(NamedTuple):
    """Settings as a program would take them. What they leave out is that program's default."""

    settings: Settings
    program: Program
    unused: list[str]


def read_settings(text: str, now: Settings) -> Pasted:
    """The seed and the switched-off parts stay as `now`, as do a bias and stops if it has none."""
    if len(text) > _LONGEST:
        raise SmolvizError(f"Settings can have at most {_LONGEST:,} characters.")
    try:
        return _settle(*_read(text.strip().replace("\r\n", "\n").replace("\xa0", " ")), now)
    except (SyntaxError, ValueError, TypeError, RecursionError) as error:
        if isinstance(error, SmolvizError):
            raise
        raise SmolvizError(
            f"The settings cannot be read: {getattr(error, 'msg', error)}."
        ) from error


def recommended(config: Mapping[str, Any], now: Settings) -> Pasted:
    """From a model's generation config."""
    if not config.keys() & {"do_sample", "temperature", *(each.key for each in FILTERS)}:
        raise SmolvizError("This model's generation_config.json recommends no sampling settings.")
    return read_settings(json.dumps({"transformers_version": "", **config}), now)


def _read(text: str) -> tuple[Program, Pairs]:
    if lines := re.findall(
        r'(?ims)^\s*PARAMETER\s+(\w+)\s+(?:"""(.*?)"""|"([^\n]*)"|([^\n]*))', text
    ):
        return "Ollama", [(key, long or short or bare.strip()) for key, long, short, bare in lines]
    if text.startswith(("{", "curl")):
        body = json.loads(text[text.find("{") : text.rfind("}") + 1])
        owners = [each for each, keys in _OWN_KEYS.items() if keys & body.keys()]
        for nested in ("options", "extra_body"):
            body |= body.pop(nested, {})
        return owners[0] if owners else "OpenAI", list(body.items())
    if re.search(r"(^|\s)--[a-z]", text):
        return "llama.cpp", list(_flags(text))
    if "=" not in text:
        return "transformers", []
    is_client = "completions.create" in text
    return "vLLM" if "SamplingParams" in text else "OpenAI" if is_client else "transformers", list(
        _keywords(text)
    )


def _flags(text: str) -> Iterator[tuple[str, Any]]:
    words = shlex.split(text.replace("\\\n", " "))
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if flag := re.fullmatch(r"(?s)--?([a-z][\w-]*)(?:=(.*))?", word):
            key, value = flag[1].replace("-", "_"), flag[2] or following
            if _ALIASES.get(key, key) == "logit_bias":
                value = re.sub(r"^(\d+)", r"\1=", value)
            yield key, unescaped(value)


def _keywords(text: str) -> Iterator[tuple[str, Any]]:
    """A call, its arguments alone, or a line for each."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(f"call({text}\n)")
        except SyntaxError:
            tree = ast.parse(text)
    for node in ast.walk(tree):
        match node:
            case ast.keyword(arg="logits_processor"):
                calls = (each for each in ast.walk(node.value) if isinstance(each, ast.Call))
                yield (
                    "logits_processor",
                    [(ast.unparse(each.func).split(".")[-1], each.args) for each in calls],
                )
            case (
                ast.keyword(arg=str(key), value=value)
                | ast.Assign(targets=[ast.Name(id=key)], value=value)
            ):
                if not isinstance(value, ast.Call):
                    yield key, _literal(value)


def _literal(node: ast.expr) -> Any:
    with suppress(ValueError):
        return ast.literal_eval(node)
    return ast.unparse(node)


def _settle(program: Program, pairs: Pairs, now: Settings) -> Pasted:
    keys = {name: each.key for each in FILTERS for name in (each.key, *each.spelled.values())}
    keys |= {"temperature": "temperature"}
    links = {each.sampler: each.key for each in FILTERS if not each.is_penalty} | {
        each.processor: each.key for each in FILTERS
    }
    links |= {"TemperatureLogitsWarper": TEMPERATURE.key, "temperature": TEMPERATURE.key}
    values: dict[str, Any] = {}
    last: dict[str, Any] = {}  # These overrule the others, wherever they stand.
    stops, bias, order, unused = list[Any](), list[str](), list[str](), list[str]()
    pairs = [(_ALIASES.get(key, key), value) for key, value in pairs if value is not None]
    pairs += [each for key, value in pairs if key == "extra_body" for each in dict(value).items()]
    for key, value in pairs:
        if key in keys:
            is_off = keys[key] in ("top_k", "top_n_sigma") and str(value) in ("-1", "-1.0")
            values[keys[key]] = 0 if is_off else value
        elif key == "do_sample":
            greedy = {each.key: each.default for each in FILTERS if each.processor}
            last = last if value else greedy | last | {"temperature": 0}
        elif key == "stop":
            stops += [value] if isinstance(value, str) else value
        elif key in ("logit_bias", "sequence_bias", "suppress_tokens"):
            bias += _bias_words(key, value)
        elif key == "samplers":
            named = value.split(";") if isinstance(value, str) else value
            order = [links[name] for name in named if name in links]
            last |= {each.key: each.default for each in FILTERS if each.sampler not in ("", *named)}
        elif key == "logits_processor":
            given = {
                links[name]: _literal(arguments[0])
                for name, arguments in value
                if name in links and arguments
            }
            last, order = last | given, [*given, TEMPERATURE.key]
            unused += [name for name, _ in value if name not in (*links, "LogitsProcessorList")]
        elif (
            key != "extra_body"
            and not _NOT_SAMPLING.fullmatch(key)
            and str(value) != str(_HARMLESS.get(key))
        ):
            unused.append(key)
    if not (values or last or stops or bias):
        raise SmolvizError(
            "There are no sampling settings in that. Copy shows the forms that are read."
        )
    own = {
        "seed": now.seed,
        "off": now.off,
        "stop": stops or now.stop,
        "logit_bias": bias or now.logit_bias,
    }
    settings = parse_settings(structs.asdict(preset(program)) | values | last | own, ())
    if order:
        settings, fits = _ordered(settings, order)
        unused += ["the order"] * (not fits)
    return Pasted(settings, program, list(dict.fromkeys(unused)))


def _bias_words(key: str, value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if key == "suppress_tokens":
        return [f"{token}={BAN}" for token in value]
    pairs = value.items() if isinstance(value, dict) else value
    return [
        f"{str(token).strip('[](),')}={BAN if added is False else added}" for token, added in pairs
    ]


def _ordered(settings: Settings, keys: list[str]) -> tuple[Settings, bool]:
    """In the order that agrees with these keys, if there is one."""
    for order in (settings.order, *ORDERS):
        tried = structs.replace(settings, order=order)
        ours = [link.key for link in acting(tried)]
        if ours == [key for key in dict.fromkeys(keys) if key in ours]:
            return tried, True
    return settings, False
