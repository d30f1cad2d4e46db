"""Fills in a template, with the pages' scripts and styles and the policy that allows only those."""

import base64
import functools
import hashlib
import re
from importlib import resources
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from scenefit import text

if TYPE_CHECKING:
    import jinja2

SCRIPTS = (
    "dom",
    "data",
    "axes",
    "chart",
    "details",
    "view",
    "filters",
    "table",
    "scatter",
    "print",
    "downloads",
    "main",
)
STYLES = ("page", "tables", "explorer", "details", "print")
"""The files in ``scripts/`` and ``styles/``. Each kind is joined into one block, in this order."""


def render(template: str, **parts: Any) -> str:
    """Fill in one of ``templates/``. All text is escaped."""
    return _templates().get_template(template).render(**parts)


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "count_of": text.count_of,
        "first_few": text.first_few,
        "listed": text.listed,
        "shortened": text.shortened,
        "thousands": "{:,}".format,
        "with_code": _with_code,
        "with_quiet_brackets": _with_quiet_brackets,
    }
    script, style = _joined("scripts", SCRIPTS, "js"), _joined("styles", STYLES, "css")
    # Nothing may be fetched, and nothing may run but this one script, whatever a scene's name holds.
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"script-src '{_digest(script)}'; style-src '{_digest(style)}'"
    )
    templates.globals |= {"script": Markup(script), "style": Markup(style), "policy": policy}
    return templates


def _with_code(sentence: str) -> Markup:
    """Escape a sentence, and set what it has between backticks as code."""
    return Markup(re.sub(r"`+([^`]+)`+", r"<code>\1</code>", str(escape(sentence))))


def _with_quiet_brackets(sentence: str) -> Markup:
    """Escape a sentence, and grey what it has in brackets, so that the eye can take in the rest first."""
    return Markup(re.sub(r"(?<= )\([^()]*\)", r'<span class="quiet">\g<0></span>', str(escape(sentence))))


def _joined(folder: str, names: tuple[str, ...], extension: str) -> str:
    files = resources.files(__package__) / folder
    return "\n".join((files / f"{name}.{extension}").read_text("utf-8") for name in names)


def _digest(block: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(block.encode()).digest()).decode()
