"""DejaVu Sans, cut down to the letters that figures mostly use.

Each PDF embeds its font afresh, and with all of DejaVu's 6,000 glyphs that is a third of the time that a report takes.
"""

import dataclasses
import os
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, fontManager

FULL = "DejaVu Sans"
LEAN = "DejaVu Sans for scenefit"
LETTERS = [*range(0x20, 0x100), *range(0x391, 0x3CA), *range(0x2070, 0x208A), *map(ord, "–—‘’“”…′″→∇−∝√∞≈≤≥")]


def families() -> list[str]:
    """The lean font, and the full one for any other letter."""
    regular = findfont(FontProperties(family=[FULL], style="normal", weight="normal", stretch="normal"))
    lean = Path(matplotlib.get_cachedir(), f"scenefit-{matplotlib.__version__}.ttf")
    try:
        if not lean.exists():
            _cut_down(regular, lean)
    except OSError:  # It is only slower.
        return [FULL]
    fontManager.ttflist += [
        dataclasses.replace(face, name=LEAN, fname=str(lean) if Path(face.fname).samefile(regular) else face.fname)
        for face in fontManager.ttflist
        if face.name == FULL and Path(face.fname).exists()
    ]
    return [LEAN, FULL]


def _cut_down(source: str, target: Path) -> None:
    from fontTools import subset

    options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True, name_IDs=["*"])
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=LETTERS)
    partial = target.with_suffix(f".{os.getpid()}")  # Another run may be doing the same.
    with subset.load_font(source, options) as font:
        subsetter.subset(font)
        font.save(partial)
    partial.replace(target)
