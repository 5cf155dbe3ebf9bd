"""The prompts that smolviz offers."""

from typing import NamedTuple

from smolviz.training.options import Recipe

FIRST_PROMPT = "The capital of France is"
EXAMPLES = {
    "A fact": FIRST_PROMPT,
    "Wide open": "My favourite thing in the world is",
    "Nearly certain": "Once upon a",
    "A story": "The lighthouse keeper opened the door and saw",
    "A pattern": "Monday, Tuesday, Wednesday,",
    "Reading back": "Mia gave the key to Tom. Tom thanked",
    "Arithmetic": "2 + 2 = 4\n3 + 5 = 8\n7 + 6 =",
    "Code": "def fibonacci(n):\n    if n <",
    "One character, three tokens": "I passed the exam 😊",
    "For the toy": "'Where are you going?' said",
}
TOKEN_EXAMPLES = {
    "Spelling": "Count each r in strawberry",
    "Numbers": "12345 + 678.90 = 13023.9",
    "Code": "for index in range(10):\n    total += prices[index]",
    "Languages": (
        "The cat is asleep.\nDie Katze schläft.\nLe chat dort.\nКошка спит.\n猫が寝ている。"
    ),
}


class WhyExample(NamedTuple):
    """A question that comes out clearly on the default model."""

    prompt: str
    why: str
    other: str
    rival: str = ""


WHY_EXAMPLES = {
    "A fact": WhyExample(FIRST_PROMPT, "Paris", "The capital of Italy is"),
    "A landmark": WhyExample(
        "The Eiffel Tower is in the city of", "Paris", "The Golden Gate Bridge is in the city of"
    ),
    "Which name?": WhyExample(
        "When Mia and Tom reached the bakery, Tom handed the basket to",
        "Mia",
        "When Mia and Tom reached the bakery, Mia handed the basket to",
        "Tom",
    ),
    "Grammar": WhyExample("The keys to the cabinet", "are", "The key to the cabinet", "is"),
    "An opposite": WhyExample("The opposite of hot is", "cold", "The opposite of up is"),
}


# Each is a built-in text, a recipe, and a number of steps.
TRAINING_EXAMPLES = {
    "A short text is learned by heart": ("One page of Alice", Recipe(), 400),
    "Too high a learning rate diverges": ("Alice in Wonderland", Recipe(learning_rate=5), 300),
    "Fine-tuning the toy makes it forget": ("Times tables", Recipe(start="toy"), 300),
}
