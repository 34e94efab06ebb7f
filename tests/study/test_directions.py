"""Additive models, and columns with which a prediction only rises or falls."""

import io

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from benchmarks.internals import store_of
from mol_core import InputError, Study
from mol_core.cli import main
from mol_core.study.choice import to_bytes
from mol_core.study.study import record_of
from tests.choices import bundle, by_onnx
from tests.simulations import GRADES, lending, loans, quick, reviews, stores

# The last of each runs against the truth, so that it has to be enforced.
HELD = {
    "increasing": ["income", "grade=poor,fair,good,top", "age"],
    "decreasing": ["debt", "owner"],
}
KINDS = {
    "classes": ("repaid", {"per": "branch", "per_class": True}),
    "first class": ("repaid", {"per_class": True, "positive": "no"}),
    "three classes": ("tier", {"per_class": True, "positive": "accept"}),
    "number": ("limit", {"per": "branch"}),
    "counts": ("visits", {"per": "branch", "loss": "poisson"}),
    "sides": ("limit", {"per_side": True}),
    "labels alone": ("limit", {"per": "branch", "method": "supervised"}),
}


def pushed(rows):
    """The rows, and then copies in which one cell has moved the way that raises the score."""
    rng, grade = np.random.default_rng(0), rows["grade"].map(GRADES.index)
    step = 10 ** rng.uniform(-3, 5, len(rows))
    higher = np.array(GRADES)[np.minimum(grade + rng.integers(1, 3, len(rows)), 3)]
    moves = {
        "income": rows["income"] + step,
        "age": rows["age"] + step,
        "debt": rows["debt"] - step,
    }
    moves |= {"grade": higher, "owner": False}
    return [rows, *(rows.assign(**{name: cells}) for name, cells in moves.items())]


def assert_held(scores, slack=0.0):
    before, *after = scores
    assert min((each - before).min() for each in after) >= -slack
    assert max((each - before).max() for each in after) > 0


@pytest.mark.parametrize(
    ("kind", "model"),
    [(kind, "additive") for kind in KINDS]
    + [("classes", "linear"), ("number", "polynomial"), ("sides", "smooth"), ("classes", "trees")],
)
def test_directions_hold_in_every_model_fold_and_export_and_far_beyond_the_range(
    kind, model, tmp_path
):
    (target, keywords), tables = KINDS[kind], pushed(loans(0, 200, draw=1))
    lending(target, **keywords, **HELD, model=model).save(tmp_path / "study")
    study = Study.load(tmp_path / "study")
    choice = study.pick(dict(zip(study.names, (5, 2, 1, 1), strict=False)), exact=True)
    store, record = store_of(study), record_of(study)
    classes, models = record.summary.classes, range(len(record.models.ids))
    at = classes.index(keywords.get("positive", "yes")) if classes else 0
    slack = 1e-12 * (len(classes) > 2)
    for split in record.summary.fits:
        raws = (store.joint(split).predict(store.parameters(models, split), t) for t in tables)
        assert_held([record.link.scores(raw)[:, at] for raw in raws], slack)
    pipeline = joblib.load(io.BytesIO(to_bytes(choice, "joblib")))
    scores = pipeline.predict_proba if classes else pipeline.predict
    assert_held([scores(table).reshape(200, -1)[:, at] for table in tables], 1e-15 + slack)
    together = by_onnx(choice, pd.concat(tables))[-1].reshape(len(tables), 200, -1)
    assert_held(together[..., at], 1e-12)


def test_an_additive_model_is_a_sum_of_curves_that_follow_the_truth():
    table, rows = loans(3000, 3000), loans(0, 100, draw=1)
    study = lending("limit", table, per="branch", model="additive", method="supervised")
    predict = study.pick().pipeline.predict
    curve = np.array([predict(rows.assign(age=age)) for age in (22, 33, 45, 57, 68)])
    assert np.ptp(curve - curve[2], axis=1).max() < 1e-9
    truth = -(((np.array([22, 33, 45, 57, 68]) - 45) / 15) ** 2)
    assert (curve[:, 0] - curve[:, 0].mean()) == pytest.approx(truth - truth.mean(), abs=0.35)


def test_auto_takes_an_additive_model_where_columns_do_not_interact():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-2, 2, (1500, 3)), columns=list("abc"))
    table["y"] = table["a"].abs() + np.sin(2 * table["b"]) + rng.normal(0, 0.5, 1500)
    assert (
        quick(table, target="y", loss="square", model="auto", method="supervised").model
        == "additive"
    )


def test_the_bound_is_true_of_exact_solves_within_the_directions():
    study = lending("repaid", per_class=True, model="additive", **HELD)
    span = record_of(study).scales.span
    for share in (0.13, 0.41, 0.77):
        weights = {"no": share, "yes": 1 - share}
        cached, exact = (
            study.pick(weights, scale="range", exact=e).estimated for e in (False, True)
        )
        assert -1e-9 <= (cached - exact) / span @ [share, 1 - share] <= study.bound.epsilon


