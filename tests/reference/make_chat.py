"""Write expected/chat.json: user messages wrapped in each model's chat template."""

from common import CHECKPOINTS, INSTRUCT, load_tokenizer, write

MESSAGES = [
    "What is the capital of France?",
    "  Two lines,\nwith spaces around them. ",
    "Is <b>{{ this }}</b> true & safe? 😊",
    "",
]


def main() -> None:
    sources = {INSTRUCT: INSTRUCT}
    sources |= {name: CHECKPOINTS / name for name in ("llama-sentencepiece", "qwen3")}
    expected = {}
    for name, source in sources.items():
        wrap = load_tokenizer(source).apply_chat_template
        expected[name] = []
        for message in MESSAGES:
            chat = [{"role": "user", "content": message}]
            text = wrap(chat, add_generation_prompt=True, tokenize=False)
            ids = wrap(chat, add_generation_prompt=True, return_dict=False)
            expected[name].append({"message": message, "text": text, "ids": ids})
    write("chat.json", expected)


if __name__ == "__main__":
    main()
