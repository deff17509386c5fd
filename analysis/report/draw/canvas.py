"""The frame that all charts share. Lengths are in points, from the top left."""

import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from svg import COLOURS

Data = dict[str, Any]

WIDTH = 760
MARGIN = 12
ROW = 23
LEGEND = 26
AXIS = 44
# On the wide side. The browser sets the text, so matplotlib's own measure would not hold.
LETTER = 7.3
LONGEST_LABEL = 34

matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "font.family": "DejaVu Sans",
        "font.size": 12,
        # A name with two dollar signs is a name, and no formula.
        "text.parse_math": False,
        "text.color": COLOURS["ink"],
        "axes.edgecolor": COLOURS["muted"],
        "axes.labelcolor": COLOURS["muted"],
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "xtick.color": COLOURS["muted"],
        "ytick.color": COLOURS["muted"],
        "ytick.major.size": 0,
        "grid.color": COLOURS["rule"],
        "hatch.linewidth": 1.2,
        "legend.frameon": False,
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing")


def printable(text: str) -> str:
    """XML has no way to write most control characters."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def label(text: str) -> str:
    head, tail = LONGEST_LABEL * 2 // 3, LONGEST_LABEL // 3
    return printable(text if len(text) <= LONGEST_LABEL else f"{text[:head]}…{text[-tail:]}")


def room_for(texts: Sequence[str]) -> float:
    return LETTER * max((len(label(text)) for text in texts), default=0) + MARGIN


class Canvas:
    """A chart's own area. One that stands alone has a title above it and a footnote below."""

    def __init__(self, height: float, title: str, footnote: str) -> None:
        notes = textwrap.wrap(printable(footnote), 116)
        self.top = 40 if title else 4
        self.height = self.top + height + 15 * len(notes) + (MARGIN if notes else 0)
        self.figure = Figure(figsize=(WIDTH / 72, self.height / 72), dpi=72)
        if title:
            self.text(MARGIN, -18, printable(title), size=15, weight="bold")
        for number, note in enumerate(notes):
            self.text(MARGIN, height + 8 + 15 * number, note, size=11, color=COLOURS["muted"])

    def place(self, x: float, y: float) -> tuple[float, float]:
        return x / WIDTH, 1 - (self.top + y) / self.height

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(*self.place(x, y + 4), text, va="baseline", **style)

    def axes(self, left: float, right: float, top: float, height: float) -> Axes:
        x, y = self.place(left, top + height)
        return self.figure.add_axes((x, y, (right - left) / WIDTH, height / self.height))

    def row_axes(self, left: float, right: float, top: float, count: int) -> Axes:
        """Row N lies at a height of N, the first at the top."""
        axes = self.axes(left, right, top, ROW * count)
        axes.set(ylim=(count - 0.5, -0.5), yticks=[])
        axes.grid(axis="x")
        return axes

    def label_rows(self, rows: list[Data], top: float, right: float) -> tuple[float, float]:
        """Writes labels on the left and notes up to `right`, and gives the room between."""
        whole = [printable(row["label"]) for row in rows]
        labels = list(map(label, whole))
        # The part that would be cut may be all that tells two rows apart.
        labels = labels if len(set(labels)) == len(set(whole)) else whole
        longest = max(map(len, labels), default=0)
        letter = min(LETTER, WIDTH * 0.6 / max(longest, 1))
        size = matplotlib.rcParams["font.size"] * letter / LETTER
        start = 2 * MARGIN + letter * longest
        end = right - room_for([row["note"] for row in rows])
        for number, row in enumerate(rows):
            y = top + ROW * (number + 0.5)
            self.text(start - MARGIN, y, labels[number], ha="right", size=size)
            self.text(end + MARGIN, y, label(row["note"]))
        return start, end

    def legend(self, left: float, entries: Sequence[tuple[Artist, str]]) -> None:
        self.figure.legend(
            [handle for handle, _ in entries],
            [label(text) for _, text in entries],
            loc="upper left",
            bbox_to_anchor=self.place(left, 0),
            ncols=len(entries),
            borderaxespad=0,
            borderpad=0.2,
            columnspacing=1.3,
            handletextpad=0.5,
            handleheight=1.1,
        )
