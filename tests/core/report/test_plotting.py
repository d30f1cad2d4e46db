import itertools

import matplotlib
import numpy as np
import pytest

from scenefit import plotting
from scenefit.plotting.drawn_data import drawn_data


def tick_labels(scale, low, high):
    figure, (axes,) = plotting.subplots(panel=(6, 2))
    axes.set(xscale=scale, xlim=(low, high))
    figure.draw_without_rendering()
    ticks = [*axes.get_xticklabels(), *axes.get_xticklabels(minor=True)]
    return [tick.get_text() for tick in ticks if low <= tick.get_position()[0] <= high]


@pytest.mark.parametrize(
    ("scale", "low", "high", "labels"),
    [
        ("log", 0.005, 200, "0.01 0.1 1 10 100"),
        ("log", 5e-7, 0.002, "10⁻⁶ 10⁻⁵ 10⁻⁴ 10⁻³"),
        ("log", 0.9, 25, "1 2 5 10 20"),
        ("log", 1.5e-6, 1.5e-5, "2×10⁻⁶ 5×10⁻⁶ 10⁻⁵"),
        ("log", 2.1, 2.9, "2.2 2.4 2.6 2.8"),
        ("log", 0.009, 1.5, "0.01 0.03 0.1 0.3 1"),
        ("symlog", -200, 200, "−100 −10 −1 0 1 10 100"),
    ],
)
def test_log_axes_have_plain_labels(scale, low, high, labels):
    assert tick_labels(scale, low, high) == labels.split()


@pytest.mark.parametrize("half", [0.00031, 0.0062, 0.076, 0.9, 26_000])
@pytest.mark.parametrize("inches", [2.2, 3.4])
def test_long_labels_do_not_touch(half, inches):
    figure, (axes,) = plotting.subplots(panel=(inches, 2))
    axes.set_xlim(-half, half)
    figure.draw_without_rendering()
    boxes = [tick.get_window_extent() for tick in axes.get_xticklabels() if abs(tick.get_position()[0]) <= half]
    assert len(boxes) >= 3
    assert all(left.x1 + 2 < right.x0 for left, right in itertools.pairwise(boxes))


def test_an_authors_tick_settings_hold():
    figure, (axes,) = plotting.subplots(panel=(6, 2))
    axes.set_xlim(0, 2)
    axes.locator_params("x", integer=True)
    figure.draw_without_rendering()
    assert list(axes.get_xticks()) == [0, 1, 2]


def test_negative_powers_keep_their_sign():
    assert any(label.startswith("−10") and len(label) == 4 for label in tick_labels("symlog", -1e7, 1e7))


def test_the_users_settings_neither_change_nor_matter():
    def picture():
        with plotting.style():
            figure, (axes,) = plotting.subplots()
            axes.plot(np.arange(3))
            axes.set_title("$_{$")
        return figure._repr_png_()

    plain = picture()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "black"}):
        before = dict.copy(matplotlib.rcParams)
        assert picture() == plain
        assert dict.copy(matplotlib.rcParams) == before


def test_no_two_of_many_groups_share_a_colour():
    groups = [f"group {number}" for number in range(200)]
    assert len(set(plotting.group_colours(groups).values())) == 200
    assert plotting.group_colours([*reversed(groups), *groups, None]) == plotting.group_colours(groups)


def test_a_figures_numbers_can_be_read_off_it():
    figure, (axes,) = plotting.subplots()
    axes.axhline(9)
    axes.scatter([1], [2], label="dots")
    axes.stairs([5], [0, 4], label="steps")
    axes.barh([3], [7], left=1, label="bars")
    table = drawn_data(figure)
    assert list(zip(table["series"], table["x"], table["y"], strict=True)) == [
        ("dots", 1, 2),
        ("steps", 2, 5),
        ("bars", 7, 3),
    ]
