"""What a notebook shows, and the frames that stand for the dashboard's pages."""

import zipfile
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError
from tests.simulations import groups, quick

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def tested():
    """A study that is measured on a test table, where the exported file gives the same answers."""
    table, test = (groups(classes=2, draw=it).dropna() for it in (0, 1))
    for rows in (table, test):
        rows["group"] = np.where(rows["group"] == rows["group"].iloc[0], MARKUP, "b")
    return quick(table, target="y", per="group", test=test), test


def parsed(html):
    tags, text, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = text.append
    parser.feed(html)
    return tags, "".join(text)


def test_a_study_and_a_choice_show_their_verdict_warnings_and_numbers_as_text(tested):
    study = tested[0]
    choice = study.pick(rules="recall>=0.5 of c1 by group", confidence=None)
    tags, text = parsed(study._repr_html_())
    assert "img" not in tags and MARKUP in text
    for said in (*study.verdict.splitlines(), *study.warnings, f"{study.pick().measured['b']:.4g}"):
        assert said in text
    tags, text = parsed(choice._repr_html_())
    assert "img" not in tags
    for said in (choice.id, "holds as measured", "precision", f"{choice.low['b']:.4g}"):
        assert said in text


def test_the_plot_keeps_estimates_and_measurements_apart(tested):
    study = tested[0]
    traces, front = {it.name: it for it in study.plot().data}, study.front.set_index("model")
    for kind in ("estimated", "measured"):
        trace = traces[kind.title()]
        assert list(trace.y) == list(front.loc[list(trace.hovertext), f"{kind}.{study.names[1]}"])
    assert MARKUP not in study.plot().to_json(engine="json").replace("\\u003c", "<")
    many = quick(groups(classes=2), target="y", per="group", per_class=True, max_models=12)
    axes = many.plot().data[0].dimensions
    assert [list(it.values) for it in axes] == many.front.filter(like="measured").T.values.tolist()


def test_a_comparison_has_the_files_error_rates_and_their_difference(tested):
    study, test = tested
    models = {"now": study.pick(), "bold": study.at_cutoff(0.999)}
    found = study.compare(models).query("measure == 'error_rate' and rows == 'group = b'")
    own = test[test["group"] == "b"]
    errors = np.array([(it.pipeline.predict(own) != own["y"]).mean() for it in models.values()])
    assert found["model"].tolist() == list(models)
    assert found["measured"].tolist() == pytest.approx(errors)
    assert found["difference"].iloc[1] == pytest.approx(errors[1] - errors[0])
    assert found["finding"].tolist() == ["reference", "worse"]
    assert set(study.compare(["Balanced", models["bold"].id])["model"]) == {
        "Balanced",
        models["bold"].id,
    }
    with pytest.raises(InputError, match="reference first"):
        study.compare("Balanced")


def test_an_audit_names_what_it_is_about_and_counts_the_cases_of_each_value(tested):
    study, test = tested
    choice, own = study.pick(), test[test["group"] == "b"]
    for sought in choice.pipeline.classes_:
        found = study.audit(choice, "group", of_class=sought)
        (row,) = found.query("measure == 'Recall' and group == 'b'").to_dict("records")
        hits = choice.pipeline.predict(own[own["y"] == sought]) == sought
        assert [row[it] for it in ("rows", "cases", "measured")] == pytest.approx(
            [len(own), len(hits), hits.mean()]
        )
        assert [row[it] for it in ("id", "target", "class", "column")] == [
            choice.id,
            "y",
            sought,
            "group",
        ]
    with pytest.raises(InputError, match="ward"):
        study.audit(choice, "ward")


def test_advice_recommends_a_richer_class_for_a_curved_truth():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 300)
    table = pd.DataFrame({"x": x, "g": np.arange(300) % 2, "y": x**2 + rng.normal(0, 0.1, 300)})
    advice = quick(table[:200], target="y", per="g", test=table[200:]).advise(progress=False)
    (best,) = advice[advice["recommended"]].itertuples()
    assert "model=" in best.remedy and best.low <= best.change <= best.high < -0.5
    assert "richer" in advice.attrs["verdict"]
    assert set(pd.DataFrame(advice.attrs["curves"])["varied"]) == {"labels", "pool"}


def test_export_writes_the_bundle_and_the_page_of_a_choice_with_its_rules(tested, tmp_path):
    choice = tested[0].pick(rules="recall>=0.5 of c1", confidence=None)
    choice.export(tmp_path / "model.zip")
    choice.export(tmp_path / "page.html")
    card = zipfile.ZipFile(tmp_path / "model.zip").read("MODEL_CARD.md").decode()
    for text in (card, (tmp_path / "page.html").read_text("utf-8")):
        assert choice.id in text and "recall>=0.5" in text
