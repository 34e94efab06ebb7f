"""The sentence model's vector of each free text of a problem."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mol_core.learning.progress import Progress
from mol_core.learning.teachers.sentences.sentence_model import SentenceModel
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.problem import Problem

# The share of a study's progress that this takes. On a large table it is most of the time.
SHARE = 0.3


def embedded(problem: Problem, model: SentenceModel, mapper: Mapper, report: Progress) -> Problem:
    """Each distinct text is read once. An empty cell's vector is 0."""
    names = [column.name for column in problem.free_text]
    codes, texts = pd.concat([problem.table[name] for name in names]).factorize()
    if texts.empty:
        return problem
    stage = f"Reading {len(texts):,} texts"
    vectors = model.vectors(texts.tolist(), mapper, lambda done: report(stage, SHARE * done))
    # Half precision loses nothing that a teacher could use. An empty cell's -1 picks the last row.
    vectors = np.pad(vectors.astype(np.float16), ((0, 1), (0, 0)))[codes]
    read = dict(zip(names, np.split(vectors, len(names)), strict=True))
    return replace(problem, vectors={**problem.vectors, **read})
