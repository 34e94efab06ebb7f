import pytest

from tests.simulations import clinic, groups, quick


@pytest.fixture(scope="package")
def tested():
    """On a test table, measured values are those of the exported model."""
    table, test = clinic(400, 1500), clinic(900, 900, draw=1)
    options = {"per": "site", "per_class": True, "ignore": "sex", "max_models": 60}
    return quick(table, target="sick", test=test, **options), table, test


@pytest.fixture(scope="package")
def amounts():
    table, test = groups(3, 150, 400), groups(3, 200, 200, draw=1)
    return quick(table, target="y", per="group", test=test, max_models=60), table, test
