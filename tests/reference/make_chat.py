"""Write expected/chat.json and conversations.json: messages in each model's chat template."""

import json

from common import CHECKPOINTS, INSTRUCT, load_tokenizer, write

MESSAGES = [
    "What is the capital of France?",
    "  Two lines,\nwith spaces around them. ",
    "Is <b>{{ this }}</b> true & safe? 😊",
    "",
]
TURNS = [
    ("user", "Name a colour."),
    ("assistant", "\nBlue, I think. "),
    ("user", "And two more? 😊"),
]
CONVERSATIONS = [
    TURNS,
    [("system", "Be brief."), *TURNS],
    [("system", ""), TURNS[0]],
    [*TURNS, ("assistant", "Red and")],
    [("system", "Be brief."), TURNS[0], ("assistant", "It is ")],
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
    conversations = {}
    for name in (INSTRUCT, "qwen3"):  # The other's template takes only the user's messages.
        wrap = load_tokenizer(sources[name]).apply_chat_template
        conversations[name] = []
        for turns in CONVERSATIONS:
            chat = [{"role": role, "content": content} for role, content in turns]
            begun = turns[-1][0] == "assistant"
            ids = wrap(
                chat,
                add_generation_prompt=not begun,
                continue_final_message=begun,
                return_dict=False,
            )
            conversations[name].append({"messages": json.dumps(chat), "ids": ids})
    write("conversations.json", conversations)


if __name__ == "__main__":
    main()
