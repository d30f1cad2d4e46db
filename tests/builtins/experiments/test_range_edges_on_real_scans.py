"""The bundled study against plain float64 NumPy and SciPy on the raw pixels."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage, optimize, special, stats

import scenefit
from scenefit.interfaces.detector import select
from scenefit_builtins.detectors import LoG

CURVES = {"at-luminance-edges": "luminance", "at-range-edges": "range", "at-disparity-edges": "disparity"}


def roberts(values):
    magnitude = np.hypot(values[:-1, :-1] - values[1:, 1:], values[:-1, 1:] - values[1:, :-1]) / math.sqrt(2)
    return np.pad(magnitude, (0, 1), constant_values=np.nan)


def log_edges(values, sigma, least_step):
    t = np.arange(-math.ceil(4 * sigma), math.ceil(4 * sigma) + 1)
    bell = np.exp(-0.5 * (t / sigma) ** 2)
    bend = (t**2 - np.average(t**2, weights=bell)) * bell

    def separable(down, across):
        rows = ndimage.correlate1d(values, down, 0, mode="constant", cval=np.nan)
        return ndimage.correlate1d(rows, across, 1, mode="constant", cval=np.nan)

    response = separable(bell, bend) + separable(bend, bell)
    step, edges = 0.75 * np.nanmean(np.abs(response)), np.zeros(values.shape, bool)
    for found, r, v in ((edges, response, values), (edges.T, response.T, values.T)):
        found[:-1] |= (r[:-1] * r[1:] < 0) & (np.abs(r[:-1] - r[1:]) > step) & (np.abs(v[:-1] - v[1:]) >= least_step)
    return edges


def plain(scene):
    maps = {
        "luminance": scene.luminance,
        "range": scene.range,
        "disparity": np.degrees(2 * np.arctan(0.0325 / scene.range)),
    }
    gradients = {f"{name} gradient": roberts(values) for name, values in maps.items()}
    valid, contrast = np.isfinite(gradients["range gradient"]), gradients["luminance gradient"]
    low, middle, high, top = np.quantile(contrast[valid], [0.1, 0.5, 0.6, 0.9], method="inverted_cdf") + 1e-6
    bands = {"strong": contrast > top, "weak": (contrast > middle) & (contrast <= high), "flat": contrast <= low}
    bands = {name: pixels & valid for name, pixels in bands.items()}
    return SimpleNamespace(scene=scene, maps=maps, gradients=gradients, valid=valid, bands=bands)


@pytest.fixture(scope="module", params=["middlebury", "eth3d"])
def study(request, data):
    folder = data / request.param
    scans = [plain(scene) for scene in scenefit.read("middlebury", [folder])]
    return scenefit.run("range-edges", [folder], jobs=1), scans


def theta_by_moments(x):
    ratio = np.log(np.mean(x**2) / np.mean(x) ** 2)
    return optimize.brentq(lambda t: special.gammaln(np.array([1, 3, 2]) / t) @ [1, 1, -2] - ratio, 0.02, 50)


def theta_by_likelihood(x):
    logs = np.log(x[x > 0])

    def cost(theta):
        return (np.log(theta * np.exp(theta * logs).mean()) + 1) / theta + special.gammaln(1 + 1 / theta)

    return optimize.minimize_scalar(cost, bounds=(0.05, 4), method="bounded").x


def selected(results, scan, name):
    if name != "non-edge":
        return scan.bands[name]
    [analysis] = [each for each in results.experiment.analyses if each.name == name]
    [drawn] = select(analysis.where, scan.scene, scan.valid)
    assert not (drawn.pixels & ~scan.bands["flat"]).any()
    assert drawn.pixels.sum() == min(scan.bands["flat"].sum(), scan.bands["strong"].sum())
    return drawn.pixels


@pytest.mark.parametrize("name", ["strong", "weak", "non-edge"])
def test_theta_is_that_of_the_raw_pixels(study, name):
    results, scans = study
    parts = [scan.gradients["range gradient"][selected(results, scan, name)] for scan in scans]
    fits, own = results.table("fits", name), results.table("scenes", name)
    fits = fits[fits.distribution == "one_sided_ggd"].set_index("estimator")
    assert fits.n["moments"] == sum(map(len, parts))
    for estimator, estimate in (("moments", theta_by_moments), ("ml", theta_by_likelihood)):
        assert fits.theta[estimator] == pytest.approx(estimate(np.concatenate(parts)), rel=0.005)
        assert own[f"{estimator}_theta"].tolist() == pytest.approx(list(map(estimate, parts)), rel=0.005)


def test_burr_xii_leads_the_ggd_by_its_likelihood_on_the_raw_pixels(study):
    results, scans = study
    x = np.concatenate([scan.gradients["range gradient"][scan.bands["strong"]] for scan in scans])
    x, (_, ggd, burr) = x[x > 0], results.table("fits", "strong").itertuples()
    lead = stats.burr12.logpdf(x, burr.c, burr.d, 0, burr.scale) - stats.halfgennorm.logpdf(x, ggd.theta, 0, ggd.sigma)
    assert ggd.gap_to == "burr12"
    assert 0.5 < ggd.gap_bits / (lead.mean() / math.log(2)) < 1.01  # The gap is less a charge for one more parameter.


def check_curves(curves, scans, masks):
    def pooled(quantity):
        return np.concatenate([scan.gradients[quantity][mask] for scan, mask in zip(scans, masks, strict=True)])

    x = pooled(curves.x_quantity.iloc[0])
    for quantity, curve in curves.groupby("y_quantity"):
        assert curve.lower.tolist()[1:] == curve.upper.tolist()[:-1]
        bins = np.searchsorted(curve.upper, x)
        counts = np.bincount(bins)
        assert curve.n.tolist() == counts.tolist()
        assert curve.x.tolist() == pytest.approx(np.bincount(bins, x) / counts, rel=0.005)
        assert curve.y.tolist() == pytest.approx(np.bincount(bins, pooled(quantity)) / counts, rel=0.005)
    # Values that differ only by rounding are one value.
    _, ties = np.unique(np.round(np.log(x[x > 0]), 6), return_counts=True)
    assert np.abs(counts - counts.mean()).max() <= 0.03 * counts.mean() + ties.max()
    assert not np.isclose(x[:, None], curve.upper.to_numpy()[:-1], rtol=1e-12, atol=0).any()


def test_the_curve_at_strong_edges_is_that_of_the_raw_pixels(study):
    results, scans = study
    curve = results.table("curves", "range-by-luminance")
    assert len(curve) == 20
    check_curves(curve, scans, [scan.bands["strong"] for scan in scans])
    summary = results.table("summary", "range-by-luminance").set_index("statistic").estimate
    line = np.polyfit(curve.x, curve.y, 1, w=np.sqrt(curve.n))
    assert [summary["slope"], summary["intercept"]] == pytest.approx(line, rel=1e-4)


def test_the_log_slopes_are_those_of_the_raw_pixels(study):
    results, scans = study
    expected = []
    for scan in scans:
        x, y = (scan.gradients[f"{of} gradient"][scan.bands["strong"]] for of in ("luminance", "range"))
        # Ties are put in a random order, or their bins would be parts of the picture.
        bins = np.array_split(np.lexsort([np.random.default_rng(0).random(x.size), x]), 20)
        expected.append(np.polyfit(*np.log([[each[at].mean() for at in bins] for each in (x, y)]), 1)[0])
    assert results.table("scenes", "range-by-luminance").log_slope.tolist() == pytest.approx(expected, abs=0.02)
    [analysis] = [each for each in results.experiment.analyses if each.name == "range-by-luminance"]
    [finding] = analysis.findings(results)
    assert ("grows about in proportion" if min(expected) > 0 else "no clear trend") in finding.sentence


@pytest.mark.parametrize("name", CURVES)
def test_the_curves_at_log_edges_are_those_of_the_raw_pixels(study, name):
    results, scans = study
    selections = results.table("selections", name)
    for band, curves in results.table("curves", name).groupby("band"):
        used = set(selections.scene[(selections.band == band) & (selections.status == "ok")])
        chosen = [scan for scan in scans if scan.scene.name in used]
        detector = LoG(of=CURVES[name], bands=[band])
        masks = [next(select(detector, scan.scene, scan.valid)).pixels for scan in chosen]
        check_curves(curves, chosen, masks)


@pytest.mark.parametrize("of", CURVES.values())
def test_log_edges_are_nearly_those_of_the_sampled_filter(study, of):
    scan = max(study[1], key=lambda scan: scan.valid.mean())
    for cycles_per_pixel, tolerance in ((0.1, 0.005), (0.2, 0.015), (0.3, 0.08)):
        [mask] = LoG(of=of, bands=[cycles_per_pixel / scan.scene.degrees_per_pixel]).masks(scan.scene, scan.valid)
        expected = log_edges(scan.maps[of], 1 / (math.sqrt(2) * math.pi * cycles_per_pixel), (of == "disparity") / 360)
        assert np.count_nonzero(mask.pixels != expected) <= tolerance * np.count_nonzero(expected)


def test_nyu_is_too_coarse_to_fit_but_has_its_curves(data, tmp_path):
    pairs = zip(*(sorted((data / "nyu" / kind).iterdir()) for kind in ("rgb", "depth")), strict=True)
    (tmp_path / "frames.csv").write_text("\n".join(["image,depth", *(f"{image},{depth}" for image, depth in pairs)]))
    results = scenefit.run("range-edges", [tmp_path / "frames.csv"], source="nyu", jobs=1)
    assert set(results.fits.status) == {"too_coarse"}
    assert (results.scenes.log_slope > 0).all()


def test_kitti_is_too_sparse_and_the_results_say_so(data, tmp_path):
    rows = [f"{image},{data / 'kitti/depth' / image.name}" for image in sorted((data / "kitti/rgb").iterdir())]
    (tmp_path / "frames.csv").write_text("\n".join(["image,depth", *rows]))
    source = {"type": "kitti", "calibration": {"fx": 721.5}}
    results = scenefit.run("range-edges", [tmp_path / "frames.csv"], source=source, jobs=1)
    assert set(results.fits.status) == {"too_sparse"}
    assert results.fits.theta.isna().all()
    assert results.curves[results.curves.analysis != "edge-density"].empty
    for analysis in results.experiment.analyses:
        if analysis.name in CURVES:
            assert set(results.table("selections", analysis).status) == {"too_sparse", "skipped"}
            assert "the depth is too sparse" in " ".join(map(str, analysis.findings(results)))
    assert "edge-maps-scene-1" in results.figures()
