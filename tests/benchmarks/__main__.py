"""Measures smolviz and its peers in one run, on Linux, for docs/performance.md."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from smolviz.model.files.catalog import DEFAULT_MODEL

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As smolviz's own command does.

from PySide6.QtWidgets import QApplication

from tests.benchmarks import features, inside, launch, peers, samplers, score, train, why, window
from tests.benchmarks.peer_timings import CONTEXTS
from tests.benchmarks.stopwatch import Stalls, until_painted
from tests.driver import Driver
from tests.screen import lasting_screen

FROZEN = Path(__file__).parents[2] / "dist" / "smolviz-full" / "smolviz"


def ms(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def table(title, *rows):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    print(
        f"\n## {title}\n", lines[0], "|---" * len(rows[0]) + "|", *lines[1:], sep="\n", flush=True
    )


def beside_peers(ours, started, theirs):
    def row(name, key, value, show=ms, more_is_better=False):
        known = [peer[key] for peer in theirs.values() if key in peer]
        lead = value / max(known) if more_is_better else min(known) / value
        cells = (show(peer[key]) if key in peer else "" for peer in theirs.values())
        return name, show(value), *cells, f"{lead:.2f}x"

    table(
        "Beside the peers",
        ("", "smolviz", *theirs, "lead over the fastest"),
        row("Step to painted, against one token", "token 16", ours["step"]),
        *(
            row(f"A token at {length:,} of context", f"token {length}", ours[f"token {length}"])
            for length in CONTEXTS
        ),
        *(
            row(
                f"At {length}, against a full pass per token",
                f"full pass {length}",
                ours[f"token {length}"],
            )
            for length in CONTEXTS[:2]
        ),
        row("32 runs", "runs", ours["runs"], lambda rate: f"{rate:.0f} tokens/s", True),
        row("Launch to first bars or logits", "launch", started["bars"]),
    )


def on_its_own(ours, started):
    rows = [
        *(
            (
                f"Slowest control to painted, 95th percentile{key.removeprefix('controls')}",
                ms(value),
            )
            for key, value in ours.items()
            if key.startswith("controls")
        ),
        ("Reading the weights once", ms(ours["read weights"])),
        ("Flat-out play, as a share of that limit", f"{ours['share of the limit']:.0%}"),
        ("The model's pass alone, one token", ms(ours["pass"])),
        ("The model's pass alone, 32 runs", ms(ours["batch pass"])),
        (
            "Keystroke after 2,000 tokens, to bars",
            f"{ms(ours['keystroke'])}, {ours['keystroke'] / ours['pass at 2000']:.1f} passes",
        ),
        ("Launch to window", ms(started["window"])),
        ("Longest stall from then to the first bars", ms(started["stall"])),
        ("Peak memory at first bars", f"{started['memory'] / 1e6:.0f} MB"),
        ("Peak memory at 8,190 tokens", f"{started['full memory'] / 1e6:,.0f} MB"),
        ("CPU when idle", f"{started['idle']:.1f}%"),
    ]
    if FROZEN.exists():
        frozen = launch.launches([FROZEN])["bars"]
        rows.append(
            (
                "Frozen launch to first bars",
                f"{ms(frozen)}, {frozen / started['bars']:.2f}x the time from source",
            )
        )
    table("On its own", ("", "measured"), *rows)


def inside_tab(found):
    def cell(seconds, one_pass):
        return ms(seconds) + (f", {seconds / one_pass:.1f} passes" if one_pass else "")

    table(
        "Inside",
        ("", *(f"{length:,} tokens" for length in inside.LENGTHS)),
        *((name, *(cell(*times[name]) for times, _ in found)) for name in found[0][0]),
        ("Extra memory, with every page opened", *(f"{extra / 1e6:.0f} MB" for _, extra in found)),
    )


def why_tab(found, step):
    rows = (
        (
            f"{kind.capitalize()}, {length} tokens",
            ms(ours),
            ms(stall),
            *((ms(theirs), f"{theirs / ours:.2f}x") if theirs else ("", "")),
        )
        for (kind, length), (ours, stall, theirs) in found.items()
    )
    headings = "", "smolviz", "longest stall", "transformers with hooks", "lead"
    table("Why", headings, *rows, ("Step to painted, during a sweep", ms(step), "", "", ""))


def train_tab(rates, times):
    def cells(window, api, theirs):
        lead = f"{window / theirs:.2f}x, {api / theirs:.2f}x" if theirs else ""
        return *(f"{rate:,.0f}" if rate else "" for rate in (window, api, theirs)), lead

    table(
        "Train",
        ("Tokens a second", "window", "API", "transformers", "leads"),
        *((f"{layers} layers", *cells(*found)) for layers, found in rates.items()),
        *((name, ms(seconds), "", "", "") for name, seconds in times.items()),
    )


def scoring(found, peaks):
    def cells(ours, theirs, window, stall):
        beside = (ms(theirs), f"{theirs / ours:.2f}x") if theirs else ("", "")
        return ms(ours), *beside, ms(window), ms(stall)

    table(
        "Score",
        ("", "smolviz", "transformers", "lead", "two models, in the window", "longest stall"),
        *((f"{length:,} tokens", *cells(*times)) for length, times in found.items()),
        *(
            (f"Peak memory, the toy on {size:,} characters", f"{peak / 1e6:.0f} MB", *[""] * 4)
            for size, peak in zip(score.FILE_SIZES, peaks, strict=True)
        ),
    )


def other_features(rows):
    def cells(sizes):
        times = [ms(seconds) for seconds, _ in sizes] + [""] * (2 - len(sizes))
        stall = max(stall for _, stall in sizes)
        return *times, ms(stall) if stall else ""

    table(
        "Other features",
        ("", "as named", "ten times the size", "longest stall"),
        *((name, *cells(sizes)) for name, sizes in rows.items()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="skip installing and timing them")
    with_peers = not parser.parse_args().no_peers
    if with_peers:
        peers.install()
    with tempfile.TemporaryDirectory() as data:
        os.environ.update(SMOLVIZ_DATA_DIR=data, DISPLAY=lasting_screen().display)
        qt = QApplication(["smolviz", "-style", "Fusion"])
        driver = Driver(settle=False)
        with Stalls() as starting:
            until_painted(driver, lambda: None, lambda: driver.session.next.cached)
        driver.settle()
        driver.click("Not now")
        tries = [  # In turns, since a shared machine's speed drifts.
            {"smolviz": window.runs(driver)} | (peers.runs() if with_peers else {})
            for _ in range(5)
        ]
        rates = {name: statistics.median(each[name] for each in tries) for name in tries[0]}
        ours = window.measure(driver) | {"runs": rates["smolviz"]}
        started = launch.measure() | {"stall": starting.longest}
        if with_peers:
            theirs = {name: own | {"runs": rates[name]} for name, own in peers.measure().items()}
            beside_peers(ours, started, theirs)
        on_its_own(ours, started)
        driver.bench.documents.new(DEFAULT_MODEL)
        driver.settle()
        table(
            "Samplers",
            ("To painted, 95th percentile", "the charts", "the chain"),
            *((name, *map(ms, times)) for name, times in samplers.measure(driver).items()),
        )
        inside_tab(inside.measure(driver))
        why_tab(*why.measure(driver, with_peers))
        train_tab(*train.measure(driver, with_peers))
        other_features(features.measure(driver))
        driver.bench.documents.new(DEFAULT_MODEL)
        driver.settle()
        scoring(*score.measure(driver, with_peers))
        driver.close()
        qt.quit()


if __name__ == "__main__":
    main()
