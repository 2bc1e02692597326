import needs
import pytest
from lab import running_lab
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    chromium = needs.program("chromium", "chromium")
    with running_lab(tmp_path_factory.mktemp("lab"), chromium) as lab:
        yield lab
        assert lab.problems == []
