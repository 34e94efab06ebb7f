"""Every public name says how to use it, and its example runs."""

import doctest
import inspect

import pandas as pd
import pytest

import mol_core
from mol_core.demos.catalog import DEMOS

PUBLIC = {name: getattr(mol_core, name) for name in mol_core.__all__}
METHODS = {
    f"{owner}.{name}": getattr(kind, name)
    for owner, kind in PUBLIC.items()
    for name in vars(kind)
    if not name.startswith("_") and inspect.isroutine(getattr(kind, name))
    if not inspect.ismethoddescriptor(getattr(kind, name))
    # scikit-learn adds `set_score_request` to every estimator.
    if not getattr(kind, name).__module__.startswith("sklearn")
}


@pytest.fixture(scope="module")
def names():
    """As the example of `Study` makes them."""
    table = DEMOS["screening"].table()
    study = mol_core.learn(table, target="diagnosis", per="clinic", model="linear", progress=False)
    return PUBLIC | {"__name__": "example", "pd": pd, "table": table, "study": study}


@pytest.mark.parametrize("name", PUBLIC | METHODS)
def test_its_docstring_has_each_parameter_and_an_example_that_runs(
    name, names, tmp_path, monkeypatch
):
    thing = (PUBLIC | METHODS)[name]
    text = inspect.getdoc(thing)
    if name not in ("Study", "Choice", "InputError"):
        described = text.partition("Parameters\n")[2].partition("Examples\n")[0]
        missing = [key for key in inspect.signature(thing).parameters if key not in described]
        assert missing in ([], ["self"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mol_core.Loss, "_custom", {})
    names["table"].to_csv("screening.csv", index=False)
    example = doctest.DocTestParser().get_doctest(text, dict(names), name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_each_property_says_what_it_is():
    members = (member for kind in PUBLIC.values() for member in vars(kind).items())
    assert [k for k, own in members if isinstance(own, property) and not own.__doc__] == []
