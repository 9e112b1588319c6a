import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Examples are the same on every run, and a kernel's first call may have to compile.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data, which the project does not ship."""
    folder = os.environ.get("WFSTMT_DATA")
    if not folder:
        pytest.skip("WFSTMT_DATA is not set")
    return Path(folder).resolve()
