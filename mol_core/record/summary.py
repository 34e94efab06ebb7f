"""`study.json`: all of a study that is not an array. These fields are the format's own keys."""

from dataclasses import dataclass
from typing import Any

from mol_core.front.scalarizers import Scale
from mol_core.problem.objectives import Value


@dataclass(frozen=True)
class Summary:
    """Lists of numbers have one entry per objective.

    recipe: what was asked for, without DataFrames and estimators.
    objectives, columns, encoder: an `Objective`'s keywords, and the keys in `layout.KEYS`.
    fits: by "full" or a fold's number, its joint class, penalty and feature blocks, and its
        encoder if it has its own. A built-in class also has the ends of its predictions.
    class_shares: per class, or per task and class.
    teachers: per objective, each candidate's share of the full fit's teacher.
    shares: of the rows. critical: the band's reach down and up, in standard errors.
    probe: the corners' raw predictions on `probe.parquet`, to notice a changed library.
    sentence_revision: of the sentence model that the recipe names, if it was used.
    found_units: the column that rows were kept together by, if the recipe names none.
    """

    recipe: dict[str, Any]
    objectives: list[dict[str, Any]]
    columns: list[dict[str, Any]]
    features: list[str]
    encoder: list[dict[str, Any]]
    link: str
    classes: list[Value]
    class_shares: list[Any] | None
    pool_size: int
    labeled: list[int]
    pooled: list[int]
    tested: bool
    own_estimator: bool
    fits: dict[str, dict[str, Any]]
    teachers: list[dict[str, float]]
    scale: Scale
    min_weight: float
    seed: int
    shares: list[float]
    presets: dict[str, str]
    bound: dict[str, Any] | None
    critical: list[list[float]]
    baselines: list[str]
    warnings: list[str]
    probe: list[Any]
    seconds: dict[str, float]
    versions: dict[str, str]
    teacher_only: list[str]
    sentence_revision: str | None
    found_units: str | None

    @property
    def own_teachers(self) -> list[str]:
        """Built-in candidates have lowercase names, and a user's teacher has that of its class."""
        return [name for shares in self.teachers for name in shares if not name.islower()]
