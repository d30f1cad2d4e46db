import os
from pathlib import Path

import pytest
from hypothesis import settings

# The tests run side by side, and idle BLAS threads would spin on each other's cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which a bare clone lacks."""
    if not DATA.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return DATA
