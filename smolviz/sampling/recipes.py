"""The same distribution, spelled for other programs.

Both have filters that are on unless switched off, so every one is written out.
"""

from smolviz.sampling.filters import FILTERS, Filter
from smolviz.sampling.settings import Settings

_PENALTIES = [each for each in FILTERS if each.is_penalty]
_CUTS = [each for each in FILTERS if not each.is_penalty]


def transformers_arguments(settings: Settings) -> str:
    """Keyword arguments for `model.generate`."""

    def value(each: Filter) -> float:
        return type(each.default)(settings.value_of(each))  # It refuses an int for a float.

    def spelled(filters: list[Filter]) -> str:
        return ", ".join(f"{each.transformers[0]}={value(each)}" for each in filters)

    if settings.temperature == 0:
        return f"do_sample=False, {spelled(_PENALTIES)}"
    start = f"do_sample=True, temperature={float(settings.temperature)}, {spelled(_PENALTIES)}"
    if settings.order == "transformers":
        return f"{start}, {spelled(_CUTS)}"
    # Processors given by hand run before the temperature, as llama.cpp's filters do.
    off = ", ".join(f"{each.transformers[0]}={each.default}" for each in _CUTS)
    processors = ", ".join(
        f"transformers.{each.transformers[1]}({value(each)})"
        for each in settings.active_filters()
        if each in _CUTS
    )
    return f"{start}, {off}, logits_processor=transformers.LogitsProcessorList([{processors}])"


def llama_cpp_flags(settings: Settings, context: int) -> str:
    penalties, cuts = ([each.llama_cpp[0] for each in part] for part in (_PENALTIES, _CUTS))
    rest = ["temperature", *cuts] if settings.order == "transformers" else [*cuts, "temperature"]
    chain = ";".join(dict.fromkeys([*penalties, *rest]))
    flags = (
        each.llama_cpp[1].format(value=settings.value_of(each), context=context) for each in FILTERS
    )
    return f'--samplers "{chain}" --temp {settings.temperature} {" ".join(flags)}'
