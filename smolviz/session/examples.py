"""The prompts that smolviz offers."""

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
