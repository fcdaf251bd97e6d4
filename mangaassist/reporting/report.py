"""A report's parts, and its two forms: plain text, and one HTML file that needs nothing else."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from mangaassist.errors import InputError
from mangaassist.reporting.charts import Bars, Lines
from mangaassist.reporting.stats import Spread
from mangaassist.reporting.terminal import printable

_COLUMNS = 100
_STYLE = """
:root { color-scheme: light dark; --faint: light-dark(#dde1e6, #3a3f46); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em; }
h2 { margin: 1.8em 0 .5em; font-size: 1.2em; }
p { max-width: 52em; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25em .9em; border-bottom: 1px solid var(--faint); text-align: right; }
tr > :first-child { padding-left: 0; text-align: left; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr)); }
figure { margin: 1.2em 1em 0 0; }
figcaption span { margin-left: 1em; font-size: .85em; white-space: nowrap; }
figcaption i { display: inline-block; width: 1em; height: 3px; margin-right: .4em; vertical-align: middle; }
text { fill: currentColor; font-size: 12px; }
polyline { fill: none; stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; }
.grid { stroke: var(--faint); }
"""


@dataclass(frozen=True)
class Part:
    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    charts: Sequence[Lines | Bars] = ()
    """Shown on the page only."""


@dataclass(frozen=True)
class Report:
    title: str
    summary: Sequence[str]
    parts: Sequence[Part]

    def text(self) -> str:
        blocks = ["\n".join([self.title, *map(_wrapped, self.summary)])]
        for part in self.parts:
            if part.rows or part.notes:
                table = _aligned([part.header, *part.rows] if part.header else part.rows)
                blocks.append("\n".join([part.title, *table, *map(_wrapped, part.notes)]))
        return printable("\n\n".join(blocks))

    def html(self) -> str:
        body = [f"<h1>{escape(self.title)}</h1>", _each("p", self.summary)]
        for part in self.parts:
            rows = "".join(f"<tr>{_each('td', row)}</tr>" for row in part.rows)
            header = f"<tr>{_each('th', part.header)}</tr>" if part.header else ""
            body += [
                f"<h2>{escape(part.title)}</h2>",
                f'<div class="table"><table>{header}{rows}</table></div>' if rows else "",
                _each("p", part.notes),
                f'<div class="charts">{"".join(chart.html() for chart in part.charts)}</div>',
            ]
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(self.title)}</title><style>{_STYLE}</style></head><body>\n"
            + "\n".join(body)
            + "\n</body></html>\n"
        )

    def save(self, path: Path) -> None:
        try:
            path.write_text(self.html(), encoding="utf-8", errors="replace")
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}. Choose another path.") from None


def check_destination(path: Path) -> None:
    """Call this before long work, so that a mistyped path does not lose its result."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written, as {path.parent} is not a folder. Create it first.")
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} exists and is not named as a page. Choose a name that ends in .html.")


SPREAD_HEADER = ("ms", "mean", "p50", "p90", "p95", "p99")


def spread_rows(spreads: Mapping[str, Spread | None]) -> list[list[str]]:
    return [
        [name, *(f"{ms:,.1f}" for ms in vars(spread).values())] for name, spread in spreads.items() if spread
    ]


def _each(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _wrapped(note: str) -> str:
    return textwrap.fill(note, _COLUMNS, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]
