import numpy as np
import pytest

import scenefit

SPEC = {
    "source": {"type": "manifest", "depth": {"holds": "range", "unit": "m"}, "align": "none"},
    "analyses": [{"type": "depth_scores"}],
}


def test_the_median_scores_are_of_the_predictions_alone(tmp_path):
    truth, errors = np.tile(np.repeat([2.0, 4.0], 8), (16, 1)), [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4]
    np.save(tmp_path / "truth.npy", truth)
    for number, error in enumerate(errors):
        np.save(tmp_path / f"image{number}.npy", truth / 8)
        np.save(tmp_path / f"guess{number}.npy", truth * (1 + error))
    rows = [f"image{number}.npy,guess{number}.npy,truth.npy" for number in range(len(errors))]
    (tmp_path / "depth.csv").write_text("\n".join(["image,depth,reference", *rows]))

    results = scenefit.run(SPEC, [tmp_path / "depth.csv"], jobs=1)
    medians = results.summary.set_index("scenes_column")
    assert medians.estimate.to_dict() == pytest.approx({"abs_rel": 0.1, "boundary_f1": 1, "delta1": 1, "coverage": 1})
    assert set(medians.n) == {7}
    [analysis] = results.experiment.analyses
    assert str(next(analysis.findings(results))).startswith("The median AbsRel of the predicted depth is 0.100 (7 sc")


def test_scenes_without_a_reference_give_no_finding():
    results = scenefit.run({"analyses": SPEC["analyses"]}, [scenefit.Scene(np.eye(8), columns={"coverage": 1})], jobs=1)
    [analysis] = results.experiment.analyses
    assert not list(analysis.findings(results))
    assert not analysis.methods_used(results)
