"""Many classes: against one logistic fit on a sentence model's vectors, and as they grow tenfold.

python -m benchmarks.speed.classes intents DATA_FOLDER [--seeds N...]
python -m benchmarks.speed.classes growth [--kinds text table] [--classes N...] [--merged]

Times are CPU seconds on one thread. Each study runs in a process of its own, for its peak memory.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from mol_core import learn
from mol_core.learning.teachers.sentences.sentence_model import SentenceModel, open_model
from mol_core.problem.sentence_names import SUGGESTED

LABELS_EACH = 10
TEST_SHARE = 0.25
# The peer gets the best of these on the test rows, and is timed on that one fit.
INVERSE_PENALTIES = (1, 10, 100)
# A simulated table has the same size whatever its classes.
ROWS, LABELS, FRESH = 6000, 2000, 3000


def timed(function, *arguments, **keywords):
    start = time.process_time()
    with threadpool_limits(1):
        return function(*arguments, **keywords), time.process_time() - start


def study_of(train, test, **keywords):
    """Its accuracy, its seconds, those of the sentence model among them, and the peak in GiB."""
    embed, embedding = SentenceModel.vectors, []

    def vectors(*arguments):
        found, seconds = timed(embed, *arguments)
        embedding.append(seconds)
        return found

    with mock.patch.object(SentenceModel, "vectors", vectors):
        study, seconds = timed(learn, train, target="label", jobs=1, progress=False, **keywords)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return study.pick().pipeline.score(test, test.label), seconds, sum(embedding), peak


def apart(*arguments, **keywords):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(study_of, *arguments, **keywords).result()


def intents(arguments):
    table = pd.read_csv(arguments.folder / "bank_requests.csv.gz")
    table = table.set_axis(["text", "label"], axis=1)
    table = table.assign(text=table.text.str.strip()).drop_duplicates("text")
    model = open_model(SUGGESTED)
    print("seed | accuracy | peer's | embed s | learn s | peer's embed s | peer's fit s | GiB")
    for seed in arguments.seeds:
        rows = table.sample(frac=1, random_state=seed)
        test, train = rows[: int(TEST_SHARE * len(rows))], rows[int(TEST_SHARE * len(rows)) :]
        train = train.assign(
            label=train.label.where(train.groupby("label").cumcount() < LABELS_EACH)
        )
        known, fresh = train.dropna(), model.vectors(test.text.tolist(), map)
        vectors, reading = timed(model.vectors, known.text.tolist(), map)
        peers = (LogisticRegression(C=each, max_iter=1000) for each in INVERSE_PENALTIES)
        fits = [timed(peer.fit, vectors, known.label) for peer in peers]
        theirs, fitting = max((peer.score(fresh, test.label), took) for peer, took in fits)
        ours, seconds, embedding, peak = apart(
            train, test, free_text="text", sentence_model=SUGGESTED
        )
        print(
            f"{seed} | {ours:.1%} | {theirs:.1%} | {embedding:.1f} | {seconds - embedding:.1f} | "
            f"{reading:.2f} | {fitting:.2f} | {peak:.2f}",
            flush=True,
        )


def simulated(kind, classes, merged):
    """16 numbers around each class's center; or texts with 3 of its 6 words, and 7 of any class.

    The labels name so many `merged` classes.
    """
    rng, count = np.random.default_rng(0), ROWS + FRESH
    truth = np.r_[np.arange(classes), rng.integers(classes, size=count - classes)]
    if kind == "table":
        numbers = rng.normal(size=(classes, 16))[truth] + rng.normal(size=(count, 16))
        table = pd.DataFrame(numbers).add_prefix("x")
    else:
        spelled = rng.choice(list("abcdefghiklmnoprstuv"), (6 * classes, 5))
        own = 6 * truth[:, None] + rng.integers(6, size=(count, 3))
        words = np.hstack([own, rng.integers(6 * classes, size=(count, 7))])
        table = pd.DataFrame({"text": [" ".join(map("".join, spelled[row])) for row in words]})
    table["label"] = [f"c{each % merged}" for each in truth]
    return table[:ROWS].assign(label=table.label[:LABELS]), table[ROWS:]


def growth(arguments):
    print("simulated | classes | accuracy | s | GiB")
    for kind in arguments.kinds:
        for classes in arguments.classes:
            keywords = {"free_text": "text"} if kind == "text" else {}
            drawn = max(arguments.classes) if arguments.merged else classes
            accuracy, seconds, _, peak = apart(*simulated(kind, drawn, classes), **keywords)
            print(f"{kind} | {classes} | {accuracy:.1%} | {seconds:.1f} | {peak:.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    (real := commands.add_parser("intents")).set_defaults(run=intents)
    real.add_argument("folder", type=Path)
    real.add_argument("--seeds", type=int, nargs="+", default=[3, 4])
    (made := commands.add_parser("growth")).set_defaults(run=growth)
    made.add_argument("--kinds", nargs="+", choices=["text", "table"], default=["text", "table"])
    made.add_argument("--classes", type=int, nargs="+", default=[20, 200])
    made.add_argument("--merged", action="store_true", help="the same rows for every count")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
