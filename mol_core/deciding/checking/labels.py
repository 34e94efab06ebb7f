"""A new table's labels, weighted to stand for all of its rows as a study's labels are."""

from dataclasses import replace

import numpy as np
from scipy import special

from mol_core.errors import listed
from mol_core.measures.groups import Group, group_columns
from mol_core.measures.held_out import NewRows
from mol_core.problem.links import per_class
from mol_core.problem.problem import Problem
from mol_core.problem.weighting.by_columns import SIGNIFICANT
from mol_core.problem.weighting.estimation import by_groups, strata_of, weighted
from mol_core.problem.weighting.explanations import NEGLIGIBLE
from mol_core.record.solving import ExactSolver


class NewLabels(NewRows):
    """`classes` are the study's `Promises.classes`. `doubts` say whom no label stands for."""

    def __init__(
        self, solver: ExactSolver, problem: Problem, raw: np.ndarray, classes: np.ndarray
    ) -> None:
        super().__init__(solver, problem, raw, labeled=True)
        self.doubts: list[str] = []
        self._bare = np.zeros(len(raw), dtype=bool)
        self._weighted: Problem | None = None
        inside = problem.task_weights.any(axis=1)
        if any(0 < problem.labeled(name)[inside].mean() < 1 for name in problem.targets):
            self._weigh(classes)

    def _weigh(self, classes: np.ndarray) -> None:
        problem = _with_labels(self.problem)
        for target in problem.targets:
            stratum, labeled = strata_of(problem, target), problem.labeled(target)
            if by_groups(problem, target, labeled).doubts:
                self._bare |= (stratum > 0) & ~np.isin(stratum, stratum[labeled])
        if self._bare.any():
            self.doubts.append(
                f"For some values of {listed(group_columns(problem))}, no row has a label: "
                f"{self._bare.mean():.0%} of the table."
            )
        # The groups that have labels can still be judged.
        rows = replace(problem.rows, sample_weight=1.0 * ~self._bare)
        problem, findings = weighted(replace(problem, rows=rows))
        balanced = problem.class_shares is not None or any(own.by_class for own in findings)
        if any(_one_sided(self.problem, t, own, balanced) for t, own in enumerate(classes)):
            self.doubts.append("The labels' classes are far from the study's shares.")
        elif any(finding.doubts for finding in findings):
            self.doubts.append("The labeled rows differ from the others, which no weights undo.")
        else:
            self._weighted = problem
            return
        self._bare[:] = True

    def _objective(self, k: int) -> int | None:
        name, names = self.problem.names[k], self._weighted.names if self._weighted else ()
        return names.index(name) if name in names else None

    def weights(self, k: int) -> np.ndarray:
        if self._weighted is None or (own := self._objective(k)) is None:
            return super().weights(k)
        return self._weighted.label_weights(own, self.problem.full.training, by_class=False)

    def shifts(self, k: int, rows: np.ndarray) -> np.ndarray | None:
        if self._weighted is None or (own := self._objective(k)) is None:
            return None
        return self._weighted.label_shifts(own, rows)

    def stand_for(self, group: Group) -> bool:
        """Whether a measure of these labels is one of the group's rows."""
        return bool(self._bare[group.among].mean() <= NEGLIGIBLE)


def _with_labels(problem: Problem) -> Problem:
    """With only the columns that the table has, and the objectives whose target has a label."""
    kept = [k for k, own in enumerate(problem.objectives) if problem.labeled(own.target).any()]
    return replace(
        problem,
        columns={name: problem.columns[name] for name in problem.table},
        objectives=tuple(problem.objectives[k] for k in kept),
        loss_of=tuple(problem.loss_of[k] for k in kept),
        class_shares=problem.class_shares if len(kept) == len(problem.objectives) else None,
    )


def _one_sided(problem: Problem, t: int, known: np.ndarray, balanced: bool) -> bool:
    """Whether task t's labels look drawn by class, in a way that no weights have set right."""
    member, target = problem.task_weights[:, t] > 0, problem.tasks[t].target
    labeled = member & problem.labeled(target)
    if not (problem.classes and 0 < labeled.sum() <= (1 - NEGLIGIBLE) * member.sum()):
        return False
    counts = np.array([per_class(problem.labels[target][labeled]).sum(axis=0), known])
    if balanced:
        # No weights bring back a class that has no label.
        counts = counts @ np.column_stack([counts[0] > 0, counts[0] == 0])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chance = special.chdtrc(counts.shape[1] - 1, 2 * special.kl_div(counts, expected).sum())
    return bool(chance < SIGNIFICANT / len(problem.tasks))
