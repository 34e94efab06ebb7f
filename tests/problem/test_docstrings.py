import doctest

import pytest

from mol_core.problem import losses, objectives


@pytest.mark.parametrize("module", [losses, objectives])
def test_the_examples_run(module, monkeypatch):
    monkeypatch.setattr(losses.Loss, "_custom", {})
    results = doctest.testmod(module, extraglobs={"__name__": "example"})
    assert results.attempted and not results.failed
