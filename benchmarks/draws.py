"""Random draws of few labels from two-class tables, each with fresh rows to be judged on."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from mol_core import Study, learn

UNLABELED = 3000
FRESH = 20_000
TABLES = ("adult", "housing", "bike", "flights")


@cache
def table_of(folder, name):
    """The features, a `group` that no model sees, and the class `y`."""
    if name == "adult":
        table = pd.read_csv(folder / "adult.csv.gz")
        group, y = table.pop("sex"), table.pop("income") == ">50K"
    elif name == "housing":
        table = pd.read_csv(folder / "california_housing.csv.gz")
        value = table.pop("median_house_value")
        inland = table.pop("ocean_proximity") == "INLAND"
        group, y = inland.map({True: "inland", False: "coast"}), value > value.median()
    elif name == "bike":
        table = pd.read_csv(folder / "bike_sharing.csv.gz")
        table = table.drop(columns=["casual", "weekday", "holiday"])
        group, y = table.pop("workingday"), table.pop("registered") > 200
    else:
        table = pd.read_parquet(folder / "flights.parquet").dropna().drop(columns="dest")
        group, y = table.pop("origin"), table.pop("arr_delay") > 15
    return table.assign(group=group.astype(str), y=y.astype(int))


@dataclass(frozen=True)
class Draw:
    labeled: pd.DataFrame
    unlabeled: pd.DataFrame
    fresh: pd.DataFrame
    name: str

    @classmethod
    def of(cls, folder, name, labels, seed):
        table = table_of(folder, name)
        order = np.random.default_rng([seed, labels]).permutation(len(table))
        parts = np.split(order, np.cumsum([labels, UNLABELED, FRESH]))[:3]
        labeled, unlabeled, fresh = (table.iloc[it].reset_index(drop=True) for it in parts)
        return cls(labeled, unlabeled.drop(columns="y"), fresh, f"{name}-{labels}-{seed}")

    def study(self, model, kept=None):
        """By group and class. `kept` is a folder in which studies wait for the next run."""
        path = kept and kept / f"{self.name}-{model}"
        if path and path.exists():
            return Study.load(path)
        options = {"per": "group", "per_class": True, "model": model, "teacher": model, "jobs": 1}
        study = learn(self.labeled, target="y", unlabeled=self.unlabeled, progress=False, **options)
        if path:
            study.save(path)
        return study
