"""The public tables that the benchmarks read, from a folder that the caller names."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Case:
    """`keep_together` and `time` are as for `learn`. A `window` is so many rows that follow."""

    file: str
    target: str
    per: str
    drop: tuple[str, ...] = ()
    keep_together: str | None = None
    time: str | None = None
    use_group: bool = False
    window: int | None = None

    @property
    def keywords(self) -> dict:
        keys = ("target", "per", "keep_together", "use_group")
        return {key: getattr(self, key) for key in keys} | {"time": self.time or "none"}

    def whole(self, folder: Path) -> pd.DataFrame:
        table = _dated(folder / self.file) if self.window else pd.read_csv(folder / self.file)
        return table.drop(columns=list(self.drop))

    def read(self, folder: Path, seed: int = 0) -> pd.DataFrame:
        table = self.whole(folder)
        if self.window:
            start = np.random.default_rng(seed).integers(len(table) - self.window)
            table = table.iloc[start : start + self.window]
        table[self.per] = table[self.per].astype(str)
        # California's five ISLAND rows are too few to split.
        return table[table.groupby(self.per)[self.per].transform("size") > 50].reset_index(
            drop=True
        )


def _dated(path: Path) -> pd.DataFrame:
    """In the order of a column `time`."""
    if path.name.startswith("electricity"):
        return pd.read_csv(path, parse_dates=["time"])
    if path.name.startswith("bike"):
        return pd.read_csv(path).rename_axis("time").reset_index()
    flights = pd.read_parquet(path).dropna().sample(frac=0.06, random_state=0)
    flights["time"] = pd.to_datetime(flights[["month", "day"]].assign(year=2013))
    numbers = flights.select_dtypes("number").columns
    return flights.astype(dict.fromkeys(numbers, float)).sort_values("time")


CASES = {
    "wine": Case("wine_quality.csv", "quality", "color"),
    "abalone": Case("abalone.csv", "rings", "sex"),
    "housing": Case("california_housing.csv.gz", "median_house_value", "ocean_proximity"),
    "bike": Case(
        "bike_sharing.csv.gz", "registered", "workingday", ("casual", "weekday", "holiday")
    ),
    "crime": Case("communities_and_crime.csv.gz", "ViolentCrimesPerPop", "region"),
    "students": Case("student_performance.csv", "G3", "subject", ("G1", "G2")),
    "adult": Case("adult.csv.gz", "income", "sex"),
    "heart": Case("heart_disease.csv", "disease", "hospital"),
    "contraceptive": Case("contraceptive_method.csv", "method", "religion"),
}
ELECTRICITY = {"file": "electricity.csv.gz", "target": "demand", "per": "day", "use_group": True}
FEW_UNITS = {
    "electricity by week": Case(**ELECTRICITY, keep_together="week", window=3000),
    "parkinsons by patient": Case(
        "parkinsons_telemonitoring.csv", "total_UPDRS", "sex", ("motor_UPDRS",), "subject"
    ),
}
IN_TIME = {
    "electricity in time": Case(**ELECTRICITY, drop=("week",), time="time", window=3000),
    "bike in time": replace(CASES["bike"], time="time", use_group=True, window=6000),
    "flights in time": Case(
        "flights.parquet", "arr_delay", "origin", ("dep_delay",), time="time", window=6000
    ),
}
EVERY_CASE = CASES | FEW_UNITS | IN_TIME
