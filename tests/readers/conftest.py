import pytest

from reproduce.readers import Request, read_samples


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(path, Request(**options))

    return read
