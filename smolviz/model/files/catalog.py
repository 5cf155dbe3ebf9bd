"""The models that the picker offers. Any other can be named by hub id or folder."""

from typing import NamedTuple


class Entry(NamedTuple):
    """A model as the picker lists it."""

    name: str
    title: str
    about: str
    licence: str
    revision: str = ""
    download_bytes: int = 0
    toy_folder: str = ""


CATALOG = {
    entry.name: entry
    for entry in (
        Entry(
            "HuggingFaceTB/SmolLM2-135M",
            "SmolLM2-135M (base)",
            "Continues any text. The default.",
            "Apache 2.0",
            "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
            271_000_000,
        ),
        Entry(
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            "SmolLM2-135M-Instruct",
            "The same, trained further to chat.",
            "Apache 2.0",
            "12fd25f77366fa6b3b4b768ec3050bf629380bac",
            271_000_000,
        ),
        Entry(
            "HuggingFaceTB/SmolLM2-360M",
            "SmolLM2-360M (base)",
            "Knows more, and is slower.",
            "Apache 2.0",
            "f8027fd0eaeea54caa13c31d31b9fdc459c38b49",
            726_000_000,
        ),
        Entry(
            "distilbert/distilgpt2",
            "distilgpt2",
            "GPT-2 cut down to six layers.",
            "Apache 2.0",
            "2290a62682d06624634c1f46a6ad5be0f47f38aa",
            354_000_000,
        ),
        Entry(
            "openai-community/gpt2",
            "GPT-2",
            "The classic, from 2019.",
            "MIT",
            "607a30d783dfa663caf39e06633721c8d4cfcd7e",
            549_000_000,
        ),
        Entry("toy", "Toy (trained)", "Has read three books.", "Built in", toy_folder="trained"),
        Entry("toy-early", "Toy (early)", "Early in its training.", "Built in", toy_folder="early"),
        Entry(
            "toy-untrained",
            "Toy (untrained)",
            "Random weights.",
            "Built in",
            toy_folder="untrained",
        ),
    )
}

# Every hub model above has these settings files, and no other that changes its results.
CATALOG_SETTINGS = ("config.json", "generation_config.json", "tokenizer_config.json")

DEFAULT_MODEL = next(iter(CATALOG))
