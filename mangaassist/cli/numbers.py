"""Numeric options that refuse what is out of range, in words that give the range."""

import argparse
from collections.abc import Callable


def number(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = float("nan")
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text!r:.40} is not a number from {low:.12g} to {high:.12g}")
        return value

    return parse


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (value := number(low, high)(text)).is_integer():
            raise argparse.ArgumentTypeError(f"{text!r:.40} is not a whole number")
        return int(value)

    return parse
