"""Studies that start from a column of another model's predictions."""

import io

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, root_mean_squared_error

from mol_core import InputError, Study
from mol_core.cli import main
from mol_core.demos.tickets import intents
from mol_core.study.choice import to_bytes
from tests.choices import bundle, by_onnx
from tests.simulations import quick, reviews, stores


def world(labels=200, rows=700, draw=0):
    """`truth` is the best raw prediction, and rests on more than the columns show."""
    rng = np.random.default_rng(draw)
    x, z, hidden = rng.normal(size=(3, rows))
    table = pd.DataFrame({"x": x, "z": z, "site": rng.choice(["north", "south"], rows)})
    truth, labeled = np.sin(2 * x) + 0.5 * z + hidden, np.arange(rows) < labels
    noisy = truth + rng.logistic(size=rows)
    targets = {
        "y": truth + rng.normal(0, 0.7, rows),
        "sick": np.where(noisy > 0, "yes", "no"),
        "count": rng.poisson(np.exp(truth / 2)),
        "tier": np.array(["a", "b", "c"])[np.digitize(noisy, [-1, 1])],
    }
    return table, truth, {name: pd.Series(own).where(labeled) for name, own in targets.items()}


def tables(target, theirs, **size):
    for table, truth, targets in (world(**size), world(4000, 4000, draw=9)):
        yield table.assign(theirs=theirs(truth, table), **{target: targets[target]})


def built(table, target, **keywords):
    keywords = {"per": "site", "teacher": "auto", "max_models": 10} | keywords
    return quick(table, target=target, build_on="theirs", **keywords)


