"""Makes matplotlib's SVG fit to share a page: themed, with no inline style and no clashing id."""

import io
import re
from xml.etree import ElementTree

import matplotlib
from matplotlib.figure import Figure

SERIES = [f"series-{number}" for number in range(6)]
# matplotlib needs real colours, so each of palette.css's has a stand-in until the SVG is written.
COLOURS = {
    name: f"#0102{number:02x}"
    for number, name in enumerate(["ink", "muted", "rule", "paper", "band", "quiet", *SERIES])
}
XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
# The layout allows for the widest of these.
FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"


class Styles:
    """Turns style attributes, which the page's security policy forbids, into classes."""

    def __init__(self) -> None:
        self.classes: dict[str, str] = {}

    def class_for(self, style: str) -> str:
        for name, stand_in in COLOURS.items():
            style = style.replace(stand_in, f"var(--{name})")
        style = re.sub(r"'DejaVu Sans'[^;]*", FONTS, style)
        return self.classes.setdefault(style, f"s{len(self.classes)}")

    def sheet(self) -> str:
        rules = (f".{name} {{ {style} }}\n" for style, name in self.classes.items())
        return "svg { stroke-linejoin: round }\n" + "".join(rules)


def to_svg(figure: Figure, styles: Styles, salt: str) -> str:
    """`salt` tells this chart's ids from those of the others on its page."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": salt, "svg.fonttype": "none"}):
        figure.savefig(text, format="svg", transparent=True)
    root = ElementTree.fromstring(text.getvalue())
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        # The ground of a hatching has its colour as an attribute.
        fill = element.attrib.pop("fill", None)
        if style := element.attrib.pop("style", fill and f"fill: {fill}"):
            element.set("class", styles.class_for(style))
        if link := element.attrib.pop(XLINK_HREF, None):
            element.set("href", link)
        if element.tag == "g":
            element.attrib.pop("id", None)
        if outline := element.get("d"):
            element.set("d", " ".join(re.sub(r"(\.\d\d)\d+", r"\1", outline).split()))
        element.tail = None
        element.text = element.text if element.tag == "text" else None
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
    root.attrib = {"viewBox": root.attrib["viewBox"]}
    return ElementTree.tostring(root, encoding="unicode")
