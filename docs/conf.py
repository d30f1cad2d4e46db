"""Sphinx's settings for `make docs`.

The pages are plain Markdown, which reads as well in the repository. The source folder is the repository's root, so that
a link out of docs/ leads to the same place in both.
"""

import pkgutil
import re
from importlib import metadata
from pathlib import Path

from sphinx.application import Sphinx

from scenefit_builtins import filters

project = "scenefit"
author = copyright = "The scenefit developers"
release = metadata.version(project)

root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md", "examples/**.md"]
exclude_patterns = [".*", "**/.*", "build"]

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
html_theme = "furo"
html_title = f"{project} {release}"
html_copy_source = False

myst_heading_anchors = 4
default_role = "py:obj"  # In a docstring, `name` becomes a link if that name is documented, and code otherwise.
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # The docstrings give the types in words.
autodoc_inherit_docstrings = False  # Those of matplotlib and pydantic need their own sites' markup.
autodoc_default_options = {"exclude-members": "model_config"}
numpydoc_show_class_members = False  # autodoc lists them.


def sidebar(index: str) -> str:
    """Make a hidden table of contents of each section of the index, from the links that open its list items."""
    tables = []
    for section in index.split("\n## ")[1:]:
        heading = section.partition("\n")[0]
        entries = [f"{title} <{page}>" for title, page in re.findall(r"^- \[(.+?)\]\((.+?)\.md\)", section, re.M)]
        tables.append("\n".join(["```{toctree}", ":hidden:", f":caption: {heading}", *entries, "```"]))
    return "\n\n".join(tables)


def filter_reference() -> str:
    """Make a section for each module of filters."""
    names = [module.name for module in pkgutil.iter_modules(filters.__path__)]
    return "\n\n".join(
        f"## {name}\n\n```{{eval-rst}}\n.. automodule:: {filters.__name__}.{name}\n   :members:\n```" for name in names
    )


def complete_page(app: Sphinx, page: str, source: list[str]) -> None:
    """Add the parts that only the site has."""
    if page == root_doc:
        source[0] += "\n" + sidebar(source[0])
    elif page == "docs/reference/filters":
        source[0] += "\n" + filter_reference()


def write_front_page(app: Sphinx, error: Exception | None) -> None:
    """Let the site's top folder open the index."""
    redirect = f'<!doctype html><title>{project}</title><meta http-equiv="refresh" content="0; url={root_doc}.html">'
    Path(app.outdir, "index.html").write_text(redirect, "utf-8")


def setup(app: Sphinx) -> None:
    app.connect("source-read", complete_page)
    app.connect("build-finished", write_front_page)
