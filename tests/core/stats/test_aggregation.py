import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scenefit.stats import aggregation, clusters

rng = np.random.default_rng


def views(generator, things, each):
    """Many views of a few things, which differ from each other three times as much as their views do."""
    cluster = np.repeat(np.arange(things), generator.integers(each // 2, 2 * each, things))
    return generator.normal(size=things)[cluster] + generator.normal(size=cluster.size) / 3, cluster


@pytest.mark.parametrize("n", [6, 7, 20, 101])
def test_the_median_of_independent_scenes_has_the_sign_tests_interval(n):
    values = rng(n).normal(size=n)
    found, expected = aggregation.median(values), stats.quantile_test(values).confidence_interval()
    assert found == (np.median(values), expected.low, expected.high, n, n)


@pytest.mark.parametrize(("count", "n"), [(0, 10), (3, 10), (10, 10), (280, 392)])
def test_a_share_of_independent_scenes_has_wilsons_interval(count, n):
    found = aggregation.share(np.arange(n) < count)
    assert found[1:3] == pytest.approx(tuple(stats.binomtest(count, n).proportion_ci(method="wilson")))


def test_a_mean_gives_each_cluster_the_same_weight():
    values, cluster = views(rng(0), 7, 10)
    means = [values[cluster == each].mean() for each in range(7)]
    assert aggregation.mean(values, cluster)[1:3] == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())


@pytest.mark.parametrize("things", [5, 10, 30])
def test_intervals_cover_when_scenes_are_views_of_a_few_things(things):
    generator, covered = rng(things), []
    for _ in range(400):
        values, cluster = views(generator, things, 20)
        median, naive = aggregation.median(values, cluster), aggregation.median(values)
        share = aggregation.share(values > 0, cluster)
        covered.append([median.low <= 0 <= median.high, share.low <= 0.5 <= share.high, naive.low <= 0 <= naive.high])
    of_median, of_share, of_naive = np.mean(covered, axis=0)
    assert of_median > 0.92 and of_share > 0.92 and of_naive < 0.6


@pytest.mark.parametrize("figure", [aggregation.median, aggregation.share, aggregation.mean])
def test_four_clusters_give_no_interval_however_many_scenes(figure):
    found = figure(np.arange(400) % 2, np.arange(400) // 100)
    assert found.value == 0.5 and np.isnan(found.low) and (found.n, found.units) == (400, 4)


@given(st.lists(st.tuples(st.floats(-1e6, 1e6) | st.just(np.nan), st.integers(0, 9)), min_size=1, max_size=60))
def test_an_interval_holds_its_estimate(scenes):
    values, cluster = np.transpose(scenes)
    for found in aggregation.median(values, cluster), aggregation.share(values > 0, cluster):
        assert not (found.low > found.value or found.high < found.value)


def test_folders_are_the_units_from_five_on_and_films_before_that():
    films = ["a.mp4", "a.mp4", None, "", "b.mp4"]
    assert clusters.assign(list("aabbc"), films).numbers.tolist() == [0, 0, 1, 2, 3]
    five = {"group": ["", "", *"abcd"]}
    assert clusters.by_setting(None, five).numbers.tolist() == [0, 0, 1, 2, 3, 4]
    assert clusters.by_setting("none", five).count == 6


def test_sums_by_cluster_lose_nothing_and_split_no_cluster():
    sums = clusters.ClusterSums()
    for cluster in [*range(200), *range(200)]:
        sums.add(cluster, np.eye(200)[cluster])
    assert np.shape(sums.parts) == (64, 200) and np.array_equal(np.max(sums.parts, axis=0), np.full(200, 2))
