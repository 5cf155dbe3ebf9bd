"""Records the docs' pictures and animation from the real window. It needs ImageMagick."""

import os
import subprocess
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from smolviz.session.features.lessons.course import CHAPTERS
from tests.driver import Driver
from tests.screen import lasting_screen

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def record(app, folder):
    frames = []

    def frame(hundredths):
        app.settle()
        app.window.grab().save(path := f"{folder}/{len(frames)}.png")
        frames.extend(["-delay", str(hundredths), path])

    app.click("Not now")
    app.enter("Seed", 2)
    app.click("Step", times=4)
    app.window.grab().save(str(IMAGES / "window.png"))
    app.press("Ctrl+N")
    app.window.resize(1120, 720)
    frame(120)
    for value in [*range(90, 161, 10), *range(150, 19, -13), *range(30, 81, 10)]:
        app.find("Temperature dial").setValue(value)
        frame(10)
    for _ in range(4):
        app.click("Step")
        frame(110)
    app.tab("Runs")
    app.click("Run")
    frame(220)
    app.click("Reset")
    app.tab("Inside")
    app.click_spot("Follow ·Paris")
    app.window.grab().save(str(IMAGES / "inside.png"))
    frame(220)
    app.tab("Why")
    app.window.grab().save(str(IMAGES / "why.png"))
    frame(220)
    app.tab("Train")
    app.click("Start")
    app.window.grab().save(str(IMAGES / "train.png"))
    frame(220)
    app.paste("The lighthouse keeper climbed the stairs, lit the lamp and looked out at the sea.")
    app.bench.compare.round_the_first("Q4_0")
    app.session.change_view(tab="compare", compare_page="text")
    app.settle()
    app.window.grab().save(str(IMAGES / "compare.png"))
    app.bench.documents.open_lesson(CHAPTERS[2], 1)
    app.settle()
    app.window.grab().save(str(IMAGES / "course.png"))
    app.click("Leave")
    app.session.switch_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    app.tab("Next token")
    app.paste("What is the capital of France?")
    app.bench.player.force_text("The capital of France is Paris.")
    app.bench.samplers.use_preset("llama.cpp")
    app.session.change_settings(repetition_penalty=1.3)
    app.window.resize(1280, 760)
    app.settle()
    app.click("Chain")
    app.window.grab().save(str(IMAGES / "chain.png"))
    subprocess.run(["convert", *frames, "-layers", "Optimize", IMAGES / "demo.gif"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(SMOLVIZ_DATA_DIR=scratch, DISPLAY=lasting_screen().display)
        qt = QApplication(["smolviz", "-style", "Fusion"])
        record(driver := Driver(), scratch)
        driver.close()
