import pytest

from tests.sql import databases


@pytest.fixture(scope="session", params=["sqlite", "duckdb", "postgres", "mariadb"])
def database(request):
    with getattr(databases, request.param)() as started:
        yield started
