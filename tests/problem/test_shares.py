"""Two sites with 3% and 20% of cases each label as many cases as controls."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from mol_core import InputError, Study
from mol_core.cli import main
from tests.simulations import quick

TRUE = {"north": {"yes": 0.03}, "south": {"yes": 0.2}}
KEYS = {"target": "sick", "per": "site", "use_group": True, "max_models": 6}


def population(rows, seed):
    rng, site = np.random.default_rng(seed), np.repeat(list(TRUE), rows)
    ill = rng.random(len(site)) < np.repeat([shares["yes"] for shares in TRUE.values()], rows)
    sick = np.where(ill, "yes", "no")
    return pd.DataFrame({"x": rng.normal(ill), "z": rng.normal(size=len(site))}).assign(
        site=site, sick=sick
    )


@pytest.fixture(scope="module")
def sampled():
    return population(8000, 0).groupby(["site", "sick"]).head(150)


def test_shares_by_group_give_the_true_risks(sampled, tmp_path):
    quick(sampled, class_shares=TRUE, **KEYS).save(tmp_path / "s")
    study, fresh = Study.load(tmp_path / "s"), population(40_000, 1)
    choice = study.pick({"north": 0.37, "south": 0.63}, exact=True)
    for site, rows in fresh.groupby("site"):
        chances = choice.pipeline.predict_proba(rows)
        assert choice.low[site] < log_loss(rows["sick"], chances) < choice.high[site]
        assert chances[:, 1].mean() == pytest.approx(TRUE[site]["yes"], rel=0.15)
    assert not any("same mix" in said for said in study.warnings)
    assert choice.check(population(8000, 2))["holds"].all()


def test_one_share_for_labels_sampled_within_groups_is_warned_of(sampled):
    warning = quick(sampled, class_shares={"yes": 0.115}, **KEYS).warnings[0]
    assert "same mix of classes" in warning and warning.severity == "grave"
    overall = population(8000, 0).sample(frac=1, random_state=0).groupby("sick").head(300)
    assert "same mix" not in " ".join(quick(overall, class_shares={"yes": 0.115}, **KEYS).warnings)


def test_the_command_takes_shares_by_group(sampled, tmp_path):
    sampled.to_csv(tmp_path / "t.csv", index=False)
    words = "--target sick --per site --use-group --model linear --teacher linear --max-models 6"
    shares = ["--class-shares", "north/yes=0.03,south/yes=0.2"]
    assert not main(["fit", f"{tmp_path}/t.csv", *words.split(), *shares, "--out", f"{tmp_path}/s"])
    expected = quick(sampled, class_shares=TRUE, **KEYS).pick().measured.to_numpy()
    assert Study.load(tmp_path / "s").pick().measured.to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shares", "said"),
    [({"north": {"yes": 0.03}}, "in 'south'"), (TRUE | {"east": {"yes": 0.1}}, "names no group")],
)
def test_every_group_and_no_other_needs_its_shares(sampled, shares, said):
    with pytest.raises(InputError, match=said):
        quick(sampled, class_shares=shares, **KEYS)
