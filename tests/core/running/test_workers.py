import contextlib
import json
import os
import random
import signal
import sqlite3
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import scenefit
from scenefit import SpecError
from scenefit.running.processes import Processes
from scenefit.storage.store import Store

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these tests send signals")

MANY = {f"many/{index:03}": index for index in range(120)}


def stored(out):
    with contextlib.suppress(sqlite3.DatabaseError):
        return Store(out).count(ok=True)
    return 0


@pytest.fixture
def expected(study, tables, tmp_path):
    """The tables of one job that nothing disturbed."""
    study.add(MANY)
    scenefit.run(study.spec, out=tmp_path / "expected", jobs=1)
    study.loaded()
    return tables(tmp_path / "expected")


@pytest.fixture
def scheduler(start, wait_until, tmp_path):
    """A real Dask scheduler with two workers, all on loopback."""
    pytest.importorskip("distributed")
    script = """if __name__ == "__main__":
        import sys, time, dask, distributed
        dask.config.set({"distributed.scheduler.allowed-failures": 0})
        cluster = distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
        print(cluster.scheduler_address, flush=True)
        time.sleep(600)
    """
    with (tmp_path / "dask.log").open("w") as log:
        process = start("-c", script, stderr=log)
    return SimpleNamespace(address=process.stdout.readline().strip(), group=process.pid)


def test_two_jobs_give_the_same_tables(study, expected, tables):
    scenefit.run(study.spec, out=study.out, jobs=2)
    assert tables(study.out) == expected


def test_a_films_frames_go_to_workers_in_long_runs(toy):
    frames = [scenefit.Entry(f"{film}#{frame:03}", files=(Path(film),)) for film in "ab" for frame in range(400)]
    pool = Processes(scenefit.Experiment(analyses=["mean"]), jobs=2)
    batches = list(pool.map(lambda experiment, entry: entry.name, frames, on_death=None))
    assert [name for batch in sorted(batches) for name in batch] == [entry.name for entry in frames]
    assert len(batches) < 10


def test_dask_gives_the_same_tables_and_survives_a_dead_worker(study, expected, tables, scheduler, command):
    assert command("run", study.spec, "--out", study.out, "--scheduler", scheduler.address).status == 0
    assert tables(study.out) == expected

    from distributed import Client

    study.add({"sub/killer": "kill"})
    with Client(scheduler.address, set_as_default=False) as client, pytest.warns(UserWarning, match="1 of 2"):
        results = scenefit.run(study.spec, study.folder / "sub", client=client)
    assert "worker process died" in results.failures["killer"]


def test_losing_the_scheduler_is_a_clear_error(study, scheduler, start, wait_until):
    study.add({"z": "hang"})
    process = start("-m", "scenefit", "run", study.spec, "--out", study.out, "--scheduler", scheduler.address)
    wait_until(lambda: stored(study.out))
    os.killpg(scheduler.group, signal.SIGKILL)
    _, errors = process.communicate()
    assert "Error: the Dask scheduler has gone" in errors and "Traceback" not in errors and process.returncode == 1


def test_real_fits_are_the_same_in_one_job_two_jobs_and_on_dask(tables, scheduler, tmp_path):
    for name, options in {"one": {"jobs": 1}, "two": {"jobs": 2}, "dask": {"client": scheduler.address}}.items():
        results = scenefit.run("fragmentation", source="samples", out=tmp_path / name, **options)
        assert results.fits.p_value.notna().any() and tables(tmp_path / name).keys() == tables(tmp_path / "one").keys()
        for table in tables(tmp_path / name):
            # Vectorised sums may differ between processes in their last bit.
            found, expected = (pd.read_csv(tmp_path / folder / table) for folder in (name, "one"))
            pd.testing.assert_frame_equal(found, expected, rtol=1e-10, atol=1e-15)


def test_a_scene_that_kills_its_worker_is_one_failed_row(study, command):
    study.add(MANY | {"many/060": "kill"})
    done = command("run", study.spec, "--out", study.out, "--jobs", 2)
    assert done.status == 1 and "122 measured, 1 failed" in done.out
    assert "worker process died" in scenefit.load(study.out).failures["many/060"]


