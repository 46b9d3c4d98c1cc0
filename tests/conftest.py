import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings

# Some tests import ONNX Runtime themselves, before the device can turn its telemetry off.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """The whole suite runs on all cores if pytest-xdist is there. Named files run on one."""
    is_whole = config.args_source == pytest.Config.ArgsSource.TESTPATHS
    is_unset = getattr(config.option, "numprocesses", 0) is None and not config.option.usepdb
    if is_whole and is_unset and not hasattr(config, "workerinput"):
        config.option.numprocesses = "logical"
    return (yield)


@pytest.fixture
def noting():
    """A context manager that adds a note to whatever is raised within it."""

    @contextlib.contextmanager
    def noting(note):
        try:
            yield
        except Exception as error:
            error.add_note(note)
            raise

    return noting
