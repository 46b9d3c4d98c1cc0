import contextlib

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