FORMS = {
    "number": ("y", lambda raw, _: 1e4 + raw, {}),
    "sides": ("y", lambda raw, _: raw, {"per_side": True, "model": "additive"}),
    "rate": ("count", lambda raw, _: np.exp(raw / 2), {"loss": "poisson", "model": "trees"}),
    "probability": ("sick", lambda raw, _: expit(raw), {"per_class": True, "model": "smooth"}),
    "of the first class": ("sick", lambda raw, _: expit(-raw), {}),
    "log odds": ("sick", lambda raw, _: raw, {"increasing": "theirs", "model": "additive"}),
    "class": ("sick", lambda raw, _: np.where(raw > 0, "yes", "no"), {}),
    "one of three": ("tier", lambda raw, _: np.array(list("abc"))[np.digitize(raw, [-1, 1])], {}),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_untouched_model_is_on_the_front_and_every_export_takes_the_column(form, tmp_path):
    target, theirs, keywords = FORMS[form]
    table, fresh = tables(target, theirs)
    built(table, target, **keywords).save(tmp_path / "study")
    study, given = Study.load(tmp_path / "study"), fresh["theirs"].to_numpy()
    assert study.front["model"].iloc[-1] == study.presets["Untouched"]
    pipeline = study.choice(study.presets["Untouched"]).pipeline
    if given.dtype == object:
        assert (pipeline.predict(fresh) == given).all()
    elif target == "sick":
        chance = pipeline.predict_proba(fresh)[:, int(form != "of the first class")]
        assert (logit(chance) if form == "log odds" else chance) == pytest.approx(given, abs=1e-7)
    else:
        assert pipeline.predict(fresh) == pytest.approx(given, abs=1e-7)
    choice = study.pick({study.names[0]: 3, study.names[-1]: 1}, exact=True)
    loaded = joblib.load(io.BytesIO(to_bytes(choice, "joblib")))
    scores = getattr(loaded, "predict_proba", loaded.predict)(fresh)
    assert by_onnx(choice, fresh)[-1] == pytest.approx(scores, abs=1e-7)
    assert (
        "corrects the model whose predictions are in `theirs`"
        in bundle(choice).read("MODEL_CARD.md").decode()
    )
    with pytest.raises(ValueError, match="theirs"):
        loaded.predict(fresh.drop(columns="theirs"))


@pytest.mark.parametrize("draw", range(3))
def test_a_right_model_is_left_alone_and_a_stale_one_is_corrected(draw):
    def errors(theirs):
        table, fresh = tables("y", theirs, draw=draw)
        ours = built(table, "y", model="auto").pick().pipeline.predict(fresh)
        return [root_mean_squared_error(fresh["y"], own) for own in (ours, fresh["theirs"])]

    ours, theirs = errors(lambda raw, _: raw)
    assert ours < 1.01 * theirs
    ours, theirs = errors(lambda raw, table: 0.8 * raw - 0.6 * table["z"] + 0.4)
    assert ours < 0.75 * theirs


def test_groups_that_pull_apart_leave_a_model_that_is_right_for_the_pool_alone():
    def drawn(rows, draw):
        table, truth, targets = world(rows, rows, draw)
        apart = 3 * np.sin(3 * table["x"]) * np.where(table["site"] == "north", 1, -1)
        return table.assign(theirs=truth, y=targets["y"] + apart)

    fresh, ratios = drawn(20_000, 9), []
    for table in (drawn(2000, draw) for draw in range(2)):
        study = built(table.assign(y=table["y"][:200]), "y", model="smooth")
        ours = study.choice(study.presets["Pooled"]).pipeline.predict(fresh)
        errors = [root_mean_squared_error(fresh["y"], own) for own in (ours, fresh["theirs"])]
        ratios.append(errors[0] / errors[1])
        assert study.pick({"north": 1}).measured["north"] < 0.6 * errors[1] ** 2
    assert max(ratios) < 1.01


def test_points_on_any_scale_are_a_score():
    table, fresh = tables("sick", lambda raw, _: 600 - 40 * raw)
    chance = built(table, "sick").pick().pipeline.predict_proba(fresh)
    assert log_loss(fresh["sick"], chance) < 1.03 * log_loss(
        fresh["sick"], expit((600 - fresh["theirs"]) / 40)
    )


def test_a_rule_is_vouched_for_on_their_model_and_an_update_keeps_the_untouched_one():
    table, fresh = tables("sick", lambda raw, _: expit(raw), labels=600, rows=1200)
    study = built(table, "sick", per_class=True)
    choice = study.pick(rules=["recall>=0.85 by site"], best="accuracy")
    found = pd.Series(choice.pipeline.predict(fresh) == "yes")[fresh["sick"] == "yes"]
    assert found.groupby(fresh["site"]).mean().min() >= 0.85 and found.mean() < 0.97
    study.keep("today", "Untouched")
    newer = study.update(fresh[:100], progress=False)
    assert newer.decisions["today"].id == newer.presets["Untouched"]


def test_it_works_beside_free_text_and_in_time():
    table = reviews(250, 500).drop(columns="mood")
    study = built(table.assign(theirs=6 + table["x"]), "stars", free_text="text")
    assert study.verdict.startswith("Balanced beats your model 'theirs'")
    sales = stores(4, 60)
    sales["theirs"] = sales.groupby("store")["sales"].transform("mean") * 0.8
    assert built(sales, "sales", per=(), per_side=True, time="date").verdict.startswith(
        "Balanced beats"
    )


def test_the_verdict_leads_with_a_baseline_that_wins_and_compare_takes_it(tmp_path, capsys):
    table, _ = tables("y", lambda raw, _: raw)
    table.assign(theirs=table["theirs"].where(table["y"].notna())).to_csv(
        tmp_path / "t.csv", index=False
    )
    flags = ["--target=y", "--per=site", "--baseline=theirs", "--model=linear", "--teacher=linear"]
    assert not main(["fit", str(tmp_path / "t.csv"), "--out", str(tmp_path / "study"), *flags])
    study, labeled = Study.load(tmp_path / "study"), table.dropna()
    first = study.verdict.splitlines()[0]
    assert first.startswith("Your model 'theirs' beats Balanced") and "build_on='theirs'" in first
    assert "use --build-on theirs." in capsys.readouterr().err
    rows = study.compare(["theirs", "Balanced"]).set_index(["measure", "rows", "model"])
    north = labeled[labeled["site"] == "north"]
    own = root_mean_squared_error(north["y"], north["theirs"])
    assert rows["measured"]["rmse", "north", "theirs"] == pytest.approx(own)
    assert rows["finding"]["rmse", "north", "Balanced"] == "worse"


def test_compare_and_audit_take_a_classifier_in_either_role():
    table, _ = tables("sick", lambda raw, _: expit(raw))
    wrong = ((table["theirs"] > 0.5) != (table["sick"] == "yes"))[table["sick"].notna()]
    for study in (built(table, "sick"), quick(table, target="sick", per="site", baseline="theirs")):
        rows = study.compare(["theirs", "Balanced"]).query(
            "measure == 'error_rate' and model == 'theirs'"
        )
        assert rows["measured"].tolist() == pytest.approx(
            wrong.groupby(table["site"]).mean().tolist()
        )
        # A column has an id of its own, and is no model of the front.
        (id,) = set(study.audit("theirs", by="site")["id"])
        assert id == study.presets.get("Untouched", "baseline-3")


@pytest.mark.parametrize(
    ("target", "theirs", "keywords", "said"),
    [
        ("y", lambda raw, _: np.where(raw > 1, np.nan, raw), {}, "is empty on"),
        ("y", lambda raw, _: np.where(raw > 0, "up", "down"), {}, "in the target's units"),
        ("count", lambda raw, _: raw, {"loss": "poisson"}, "does not suit"),
        ("tier", lambda raw, _: raw, {}, "takes the predicted class"),
        ("y", lambda raw, _: raw, {"teacher_only": "theirs"}, "another role"),
        ("y", lambda raw, _: raw, {"model": Ridge()}, "Only a built-in model"),
    ],
)
def test_a_column_that_no_model_can_start_from_is_refused(target, theirs, keywords, said):
    with pytest.raises(InputError, match=said):
        built(next(tables(target, theirs)), target, **keywords)


def test_the_untouched_router_among_many_classes_reads_no_word():
    table = intents().assign(theirs=lambda rows: rows["intent"].ffill().bfill())
    study = built(
        table, "intent", per=(), free_text="message", teacher="linear", method="supervised"
    )
    predicted = study.choice(study.presets["Untouched"]).pipeline.predict(table)
    assert predicted.tolist() == table["theirs"].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_a_score_that_tells_nothing_is_not_turned_around_by_luck(seed):
    table, _ = tables("sick", lambda raw, _: np.random.default_rng(seed).random(len(raw)))
    study = built(table, "sick", per=(), teacher="linear")
    chances = study.choice(study.presets["Untouched"]).pipeline.predict_proba(table)
    assert chances[:, 1] == pytest.approx(table["theirs"], abs=1e-6)
