import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    phases=[Phase.explicit, Phase.generate],  # shrinking a whole simulation takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real public files, which are not part of the project."""
    folder = os.environ.get("VECSIM_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set VECSIM_DATA to the folder of real traces, sites, meters and video")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test reads or writes the user's cache of traces and clips."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VECSIM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def own_folder(tmp_path_factory, monkeypatch):
    """A run without `out` writes to ./results, where it would take up the runs of an earlier test session."""
    monkeypatch.chdir(tmp_path_factory.mktemp("folder"))
