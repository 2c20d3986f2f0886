import pytest

from tests.video.films import WhiteFinder
from vecsim.video import detectors


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def finder(monkeypatch):
    monkeypatch.setattr(detectors, "running", WhiteFinder())
    return detectors.running
