import itertools

import pytest


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Writes text or bytes to a new file, exactly as given, and returns its path."""
    folder, numbers = tmp_path_factory.mktemp("files"), itertools.count()

    def write(content, suffix=""):
        path = folder / f"{next(numbers)}{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