def test_a_study_says_what_directions_cost_and_which_the_labels_contradict():
    def said(**held):
        study = lending("limit", loans(600, 900), per="branch", model="additive", **held)
        return " ".join(study.warnings)

    wrong, right = said(increasing=["income", "debt"]), said(increasing="income", decreasing="debt")
    assert "contradict increasing='debt'" in wrong and "'income'" not in wrong
    assert "contradict" not in right

    def cost(text):
        share, _, way = text.partition("measured risk is ")[2].partition("%")
        return float(share) * (1 if way.startswith(" higher") else -1)

    assert cost(wrong.partition("cost")[2]) > 5 > 1 > abs(cost(right.partition("cost")[2]))


def test_every_spelling_of_an_order_gives_one_study(tmp_path):
    table = loans().drop(columns=["repaid", "visits", "tier"])
    ordered = table.assign(grade=pd.Categorical(table["grade"], GRADES, ordered=True))
    ordered.to_parquet(tmp_path / "ordered.parquet")
    table.to_csv(tmp_path / "table.csv", index=False)
    flags = [
        "--target=limit",
        "--per=branch",
        "--model=linear",
        "--decreasing=Grade=poor, fair,good,top",
    ]
    assert not main(["fit", str(tmp_path / "table.csv"), "--out", str(tmp_path / "study"), *flags])
    asked = [
        (ordered, "grade"),
        (tmp_path / "ordered.parquet", "grade"),
        (table, {"grade": GRADES}),
    ]
    studies = [quick(own, target="limit", per="branch", decreasing=held) for own, held in asked]
    for study in (*studies, Study.load(tmp_path / "study")):
        assert record_of(study).summary.recipe["decreasing"] == ["grade=poor,fair,good,top"]
    card = bundle(studies[0].pick()).read("MODEL_CARD.md").decode()
    assert "never rises as `grade` rises in the order `poor`, `fair`, `good`, `top`." in card


def test_rare_and_absent_categories_keep_their_place_also_after_an_update():
    table, order = loans(), ["none, yet", *GRADES, "rare"]
    table.loc[[3, 400], "grade"] = "rare"
    study = lending("limit", table, per="branch", increasing={"grade": order})
    newer = study.update(
        loans(50, 50, 1).drop(columns=["repaid", "visits", "tier"]), progress=False
    )
    for own in (study, newer):
        rises = np.diff(own.pick().pipeline.predict(table.iloc[[0] * 6].assign(grade=order)))
        assert (rises >= 0).all() and rises.sum() > 0.5


@pytest.mark.parametrize("held", ["date", "promo"])
def test_a_forecast_keeps_its_directions_against_its_trend_and_its_seasons(held):
    table = stores(4, 110, peaks=0.5)
    table["sales"] += 3 * np.tile(np.arange(110), 4)
    study = quick(
        table,
        target="sales",
        per_side=True,
        time="date",
        model="smooth",
        decreasing=held,
        max_models=8,
    )
    moved = table[held] + (pd.Timedelta(days=100) if held == "date" else 1)
    predict = study.pick().pipeline.predict
    assert (predict(table.assign(**{held: moved})) <= predict(table) + 1e-9).all()


def test_a_direction_holds_beside_free_text():
    table = reviews().drop(columns="mood")
    study = quick(table, target="stars", per="site", free_text="text", model="auto", decreasing="x")
    predict = study.pick().pipeline.predict
    assert (predict(table.assign(x=table["x"] + 1)) <= predict(table)).all()


@pytest.mark.parametrize(
    ("target", "keywords", "said"),
    [
        (
            "limit",
            {"increasing": "grade"},
            "no order. List all 4.*increasing='grade=fair,good,poor,top'",
        ),
        ("limit", {"increasing": "grade=poor,fair,top"}, "lacks 'good'"),
        ("limit", {"increasing": "grade=poor,fair,good,top,fair"}, "'fair' twice"),
        ("limit", {"increasing": "age=1,2"}, "an order of their own"),
        ("limit", {"increasing": "age", "decreasing": "age"}, "two directions"),
        ("limit", {"increasing": "agee"}, "no column 'agee'"),
        ("limit", {"increasing": "age", "teacher_only": "age"}, "hidden from the model"),
        ("limit", {"increasing": "branch"}, "use_group=True"),
        ("limit", {"increasing": "age", "model": Ridge()}, "Only a built-in model"),
        ("tier", {"increasing": "age"}, "Say which class"),
    ],
)
def test_a_direction_that_cannot_be_held_is_refused(target, keywords, said):
    with pytest.raises(InputError, match=said):
        lending(target, per="branch", **keywords)
