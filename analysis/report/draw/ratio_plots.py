"""Charts of ratios: bars with their intervals, and spreads."""

from canvas import AXIS, MARGIN, ROW, WIDTH, Canvas, Data, printable
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from svg import COLOURS

CLOSE_UP = 160
# Beyond this, one long bar would flatten the rest.
WIDEST_LINEAR = 12


def ratio_axis(axes: Axes, title: str, logarithmic_span: tuple[float, float] | None) -> None:
    if logarithmic_span:
        low, high = logarithmic_span
        axes.set(xscale="log", xlim=(low / 1.1, high * 1.1))
        steps = (1,) if high / low > 500 else (1, 2, 5) if high / low > 10 else (1, 1.5, 2, 3, 5, 7)
        axes.xaxis.set_major_locator(LogLocator(subs=steps))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}x"))
    axes.set_xlabel(printable(title) + (" (log scale)" if logarithmic_span else ""))
    axes.axvline(1, color=COLOURS["ink"], linewidth=1)


def whiskers(axes: Axes, rows: list[Data]) -> None:
    for number, row in enumerate(rows):
        if row["low"] < row["high"]:
            axes.plot([row["low"], row["high"]], [number] * 2, "|-", color=COLOURS["ink"], lw=1)


def close_up(axes: Axes, rows: list[Data], floor: float) -> None:
    near = [row for row in rows if not row["differs"]]
    reach = 1.2 * max([4 * floor, 1e-4, *(max(r["high"] - 1, 1 - r["low"]) for r in near)])
    axes.axvspan(1 - floor, 1 + floor, facecolor=COLOURS["band"], linewidth=0)
    axes.axvline(1, color=COLOURS["muted"], linewidth=0.8)
    whiskers(axes, rows)
    for number, row in enumerate(rows):
        offset = row["value"] - 1
        marker = "o" if abs(offset) <= reach else ">" if offset > 0 else "<"
        place = 1 + max(-reach, min(offset, reach))
        axes.plot(place, number, marker, color=COLOURS["ink"], markersize=4, clip_on=False)
    tick = float(f"{0.66 * reach:.1g}")
    axes.set_xticks([1 - tick, 1, 1 + tick], [f"−{100 * tick:g}%", "0", f"+{100 * tick:g}%"])
    axes.set(xlim=(1 - reach, 1 + reach), xlabel="close-up; band: noise")
    axes.grid(False)


def ratios(plot: Data, title: str, footnote: str) -> Figure:
    rows, floor = plot["rows"], plot["noise_floor"]
    canvas = Canvas(ROW * len(rows) + AXIS, title, footnote)
    right = WIDTH - MARGIN
    if floor is not None:
        close_up(canvas.row_axes(right - CLOSE_UP, right - MARGIN, 0, len(rows)), rows, floor)
        right -= CLOSE_UP
    axes = canvas.row_axes(*canvas.label_rows(rows, 0, right), 0, len(rows))
    values = [row["value"] for row in rows]
    is_wide = max(values) > WIDEST_LINEAR
    # A logarithmic axis has no zero, so there the bars start at the baseline.
    start = 1 if is_wide else 0
    axes.barh(
        range(len(rows)),
        [value - start for value in values],
        height=0.66,
        left=start,
        color=[COLOURS["series-0" if row["differs"] else "quiet"] for row in rows],
    )
    whiskers(axes, rows)
    ratio_axis(axes, plot["axis"], (min(values), max(values)) if is_wide else None)
    return canvas.figure


def spread(plot: Data, title: str, footnote: str) -> Figure:
    rows = plot["rows"]
    canvas = Canvas(ROW * len(rows) + AXIS, title, footnote)
    axes = canvas.row_axes(*canvas.label_rows(rows, 0, WIDTH - MARGIN), 0, len(rows))
    for number, row in enumerate(rows):
        heights = [number] * len(row["values"])
        axes.plot(row["values"], heights, "o", color=COLOURS["series-0"], mfc="none", ms=8, mew=1.5)
        axes.plot(row["median"], number, "|", color=COLOURS["ink"], ms=17, mew=3)
    values = [1, *(value for row in rows for value in row["values"])]
    is_wide = max(values) / min(values) > 3
    ratio_axis(axes, plot["axis"], (min(values), max(values)) if is_wide else None)
    return canvas.figure
