"""Stacks, lines, staircases and flame graphs. Nothing is said by colour alone."""

from itertools import cycle

from canvas import (
    AXIS,
    LEGEND,
    LETTER,
    MARGIN,
    ROW,
    WIDTH,
    Canvas,
    Data,
    label,
    printable,
    room_for,
)
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from ratio_plots import ratios, spread
from svg import COLOURS, SERIES

HATCHES = ["", "//", "||", "xx", "\\\\", "--"]
MARKERS = "osD^v<>PX*h"


def stack(plot: Data, title: str, footnote: str) -> Figure:
    rows = plot["rows"]
    canvas = Canvas(LEGEND + ROW * len(rows) + AXIS, title, footnote)
    left, right = canvas.label_rows(rows, LEGEND, WIDTH - MARGIN)
    axes = canvas.row_axes(left, right, LEGEND, len(rows))
    looks: list[Data] = [
        {"facecolor": COLOURS[series], "edgecolor": COLOURS["paper"], "hatch": hatch, "lw": 0.8}
        for series, hatch in zip(SERIES, HATCHES, strict=True)
    ]
    for number, row in enumerate(rows):
        ends = {True: 0.0, False: 0.0}
        for value, look in zip(row["values"], looks, strict=False):
            if value:
                axes.barh(number, value, height=0.72, left=ends[value > 0], **look)
                ends[value > 0] += value
    axes.axvline(0, color=COLOURS["ink"], linewidth=1)
    axes.set_xlabel(printable(plot["axis"]))
    canvas.legend(left, [(Patch(**look), p) for p, look in zip(plot["parts"], looks, strict=False)])
    return canvas.figure


def lines(plot: Data, title: str, footnote: str) -> Figure:
    height = max(260, 21 * len(plot["lines"]))
    canvas = Canvas(MARGIN + height + AXIS, title, footnote)
    left = 28 + room_for([tick["label"] for tick in plot["y"]["ticks"]] or ["0.000"])
    right = WIDTH - 64 - room_for([line["label"] for line in plot["lines"]])
    axes = canvas.axes(left, right, MARGIN, height)
    looks = zip(cycle(SERIES), cycle(MARKERS), cycle(["-", "--", "-.", ":", "-"]))
    handles = [
        axes.plot(
            *([point[side] for point in line["points"]] for side in (0, 1)),
            color=COLOURS[series],
            marker=marker,
            linestyle=dashes if plot["joins_points"] else "",
            markersize=5 if plot["joins_points"] else 7,
            clip_on=False,
        )[0]
        for line, (series, marker, dashes) in zip(plot["lines"], looks, strict=False)
    ]
    axes.set(**{f"{name}scale": "log" for name in "xy" if plot[name]["is_logarithmic"]})
    for axis, given in ((axes.xaxis, plot["x"]), (axes.yaxis, plot["y"])):
        low, high = axis.get_view_interval()
        ticks = [
            t for t in given["ticks"] if not given["is_logarithmic"] or low < t["value"] < high
        ]
        if given["ticks"]:
            axis.set_ticks([tick["value"] for tick in ticks], [tick["label"] for tick in ticks])
        axis.set_label_text(given["title"])
    axes.minorticks_off()
    axes.grid()
    names = [label(line["label"]) for line in plot["lines"]]
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.01, 1), handlelength=3)
    return canvas.figure


def occupancy_curve(plot: Data, title: str, footnote: str) -> Figure:
    rows, height = plot["rows"], 120
    has_earlier = any(row["earlier_registers"] is not None for row in rows)
    head = LEGEND if has_earlier else MARGIN
    top = head + height + MARGIN
    canvas = Canvas(top + ROW * len(rows) + AXIS, title, footnote)
    left, right = canvas.label_rows(rows, top, WIDTH - MARGIN)
    left = max(left, 72)
    stairs, counts = (
        canvas.axes(left, right, head, height),
        canvas.row_axes(left, right, top, len(rows)),
    )
    edges = [step["most_registers"] for step in plot["steps"]]
    percents = [step["percent"] for step in plot["steps"]]
    # A step ends between two counts, so that a kernel on its last one stands on it.
    sides = [0, *(edge + 0.5 for edge in edges)]
    stairs.stairs(percents, sides, fill=True, color=COLOURS["band"])
    stairs.stairs(percents, sides, baseline=None, color=COLOURS["muted"], linewidth=1.3)
    later: Data = {"marker": "o", "color": COLOURS["series-0"], "ls": "", "clip_on": False}
    earlier: Data = later | {"mfc": COLOURS["paper"], "mew": 1.4}
    for number, row in enumerate(rows):
        if (before := row["earlier_registers"]) is not None:
            counts.plot([before, row["registers"]], [number] * 2, color=COLOURS["series-0"])
            counts.plot(before, number, **earlier)
            allowed = (p for edge, p in zip(edges, percents, strict=True) if before <= edge)
            stairs.plot(before, next(allowed, 0), **earlier)
    registers = [row["registers"] for row in rows]
    stairs.plot(registers, [row["percent"] for row in rows], **later)
    counts.plot(registers, range(len(rows)), **later)
    end = 8 + max(64, *registers, *(row["earlier_registers"] or 0 for row in rows))
    ticks = [0.0]
    for edge in edges:
        ticks += [edge] if edge - ticks[-1] > end / 16 and edge < end else []
    for axes in (stairs, counts):
        axes.set(xticks=ticks, xlim=(0, end))
    stairs.set_yticks([0, 50, 100], ["0%", "50%", "100%"])
    stairs.set(ylim=(0, 106), ylabel="occupancy", xticks=[])
    counts.set_xlabel("registers per thread; each mark is the end of a step")
    if has_earlier:
        marks = [
            (Line2D([], [], **earlier), plot["earlier"]),
            (Line2D([], [], **later), plot["later"]),
        ]
        canvas.legend(left, marks)
    return canvas.figure


def flame(plot: Data, title: str, footnote: str) -> Figure:
    boxes = plot["boxes"]
    rows = 1 + int(max((box["row"] for box in boxes), default=0))
    whole = max((box["start"] + box["size"] for box in boxes), default=1)
    canvas = Canvas(MARGIN + ROW * rows + AXIS, title, footnote)
    left, right = MARGIN, WIDTH - 2 * MARGIN
    axes = canvas.row_axes(left, right, MARGIN, rows)
    axes.set(xlim=(0, whole), xlabel=printable(plot["axis"]))
    axes.grid(False)
    look: Data = {"facecolor": COLOURS["band"], "edgecolor": COLOURS["series-0"], "lw": 0.6}
    scale = (right - left) / whole
    for box in boxes:
        axes.barh(box["row"], box["size"], height=0.88, left=box["start"], **look)
        letters, name = int((box["size"] * scale - 4) / (LETTER * 0.8)), printable(box["label"])
        if letters >= 5:
            # A function's own name says more than its namespaces do.
            name = name if len(name) <= letters else name.partition("<")[0].rpartition("::")[2]
            shown = name if len(name) <= letters else name[: letters - 1] + "…"
            place = left + box["start"] * scale + 3, MARGIN + ROW * (box["row"] + 0.5)
            canvas.text(*place, shown, size=10)
    return canvas.figure


def draw_chart(plot: Data, title: str = "", footnote: str = "") -> Figure:
    kinds = {draw.__name__: draw for draw in (ratios, spread, stack, lines, occupancy_curve, flame)}
    return kinds[plot["kind"]](plot, title, footnote)
