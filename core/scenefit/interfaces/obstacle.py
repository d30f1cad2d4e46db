"""Why there is nothing to estimate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Obstacle:
    """Why a scene, or a part of it, gives no estimate.

    Parameters
    ----------
    status : str
        A short name for the ``status`` column, such as "too_small".
    cause : str
        A clause that says what is wrong, without a capital or a full stop.
    cure : str
        A clause that says what the user can do about it.
    poolable : bool
        Whether the values can still join those of other scenes, as when they are merely too few.

    Examples
    --------
    >>> Obstacle("too_dark", "the picture is nearly black", "use a longer exposure").note
    'the picture is nearly black; use a longer exposure'
    """

    status: str
    cause: str
    cure: str = ""
    poolable: bool = False

    @property
    def note(self) -> str:
        """The cause and the cure, for the ``note`` column."""
        return f"{self.cause}; {self.cure}" if self.cure else self.cause
