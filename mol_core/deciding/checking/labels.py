"""A new table's labels, weighted to stand for all of its rows as a study's labels are."""

from dataclasses import replace

import numpy as np
from scipy import special

from mol_core.errors import listed
from mol_core.measures.definitions import Measure
from mol_core.measures.groups import Group, only_class
from mol_core.measures.held_out import NewRows
from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem
from mol_core.problem.weighting.by_columns import SIGNIFICANT
from mol_core.problem.weighting.estimation import by_groups, strata_of, weighted
from mol_core.problem.weighting.explanations import NEGLIGIBLE
from mol_core.record.solving import ExactSolver


class NewLabels(NewRows):
    """`shares` (tasks, classes) are the study's. `doubts` say whom the labels cannot stand for."""

    def __init__(
        self, solver: ExactSolver, problem: Problem, raw: np.ndarray, shares: np.ndarray
    ) -> None:
        self.doubts: list[str] = []
        self._bare = np.zeros(len(raw), dtype=bool)
        self._unlike = self._by_class = False
        self._weighted: Problem | None = None
        super().__init__(solver, problem, raw, labeled=True)
        inside = problem.task_weights.any(axis=1)
        partly = [0 < problem.labeled(name)[inside].mean() < 1 for name in problem.targets]
        if any(partly):
            self._weigh(shares)

    def _weigh(self, shares: np.ndarray) -> None:
        problem = self.problem
        # A target with no label at all has nothing to weigh.
        pairs = zip(problem.objectives, problem.loss_of, strict=True)
        own, losses = zip(
            *(pair for pair in pairs if problem.labeled(pair[0].target).any()), strict=True
        )
        columns = {name: problem.columns[name] for name in problem.table}
        some = replace(problem, objectives=own, loss_of=losses, columns=columns)
        if len(own) < len(problem.objectives):
            some = replace(some, class_shares=None)
        for target in some.targets:
            stratum, labeled = strata_of(some, target), some.labeled(target)
            if by_groups(some, target, labeled).doubts:
                self._bare |= (stratum > 0) & ~np.isin(stratum, stratum[labeled])
        if self._bare.any():
            names = dict.fromkeys(name for task in problem.tasks for name in task.rows or ())
            self.doubts.append(
                f"For some values of {listed(names)}, no row has a label: "
                f"{self._bare.mean():.0%} of the table."
            )
        # The groups that have labels can still be judged.
        rows = replace(some.rows, sample_weight=1.0 * ~self._bare)
        self._weighted, findings = weighted(replace(some, rows=rows))
        self._unlike = any(finding.doubts for finding in findings)
        self._by_class = any(self._drawn_by_class(t, own) for t, own in enumerate(shares))
        if self._by_class:
            self._unlike = False
            self.doubts.append("The labels look drawn by class, and are too one-sided to weigh.")
        elif self._unlike:
            self.doubts.append(
                "The labeled rows differ from the others in ways that no weights undo."
            )

    def _drawn_by_class(self, t: int, shares: np.ndarray) -> bool:
        """Whether its classes are far from their shares, and no weights have set that right."""
        problem, target = self.problem, self.problem.tasks[t].target
        member, labeled = problem.task_weights[:, t] > 0, problem.labeled(target)
        if not (problem.classes and (member & labeled).any()):
            return False
        if labeled[member].mean() > 1 - NEGLIGIBLE:
            return False
        counts = per_class(problem.labels[target][member & labeled]).sum(axis=0)
        expected, weighting = shares * counts.sum(), self._weighted and self._weighted.weighting
        chance = SIGNIFICANT / len(problem.tasks)
        if (1 - shares[counts == 0].sum()) ** counts.sum() < chance and (counts > 0).sum() < 2:
            return True
        if problem.class_shares is not None or (weighting and weighting.by_class):
            return False
        statistic = 2 * special.kl_div(counts, expected).sum()
        return bool(special.chdtrc(len(counts) - 1, statistic) < chance)

    def _objective(self, k: int) -> int | None:
        name, names = self.problem.names[k], self._weighted.names if self._weighted else ()
        return names.index(name) if name in names else None

    def weights(self, k: int) -> np.ndarray:
        if self._weighted is None or (own := self._objective(k)) is None or self._by_class:
            return super().weights(k)
        return self._weighted.label_weights(own, self.problem.full.training, by_class=False)

    def shifts(self, k: int, rows: np.ndarray) -> np.ndarray | None:
        if self._weighted is None or (own := self._objective(k)) is None or self._by_class:
            return None
        return self._weighted.label_shifts(own, rows)

    def stand_for(self, group: Group, measure: Measure) -> bool:
        """Whether a measure of these labels is one of the group's rows."""
        if self._unlike or self._bare[group.among].mean() > NEGLIGIBLE:
            return False
        if not self._by_class:
            return True
        # What is about one class does not depend on the classes' shares.
        alone = group.by_class and only_class(self.problem, group.objectives[0]) is not None
        return alone or not measure.needs(np.array([True, False])).all()
