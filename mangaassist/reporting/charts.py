"""Line and bar charts as inline SVG, so that a report needs no script and no network."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

_WIDTH, _HEIGHT = 480, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 464, 12, 206
_BAR_LEFT, _BAR_RIGHT, _BAR_PITCH = 170, 400, 26
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
"""Told apart by readers with any common colour blindness."""


@dataclass(frozen=True)
class Lines:
    title: str
    x_label: str
    series: Mapping[str, Sequence[tuple[float, float]]]

    def html(self) -> str:
        points = [point for line in self.series.values() for point in line]
        if not points:
            return ""
        xs, ys = _ticks(max(x for x, _ in points)), _ticks(max(y for _, y in points))

        def left(x: float) -> str:
            return f"{_LEFT + x / xs[-1] * (_RIGHT - _LEFT):.1f}"

        def top(y: float) -> str:
            return f"{_BOTTOM - y / ys[-1] * (_BOTTOM - _TOP):.1f}"

        parts = [f'<path class="grid" d="M{_LEFT} {top(y)}H{_RIGHT}"/>' for y in ys]
        parts += [_text(_LEFT - 8, top(y), f"{y:,.10g}", "end") for y in ys]
        parts += [_text(left(x), _BOTTOM + 14, f"{x:,.10g}", "middle") for x in xs]
        parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 34, self.x_label, "middle"))
        legend = ""
        for index, (name, line) in enumerate(self.series.items()):
            colour = _COLOURS[index % len(_COLOURS)]
            path = " ".join(f"{left(x)},{top(y)}" for x, y in line)
            # The first point is given twice, so that a line of one point still shows as a dot.
            parts.append(f'<polyline stroke="{colour}" points="{path.partition(" ")[0]} {path}"/>')
            legend += f'<span><i style="background:{colour}"></i>{escape(name)}</span>'
        return _figure(self.title, _HEIGHT, parts, legend if len(self.series) > 1 else "")


@dataclass(frozen=True)
class Bars:
    title: str
    values: Mapping[str, float]
    label: str = "{:,.0f}"

    def html(self) -> str:
        if not self.values:
            return ""
        scale = (_BAR_RIGHT - _BAR_LEFT) / (max(self.values.values()) or 1)
        parts = []
        for row, (name, value) in enumerate(self.values.items()):
            y, width = (row + 0.5) * _BAR_PITCH, max(0, value * scale)
            parts += [
                _text(_BAR_LEFT - 8, y, name, "end"),
                f'<rect x="{_BAR_LEFT}" y="{y - 9}" width="{width:.1f}" height="18" fill="{_COLOURS[0]}"/>',
                _text(f"{_BAR_LEFT + width + 6:.1f}", y, self.label.format(value), "start"),
            ]
        return _figure(self.title, len(self.values) * _BAR_PITCH, parts, "")


def _ticks(highest: float) -> list[float]:
    """Round numbers from zero to just above `highest`."""
    highest = highest if highest > 0 else 1
    magnitude = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(magnitude * n for n in (1, 2, 5, 10) if magnitude * n * 5 >= highest)
    return [step * n for n in range(math.ceil(highest / step) + 1)]


def _text(x: float | str, y: float | str, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" dy=".35em" text-anchor="{anchor}">{escape(words)}</text>'


def _figure(title: str, height: int, parts: list[str], legend: str) -> str:
    return (
        f"<figure><figcaption><b>{escape(title)}</b>{legend}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(title)}">'
        f"{''.join(parts)}</svg></figure>"
    )
