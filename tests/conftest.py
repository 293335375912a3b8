import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run on every core

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
