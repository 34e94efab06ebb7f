"""The public tables that the benchmarks read, from a folder that the caller names."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class Case:
    file: str
    target: str
    per: str
    drop: tuple[str, ...] = ()

    def read(self, folder: Path) -> pd.DataFrame:
        table = pd.read_csv(folder / self.file).drop(columns=list(self.drop))
        table[self.per] = table[self.per].astype(str)
        # California's five ISLAND rows are too few to split.
        return table[table.groupby(self.per)[self.per].transform("size") > 50].reset_index(
            drop=True
        )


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
