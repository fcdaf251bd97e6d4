"""Titles, notes, tensor names and replies are other people's text, and must not steer a terminal."""

import re

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each control character but a tab or a line feed spelled out, as in `\\x1b`."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
