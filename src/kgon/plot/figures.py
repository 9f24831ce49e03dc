"""What all pictures share: their colours, frame, legend and caption, and saving them."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from kgon.atomic import replacing
from kgon.errors import InputError

# Vermilion and blue from Okabe and Ito's palette for colour-blind readers. The blue is lightened,
# so that the two also differ when printed in grey.
POSITIVE = "#D55E00"
NEGATIVE = "#6BAED6"
GREY, INK = "#555555", "#1a1a1a"

_FORMATS = ("png", "pdf", "svg", "jpg", "jpeg", "tif", "tiff", "webp")
_MOST_PIXELS = 5000


class Picture(Figure):
    """A figure that needs no screen, and shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=100)
        return buffer.getvalue()


def literal(artist: Text, words: object, longest: int = 60) -> None:
    """Show a user's words as they are: no mathematics, no TeX, and no line that runs off."""
    lines = ["".join(c if c.isprintable() else " " for c in x) for x in str(words).splitlines()]
    text = "\n".join(x if len(x) <= longest else x[: longest - 1] + "…" for x in lines)
    artist.set(text=text, parse_math=False, usetex=False)


def name_axes(ax: Any, names: Any) -> None:
    for letter, name in zip("xyz", names, strict=False):
        literal(getattr(ax, f"set_{letter}label")(""), name, 48)


def tidy(ax: Any) -> None:
    ax.tick_params(labelsize=8.5, color=GREY)
    if ax.name != "3d":
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(GREY)


def add_legend(
    figure: Any,
    labels: Sequence[str],
    notes: Sequence[str],
    colors: Sequence[Any] = (POSITIVE, NEGATIVE),
) -> None:
    """Under the picture: the names of the positive and the negative class, then any notes."""
    dots = [Line2D([], [], marker="o", linestyle="", color=c) for c in colors]
    legend = figure.legend(
        dots,
        ["-"] * len(dots),
        loc="outside lower center",
        ncols=2,
        frameon=False,
        handletextpad=0.1,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        literal(text, label, 44)
        text.set_fontsize(9)
    if notes:
        caption = "; ".join(dict.fromkeys(notes))
        lines = textwrap.fill(
            f"{caption[0].upper()}{caption[1:]}.", int(16 * figure.get_figwidth())
        )
        legend.set_title(lines, prop={"size": 7.5})
        legend.get_title().set_color(GREY)


def check_format(path: str | Path) -> str:
    """The picture format that the file's name asks for."""
    kind = Path(path).suffix[1:].lower()
    if kind not in _FORMATS:
        endings = ", ".join(f".{name}" for name in _FORMATS)
        raise InputError(f"The name of a picture must end in one of {endings}; {path} does not.")
    return kind


def save_figure(figure: Figure | Iterable[Figure], path: str | Path) -> None:
    """Write the figure, whole or not at all, in the format that its name asks for.

    A PDF takes several, each on a page.
    """
    kind = check_format(path)
    # Journals refuse the Type 3 fonts that Matplotlib embeds by default.
    with (
        replacing(path) as temporary,
        matplotlib.rc_context({"pdf.fonttype": 42}),
        PdfPages(temporary) if kind == "pdf" else nullcontext(temporary) as file,
    ):
        for page in [figure] if isinstance(figure, Figure) else figure:
            dpi = min(200, _MOST_PIXELS / page.get_size_inches().max())
            page.savefig(file, format=kind, dpi=dpi)