def test_a_run_killed_at_random_moments_resumes_to_the_same_tables(study, expected, tables, start, wait_until):
    slow = {"source.seconds": 0.03}
    moments = random.Random(0)
    for _ in range(2):
        before = stored(study.out)
        process = start("-m", "scenefit", "run", study.spec, "-o", study.out, "-j", 1, "--set", "source.seconds=0.03")
        wait_until(lambda before=before: stored(study.out) > before)
        time.sleep(moments.uniform(0, 0.5))
        process.kill()
        process.communicate()  # This returns only once the workers, which share its pipes, have gone too.
    with pytest.raises(SpecError, match="has not finished"):
        scenefit.load(study.out)
    kept = stored(study.out)
    study.loaded()
    scenefit.run(study.spec, out=study.out, jobs=1, overrides=slow)
    assert len(study.loaded()) == 123 - kept
    assert tables(study.out) == expected


@pytest.mark.parametrize("stage", ["Combining", "Writing tables", "Drawing"])
def test_a_run_stopped_after_measuring_resumes_to_the_same_tables(study, expected, tables, stage):
    def stop(reached, done, total):
        if reached == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scenefit.run(study.spec, out=study.out, jobs=1, progress=stop)
    study.loaded()
    scenefit.run(study.spec, out=study.out, jobs=1)
    assert tables(study.out) == expected and (study.out / "report.html").exists() and not study.loaded()


@pytest.mark.parametrize(("send", "name"), [("killpg", "SIGINT"), ("killpg", "SIGTERM"), ("kill", "SIGTERM")])
def test_a_signal_does_not_wait_for_a_scene_and_says_how_to_resume(study, start, wait_until, send, name):
    study.add({"z": "hang"})
    process = start("-m", "scenefit", "run", study.spec, "--out", study.out, "--jobs", 1)
    wait_until(lambda: stored(study.out) and "z" in (study.folder / "loaded.log").read_text())
    getattr(os, send)(process.pid, signal.Signals[name])
    _, errors = process.communicate(timeout=30)  # The scene would take 60 s.
    assert process.returncode == 128 + signal.Signals[name] and "to resume" in errors and "Traceback" not in errors


@pytest.mark.parametrize("room", [40_000, 100_000])
def test_a_full_disk_gives_a_clear_error_and_a_folder_that_resumes(study, expected, tables, room):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(stage, done, total):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        with pytest.raises(scenefit.ScenefitError, match=r"cannot write to .* resume"):
            scenefit.run(study.spec, out=study.out, jobs=1, progress=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    scenefit.run(study.spec, out=study.out, jobs=1)
    assert tables(study.out) == expected


SCRIPT = """
import sys
import scenefit

GAIN = 10

@scenefit.register
class Mine(scenefit.Feature):
    type: str = "mine"

    def maps(self, scene):
        yield scenefit.Map(scene.luminance * GAIN)

results = scenefit.run(sys.argv[1], jobs=2, overrides={"analyses.0.feature": "mine"})
print(results.scenes["mean"].tolist())
"""


def test_a_script_without_a_main_guard_runs_its_own_component(study, start, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    printed, errors = start(tmp_path / "script.py", study.spec).communicate()
    assert (json.loads(printed), errors) == ([10, 20, 60], "")


def test_warm_workers_run_a_notebooks_latest_definition(study, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["notebook", str(study.spec)])
    for gain in (10, 100):
        exec(SCRIPT.replace("GAIN = 10", f"GAIN = {gain}"), {"__name__": "__main__"})
        assert json.loads(capsys.readouterr().out) == [gain, 2 * gain, 6 * gain]


@pytest.mark.parametrize("jobs", [0, -1, 1.5, 10**6])
def test_a_wrong_number_of_jobs(study, jobs):
    with pytest.raises(SpecError, match="jobs must be"):
        scenefit.run(study.spec, jobs=jobs)


SLOW_START = """
import pathlib, sys, time
if "--process-name" in sys.orig_argv:
    pathlib.Path(__file__).with_name("starting").touch()
    time.sleep(1)
"""


def test_ctrl_c_while_a_worker_starts_prints_no_traceback(study, start, wait_until, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SLOW_START)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    process = start("-m", "scenefit", "run", study.spec, "--out", study.out)
    wait_until((tmp_path / "starting").exists)
    os.killpg(process.pid, signal.SIGINT)
    printed, errors = process.communicate(timeout=60)
    assert process.returncode == 130 and "to resume" in errors and "Traceback" not in printed + errors
