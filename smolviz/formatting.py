"""Numbers as a person reads them."""

import math
from collections.abc import Container, Iterator, Sequence


def percent(probability: float) -> str:
    """A chance that is never rounded to certain or to impossible."""
    if probability <= 0:
        return "0%"
    if probability >= 1:
        return "100%"
    value = probability * 100
    if value >= 99.95:
        return ">99.9%"
    if value >= 0.095:
        return f"{value:.1f}%"
    if value >= 0.00095:
        return f"{value:.1g}%"
    return f"{value:.0e}%".replace("e-0", "e-")


def joint_chance(bits: float) -> str:
    """The chance of a whole text, which soon gets too small for a float."""
    if bits < 10:
        return percent(math.exp2(-bits))
    return (
        f"1 in {math.exp2(bits):,.0f}" if bits < 30 else f"1 in {exponential(bits * math.log(2))}"
    )


def exponential(power: float) -> str:
    """e to a power, even one that no float could hold."""
    if not math.isfinite(power):
        return "∞" if power > 0 else "0"
    if -4 < power < 9:
        return f"{math.exp(power):.4g}"
    exponent = math.floor(power / math.log(10))
    digits, _, carry = f"{10 ** (power / math.log(10) - exponent):.2e}".partition("e")
    return f"{digits}e{exponent + int(carry)}"


def signed(value: float, decimals: int = 2) -> str:
    """With a real minus sign, and none on a number that rounds to zero."""
    return f"{value:z,.{decimals}f}".replace("-", "−")


def sum_of_products(left: Sequence[float], right: Sequence[float]) -> str:
    """The first terms of a dot product, and how many there are."""
    terms = [
        f"{a:.3g} × {b:.3g}".replace("-", "−") for a, b in zip(left[:3], right[:3], strict=True)
    ]
    return "  +  ".join([*terms, f"… ({len(left):,} products)"])


def file_size(count: float) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.{1 if count < 10 * size else 0}f} {unit}"
    return f"{count:.0f} bytes"


def rounded_count(count: int) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6)):
        if count >= size:
            return f"{count / size:.1f}{unit}"
    return f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = ()) -> Iterator[str]:
    """Lines of columns. Those in `left` are aligned to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if index in left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        yield "  ".join(cells).rstrip()


def duration(seconds: float) -> str:
    """As an estimate is said."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
