"""Check the verdict of `paretoscope advise` on simulations where the right answer is known.

    python benchmarks/advice.py [REPEATS]

The truth gives each remedy's real gain: Balanced's weights are fitted again with the remedy
applied, and both models' true risks are compared. Those gains are printed beside the verdicts.
"""

import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mol_core import Study, learn
from mol_core.analysis.advice.advice import advise
from mol_core.analysis.advice.remedies import Verdict
from mol_core.demos.experiments.training import train
from mol_core.demos.experiments.world import PER_GROUP, World, waves
from mol_core.study.study import record_of

LINEAR = {"model": "linear", "teacher": "linear"}
RICHEST = {"model": "auto", "teacher": "auto"}


@dataclass(frozen=True)
class Case:
    """`answer` is a verdict's kind, and `needy` the objectives that it should name.

    With `per_target`, each group's labels are a target of their own, so no teacher can borrow
    the other's.
    """

    world: World
    labels: tuple[int, int]
    pool: int
    answer: str | None
    needy: tuple[str, ...] = ()
    per_target: bool = False
    options: dict[str, Any] = field(default_factory=LINEAR.copy)

    def keywords(self, seed: int) -> dict[str, Any]:
        table = self.world.table(self.labels, self.pool - np.array(self.labels), seed)
        if not self.per_target:
            return {"table": table, "seed": seed, **PER_GROUP, **self.options}
        targets = table.pivot(columns="group", values="y")
        table = table.drop(columns=["group", "y"]).join(targets)
        return {"table": table, "seed": seed, "target": self.world.names, **self.options}

    def study(self, seed: int) -> Study:
        return learn(**self.keywords(seed), max_models=10, jobs=1, progress=False)

    def true_risk(self, weights: np.ndarray, seed: int) -> float:
        trained = train(weights=weights[None], **self.keywords(seed))
        excess = self.world.excess(trained.predict(self.world.everywhere))[0]
        return float(weights @ (self.world.population.floor + excess))

    def remedied(self) -> dict[str, "Case"]:
        a, b = self.labels
        return {
            "labels A": replace(self, labels=(2 * a, b)),
            "labels B": replace(self, labels=(a, 2 * b)),
            "pool": replace(self, pool=2 * self.pool),
            "class": replace(self, options=RICHEST),
        }


def agreeing(loss: str, columns: int) -> World:
    """Both groups have the same rows and the same linear truth, so the risk holds no conflict."""

    def truth(x: np.ndarray) -> np.ndarray:
        return np.tile(5 * x.sum(axis=1, keepdims=True) / np.sqrt(columns), 2)

    return World(2, columns, loss, lambda x: np.ones((len(x), 2)), truth)


CASES = {
    "A lacks labels": Case(agreeing("square", 10), (30, 200), 400, "labels", ("A",), True),
    "B lacks labels, log loss": Case(agreeing("log", 10), (300, 50), 600, "labels", ("B",), True),
    "A small pool": Case(
        waves(noise=0.3), (100, 100), 200, "pool", options=LINEAR | {"model": "smooth"}
    ),
    "A curved truth": Case(waves(bend=3), (150, 150), 300, "class"),
    "Enough of everything": Case(agreeing("square", 3), (800, 800), 1600, None),
}


def judged(case: Case, verdict: Verdict) -> str:
    if verdict.kind == case.answer and verdict.names == case.needy:
        return "right"
    if verdict.kind == case.answer and not verdict.names:
        return "right, but names no objective"
    return "wrong" if verdict.firm else "unsure"


def main(repeats: int) -> None:
    for name, case in CASES.items():
        outcomes, gains, remedies = Counter[str](), [], case.remedied()
        for seed in range(repeats):
            study = case.study(seed)
            record = record_of(study)
            advice = advise(record)
            outcomes[judged(case, advice.verdict)] += 1
            weights = record.models.weights[record.models.index[study.presets["Balanced"]]]
            risks = np.array([each.true_risk(weights, seed) for each in (case, *remedies.values())])
            gains.append(1 - risks[1:] / risks[0])
        true = ", ".join(map("{} {:z.1%}".format, remedies, np.mean(gains, axis=0)))
        print(f"{name}: {dict(outcomes)}")
        print(f"  true gains: {true}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
