"""The same distribution, spelled for other programs.

Both have filters that are on unless switched off, so every one is written out.
"""

from smolviz.sampling.settings import Settings


def transformers_arguments(settings: Settings) -> str:
    """Keyword arguments for `model.generate`."""
    penalty = f"repetition_penalty={float(settings.repetition_penalty)}"
    if settings.temperature == 0:
        return f"do_sample=False, {penalty}"
    start = f"do_sample=True, temperature={float(settings.temperature)}, {penalty}"
    top_p, min_p = float(settings.top_p), float(settings.min_p)
    if settings.order == "transformers":
        return f"{start}, top_k={settings.top_k}, top_p={top_p}, min_p={min_p}"
    # Processors given by hand run before the temperature, as llama.cpp's filters do.
    warpers = [
        f"transformers.{name}LogitsWarper({value})"
        for name, value, off in (
            ("TopK", settings.top_k, 0),
            ("TopP", top_p, 1),
            ("MinP", min_p, 0),
        )
        if value != off
    ]
    processors = f"transformers.LogitsProcessorList([{', '.join(warpers)}])"
    return f"{start}, top_k=0, top_p=1.0, min_p=0.0, logits_processor={processors}"


def llama_cpp_flags(settings: Settings, context: int) -> str:
    filters = "top_k;top_p;min_p"
    chain = (
        f"temperature;{filters}" if settings.order == "transformers" else f"{filters};temperature"
    )
    return (
        f'--samplers "penalties;{chain}" --temp {settings.temperature} --top-k {settings.top_k} '
        f"--top-p {settings.top_p} --min-p {settings.min_p} "
        f"--repeat-penalty {settings.repetition_penalty} --repeat-last-n {context}"
    )
