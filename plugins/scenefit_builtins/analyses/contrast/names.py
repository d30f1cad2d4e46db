"""How settings are spelled in columns and in sentences."""

from scenefit.tables import Cell


def column(statistic: str, channel: Cell, sigma: Cell, radius: Cell = None) -> str:
    """A name that R, MATLAB and model formulas take as it is."""
    return f"{statistic}_{channel}_s{in_name(sigma)}" + (f"_r{in_name(radius)}deg" if radius else "")


def in_name(number: Cell) -> str:
    return f"{number:g}".replace(".", "p")


def channel_name(channel: str) -> str:
    return channel.replace("_", "-")
