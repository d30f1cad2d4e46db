"""Files into arrays: upright, in the stored type, and with the size checked before any pixel is decoded."""

from scenefit_builtins.sources.formats.reading import (
    EXTENSIONS,
    FILM_EXTENSIONS,
    Part,
    list_parts,
    read_map,
    read_mask,
    read_picture,
)

__all__ = ["EXTENSIONS", "FILM_EXTENSIONS", "Part", "list_parts", "read_map", "read_mask", "read_picture"]
