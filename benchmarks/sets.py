"""Checks `compare` and `match` by simulation and on real pictures, and times them.

    python benchmarks/sets.py DATA [PART ...]

DATA holds the folders photos and textures. The parts are levels, effects, textures, photos, match and speed. All run
by default. Times are CPU seconds on one core.
"""

import argparse
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy import ndimage, stats
from threadpoolctl import threadpool_limits

import scenefit
from scenefit.sets import effect_sizes, inputs, mean_tests, permutation
from scenefit.sets.verdicts import Design, Observations, judge

ALPHA = 0.05
MARGIN = 0.3
STUDIES = 1000
"""A simulated rate of 5% then has a standard error of 0.7%."""
FEW_SHUFFLES = mock.patch.object(permutation, "SHUFFLES", 399)
"""The level of a permutation test does not depend on how many shuffles it makes."""


def simulated_sets(
    rng: np.random.Generator, units: list[int], views: int, correlation: float, statistics: int, skewed: bool
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Sets of mean 0 and sd 1, with each scene's unit.

    Half of the variance lies between units. The statistics correlate at 0.5, and paired sets at `correlation`.
    """

    def noise(*shape: int) -> np.ndarray:
        return (rng.exponential(size=shape) - 1) if skewed else rng.normal(size=shape)

    def correlated(rows: int) -> np.ndarray:
        return (noise(rows, 1) + noise(rows, statistics)) / np.sqrt(2)

    def one_set(numbers: np.ndarray) -> np.ndarray:
        between = correlated(numbers.max() + 1)[numbers]
        return between if views == 1 else (between + correlated(numbers.size)) / np.sqrt(2)

    numbers = [np.repeat(np.arange(count), views) for count in units]
    shared = np.sqrt(correlation) * one_set(numbers[0]) if correlation else 0
    return [shared + np.sqrt(1 - correlation) * one_set(each) for each in numbers], numbers


@FEW_SHUFFLES
def check_levels(data: Path) -> None:
    """How often sets with equal means are found to differ, in eight statistics."""
    designs = {
        "30 and 30 scenes": ([30, 30], 1, 0, False, 1),
        "5 and 95, skewed": ([5, 95], 1, 0, True, 1),
        "10 and 40, the first with 3 times the sd": ([10, 40], 1, 0, False, 3),
        "20 and 20, the first with 3 times the sd": ([20, 20], 1, 0, False, 3),
        "4 sets of 20, skewed": ([20] * 4, 1, 0, True, 1),
        "20 pairs, skewed": ([20, 20], 1, 0.9, True, 1),
        "3 linked sets of 15": ([15] * 3, 1, 0.9, False, 1),
        "5 and 5 folders of 27": ([5, 5], 27, 0, False, 1),
        "8 folders of 10 pairs": ([8, 8], 10, 0.9, False, 1),
    }
    print("design: overall test, one statistic unadjusted, any statistic called different")
    for name, (units, views, correlation, skewed, first_sd) in designs.items():
        rng, outcomes = np.random.default_rng(0), []
        for _ in range(STUDIES):
            sets, numbers = simulated_sets(rng, units, views, correlation, 8, skewed)
            sets[0] *= first_sd
            statistics = [Observations(str(k), [each[:, k] for each in sets]) for k in range(8)]
            found = judge(statistics, Design("abcd"[: len(sets)], numbers, correlation > 0), rng)
            table = found.table
            outcomes.append(
                [found.overall.p_value < ALPHA, (table.p_value < ALPHA).mean(), (table.verdict == "different").any()]
            )
        print(f"{name}: " + ", ".join(f"{rate:.1%}" for rate in np.mean(outcomes, axis=0)))


def check_effects(data: Path) -> None:
    """With a true effect at the margin, how often its interval covers it and how often equivalence is found."""
    designs = {
        "20 and 20 scenes": (20, 1, 0),
        "200 and 200 scenes": (200, 1, 0),
        "20 close pairs (r = 0.995)": (20, 1, 0.995),
        "60 pairs (r = 0.8)": (60, 1, 0.8),
        "100 and 100 folders of 5": (100, 5, 0),
        "10 folders of 10 close pairs": (10, 10, 0.995),
    }
    print("design: covered and called equivalent; normal, then skewed")
    for name, (units, views, correlation) in designs.items():
        rates = []
        for skewed in (False, True):
            rng, outcomes = np.random.default_rng(0), []
            for _ in range(2 * STUDIES):
                (a, b), (numbers, _) = simulated_sets(rng, [units] * 2, views, correlation, 1, skewed)
                samples = [mean_tests.Sample.of(values[:, 0], numbers) for values in (a, b + MARGIN)]
                difference = mean_tests.difference_of_means(*samples, correlation > 0)
                spread = effect_sizes.pooled_spread(*samples, correlation > 0)
                low, high = effect_sizes.effect_interval(difference, spread, ALPHA)
                p_equivalent = effect_sizes.equivalence_p_value(difference, spread, MARGIN)
                outcomes.append([low <= MARGIN <= high, p_equivalent < ALPHA])
            rates += [f"{rate:.1%}" for rate in np.mean(outcomes, axis=0)]
        print(f"{name}: {', '.join(rates)}")


def regrouped(results: scenefit.Results, groups: np.ndarray, **options: object) -> scenefit.Comparison:
    """Compare a run's scenes under other groups, with its own description of the statistics."""
    source = inputs.RunInput(results)
    source.scenes = results.scenes.assign(group=groups)
    with mock.patch("scenefit.sets.selection.open_input", return_value=source):
        return scenefit.compare(results, **options)


def print_rates(name: str, comparisons: list[scenefit.Comparison]) -> None:
    overall = np.mean([found.p_overall < ALPHA for found in comparisons])
    named = np.mean([bool(found.different) for found in comparisons])
    print(f"{name}: {overall:.1%} differ overall, and {named:.1%} in a statistic")


def blurred(scenes: list[scenefit.Scene], sigma: float) -> list[scenefit.Scene]:
    def blur(image: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(image.astype(float), sigma, axes=(0, 1)).round().astype(np.uint8)

    return [scenefit.Scene(blur(scene.image), name=scene.name, group=scene.group) for scene in scenes]


@FEW_SHUFFLES
def check_textures(data: Path) -> None:
    """Every split of ten materials into five and five, as they are and with one side changed."""
    scenes = list(scenefit.read("images", [data / "textures"]))
    versions = {
        "plain": [scene.image for scene in scenes],
        "blurred at σ = 3": [scene.image for scene in blurred(scenes, 3)],
        "at a tenth of its contrast": [(0.5 + (scene.image / 255 - 0.5) / 10) for scene in scenes],
    }
    everything = [
        scenefit.Scene(image, name=f"{version}/{scene.name}", group=scene.group, columns={"version": version})
        for version, images in versions.items()
        for scene, image in zip(scenes, images, strict=True)
    ]
    results = scenefit.run("contrast", everything, jobs=1)
    material, version = results.scenes["group"], results.scenes["version"]
    first, *others = material.unique()
    splits = [material.isin([first, *four]) for four in itertools.combinations(others, 4)]

    def compared(in_a: pd.Series, version_of_b: str, **options: object) -> scenefit.Comparison:
        members = [in_a & (version == "plain"), ~in_a & (version == version_of_b)]
        return regrouped(results, np.select(members, ["a/" + material, "b/" + material], ""), **options)

    print_rates("each view a unit", [compared(in_a, "plain", cluster="none") for in_a in splits])
    print_rates("each material a unit", [compared(in_a, "plain") for in_a in splits])
    for changed in list(versions)[1:]:
        print_rates(f"one side {changed}", [compared(in_a, changed) for in_a in splits])
        paired = scenefit.compare(results, by="version", groups=["plain", changed])
        effect = paired.table["effect"].abs().max()
        print(f"  all ten materials against themselves: {effect:.1f} sd, p = {paired.p_overall:.3f}")


@FEW_SHUFFLES
def check_photos(data: Path) -> None:
    """Random splits of the photographs, and the photographs against themselves blurred."""
    photos = list(scenefit.read("images", [data / "photos"]))
    sharp, soft = (scenefit.run("contrast", scenes, jobs=1) for scenes in (photos, blurred(photos, 1)))
    found = scenefit.compare(sharp, soft, paired=True)
    print(f"blur of σ = 1, paired: {len(found.different)} of {len(found.table)} statistics differ")
    rng = np.random.default_rng(0)
    for sizes in ([50, 50], [5, 95], [33, 33, 34]):
        groups = np.repeat(list("abc")[: len(sizes)], sizes)
        print_rates(f"400 splits into {sizes}", [regrouped(sharp, rng.permutation(groups)) for _ in range(400)])


def table_of(sets: np.ndarray) -> pd.DataFrame:
    """From an array of sets × scenes × statistics."""
    table = pd.DataFrame(np.concatenate(sets)).add_prefix("x")
    return table.assign(group=np.repeat(list("abc")[: len(sets)], sets.shape[1]))


def seconds(call: Callable[[], object]) -> float:
    began = time.process_time()
    call()
    return time.process_time() - began


def check_match(data: Path) -> None:
    """Forty from each of three sets of 200, with eight independent statistics."""
    shifts = {
        "0, 0.25 and 0.5 sd": lambda rng: np.array([0, 0.25, 0.5])[:, None],
        "two sets 0.5 sd from the first, either way": lambda rng: np.r_[
            np.zeros((1, 8)), rng.choice([-0.5, 0.5], (2, 8))
        ],
    }
    for name, shift in shifts.items():
        outcomes = []
        for seed in range(50):
            rng = np.random.default_rng(seed)
            table = table_of(rng.normal(size=(3, 200, 8)) + shift(rng)[:, None])
            began = time.process_time()
            balance = scenefit.match(table, n=40).balance
            outcomes.append([balance.effect_after.max(), balance.sd_ratio_after.max(), time.process_time() - began])
        effect, ratio, slowest = np.max(outcomes, axis=0)
        print(f"{name}, the worst of 50: means {effect:.3f} sd apart, sd ratio {ratio:.2f}, {slowest:.2f} s")


def check_speed(data: Path) -> None:
    """Against SciPy's permutation test of the largest F, with as many shuffles."""
    rng = np.random.default_rng(0)
    for count in (200, 5000, 25_000):
        factors = rng.normal(size=(3, count, 6)) + np.array([0, 0.1, 0.2])[:, None, None]
        sets = factors @ rng.normal(size=(6, 18)) + rng.normal(size=(3, count, 18)) / 2
        table = table_of(sets)
        comparing = seconds(lambda table=table: scenefit.compare(table))
        matching = seconds(lambda table=table, n=count // 5: scenefit.match(table, n=n))
        print(f"3 sets of {count}, 18 statistics: compare {comparing:.2f} s, match a fifth {matching:.2f} s")
        if count == 200:
            print(f"  SciPy's overall test alone: {seconds(lambda sets=sets: scipy_overall_test(sets)):.2f} s")


def scipy_overall_test(sets: np.ndarray) -> float:
    values = np.concatenate(sets)

    def largest_f(*rows: np.ndarray, axis: int) -> np.ndarray:
        return stats.f_oneway(*(values[each] for each in rows), axis=-2).statistic.max(axis=-1)

    rows = np.arange(len(values)).reshape(len(sets), -1)
    return stats.permutation_test(rows, largest_f, n_resamples=permutation.SHUFFLES, batch=200).pvalue


PARTS = {
    "levels": check_levels,
    "effects": check_effects,
    "textures": check_textures,
    "photos": check_photos,
    "match": check_match,
    "speed": check_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    threadpool_limits(1)
    for name in given.parts or PARTS:
        PARTS[name](given.data.absolute())
