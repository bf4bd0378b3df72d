"""What the user sees. Results go to standard output; progress and errors go to standard error."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence

_COLOURS = {
    "green": ("native", "passed", "verified", "built", "published"),
    "yellow": ("jit", "unknown", "skipped", "audited", "blocked"),
    "red": ("fails", "partial", "failed", "refused"),
}


def printable(text: str) -> str:
    """Text from a log, a file name or a registry must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "?", text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def show(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    colour_of = {word: colour for colour, words in _COLOURS.items() for word in words}
    table = Table(*(Column(Text(title), overflow="fold") for title in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell), style=colour_of.get(cell, "")) for cell in row))
    plain = not sys.stdout.isatty() or bool(os.environ.get("NO_COLOR"))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000
    console = Console(width=width, color_system=None if plain else "auto")
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Every cell stays text."""

    def line(cells: Sequence[str]) -> str:
        escaped = (re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", printable(cell)) for cell in cells)
        return f"| {' | '.join(' '.join(cell.split()) for cell in escaped)} |\n"

    return "".join([line(header), f"|{'---|' * len(header)}\n", *map(line, rows)])


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The end of a message about a name that does not exist."""
    import difflib

    names, plain = list(known), typed[:80].lower().replace("-", "_")
    close = difflib.get_close_matches(re.sub("_?ver(sion)?$", "", plain), names, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"
