import logging

import pytest


@pytest.fixture(autouse=True)
def _restore_logging():
    """The CLI sets up the package's logger for the whole process."""
    log = logging.getLogger("cic_local")
    handlers, level = log.handlers[:], log.level
    yield
    log.handlers = handlers
    log.setLevel(level)
