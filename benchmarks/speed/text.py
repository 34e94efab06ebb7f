"""Free text, against tuned TF-IDF with logistic regression.

python -m benchmarks.speed.text DATA_FOLDER quality [--tasks NAME...] [--seeds N] [--cache FOLDER]
python -m benchmarks.speed.text DATA_FOLDER speed
python -m benchmarks.speed.text DATA_FOLDER memory [--sentences N] [--sentence-model]
"""

import argparse
import resource
import time
import warnings
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import make_union
from threadpoolctl import threadpool_limits

from mol_core import learn
from mol_core.learning.algorithm import pseudo_labeling, supervised
from mol_core.learning.setup import set_up
from mol_core.learning.teachers.sentences.sentence_model import open_model
from mol_core.learning.workers import open_workers
from mol_core.problem.links import per_class
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.sentence_names import SUGGESTED
from mol_core.study.study import record_of

TEST_SHARE = 0.25
SIZES = (50, 100, 200, 400, 800)
PEER_SIZES = (*SIZES, 1600, 3200)
TASKS = ("reviews", "transfers", "mixed", "fraud")
WEIGHTS = 101


def read(folder, task):
    """A table of text and label, and what else `learn` is told."""
    if task == "reviews":
        table = pd.read_csv(folder / "review_sentences.csv")
        return table.rename(columns={"sentence": "text", "sentiment": "label"}), {"per": "topic"}
    table = pd.read_csv(folder / "bank_requests.csv.gz").set_axis(["text", "label"], axis=1)
    intents = sorted(set(table.label))
    if task == "fraud":
        fraud = table.label.str.contains("not_recognised|compromised|stolen")
        table = table.assign(label=np.where(fraud, "fraud", "other"))
        return table.sample(4000, random_state=0), {}
    kept = [it for it in intents if "transfer" in it][:10] if task == "transfers" else intents[::8]
    return table[table.label.isin(kept)], {}


def split(folder, task, seed):
    """Training rows, of which the first are labeled, and test rows. No text is in both."""
    table, keywords = read(folder, task)
    table = table.drop_duplicates("text").sample(frac=1, random_state=seed)
    test, train = table[: int(TEST_SHARE * len(table))], table[int(TEST_SHARE * len(table)) :]
    # Even the fewest labels have three of each group's classes.
    rank = train.groupby(["label", *keywords.values()]).cumcount()
    return train.iloc[np.argsort(rank >= 3, kind="stable")], test, keywords


def judged(chances, test):
    truth = pd.factorize(test.label, sort=True)[0]
    loss = -np.log(np.maximum(chances[np.arange(len(truth)), truth], 1e-12)).mean()
    return loss, (chances.argmax(axis=1) == truth).mean()


def vectorizer(**keywords):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, **keywords)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True, **keywords)
    return make_union(words, grams)


def peer(folder, task, seed):
    """Its frequencies come from all training texts, and its penalty from five folds."""
    train, test, _ = split(folder, task, seed)
    encoder, found = vectorizer().fit(train.text), []
    known, fresh = encoder.transform(train.text), encoder.transform(test.text)
    for size in dict.fromkeys(min(size, len(train)) for size in PEER_SIZES):
        used = np.unique(known[:size].indices)
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            model = LogisticRegressionCV(Cs=np.logspace(-1, 3, 9), scoring="neg_log_loss")
            model.fit(known[:size, used], train.label[:size])
        found.append((task, size, seed, "peer", *judged(model.predict_proba(fresh[:, used]), test)))
    return found


def vectors_of(folder, task):
    texts = read(folder, task)[0].text.str.strip().str.replace("\xa0", " ").unique().tolist()
    with open_workers(None) as workers:
        vectors = open_model(SUGGESTED).vectors(texts, workers.map)
    return pd.DataFrame(vectors.astype(np.float16), texts)


def ours(folder, task, size, seed, vectors):
    """The model that weighs the objectives by their shares of the rows, as the peer does."""
    train, test, keywords = split(folder, task, seed)
    train = train.assign(label=train.label.where(np.arange(len(train)) < size))
    recipe = Recipe(train, "label", per_class=True, test=test, free_text="text", **keywords)
    problem, found = prepare(recipe).problem, {}
    plain, rows = set_up(problem, recipe), problem.table[problem.rows.test]
    informed = replace(problem, vectors={"text": vectors.loc[problem.table.text].to_numpy()})

    def solve(fit):
        return fit.at(fit.labeling.size[None] / fit.labeling.size.sum())

    with threadpool_limits(1):
        for name, algorithm, setup in (
            ("labels alone", supervised, plain),
            ("no sentence model", pseudo_labeling, plain),
            ("sentence model", pseudo_labeling, replace(plain, problem=informed)),
        ):
            fitted = algorithm(setup, problem.full.training, solve)
            found[name] = problem.link.scores(fitted.joint.predict(fitted.models, rows)[..., 0])
    own = problem.task_weights[problem.rows.test] > 0
    found["its teacher"] = per_class(fitted.teachers.means(rows, plain.encoded, own)[own])
    return [(task, size, seed, name, *judged(it, rows)) for name, it in found.items()]


def quality(arguments):
    folder, cached, seeds = (
        arguments.folder,
        joblib.Memory(arguments.cache, verbose=0).cache,
        arguments.seeds,
    )
    jobs = []
    for task in arguments.tasks:
        vectors = cached(vectors_of)(folder, task)
        for seed in range(seeds):
            jobs.append(joblib.delayed(cached(peer))(folder, task, seed))
            jobs += [joblib.delayed(ours)(folder, task, n, seed, vectors) for n in arguments.sizes]
    found = [row for rows in joblib.Parallel(-1)(jobs) for row in rows]
    runs = pd.DataFrame(found, columns=["task", "labels", "seed", "model", "log loss", "accuracy"])
    means = runs.groupby(["task", "labels", "model"]).mean().drop(columns="seed").unstack()
    print(means.round(3).to_string(), "\n\nLog loss over the peer's, as a geometric mean")
    ratios = means["log loss"].div(means["log loss", "peer"], axis=0).dropna()
    print(np.exp(np.log(ratios).groupby("labels").mean()).round(3).to_string())
    print("Worst cell:", ratios.max().round(3).to_dict())
    needed = {}
    for task in arguments.tasks:
        accuracy = means.loc[task, "accuracy"]
        curve = accuracy["peer"].cummax()
        # Where the peer never gets there, this counts all the labels that it has.
        matched = np.interp(accuracy.loc[100, "sentence model"], curve, np.log(curve.index))
        needed[task] = np.exp(matched) / 100
    needed["geometric mean"] = np.exp(np.log(list(needed.values())).mean())
    print("Times the labels that the peer needs for our accuracy at 100:")
    print(pd.Series(needed).round(2).to_string())


def speed(arguments):
    """The peer runs on every core, and is given its penalty and the pseudo-labels for free."""
    table = read(arguments.folder, "reviews")[0].sample(frac=1, random_state=0)
    table["label"] = table.label.where(np.arange(len(table)) < 200)
    keywords = {"target": "label", "per_class": True, "free_text": "text", "progress": False}
    for per, columns in (((), ["text", "label"]), ("topic", ["text", "label", "topic"])):
        start = time.perf_counter()
        study = learn(table[columns], per=per, sentence_model=SUGGESTED, **keywords)
        record = record_of(study)
        took = time.perf_counter() - start - record.summary.seconds["sentence model"]
        pools = [record.pool(split) for split in record.summary.fits]
        vectors, texts = record.summary.seconds["sentence model"], record.problem.table.text
        print(f"{len(study.front)} models for {len(study.names)} objectives: {took:.1f} s")
        print(f"  The vectors: {vectors:.1f} s")
        for name, warm in (("refitted", False), ("warm-started", True)):
            start = time.perf_counter()
            joblib.Parallel(-1)(joblib.delayed(loop)(texts, it, warm) for it in pools)
            looped = time.perf_counter() - start
            print(f"  The peer, {name}: {looped:.1f} s, or {looped / took:.1f} times as long")


def loop(texts, pool, warm):
    known = vectorizer(min_df=5).fit_transform(texts.iloc[pool.rows])
    twice, label = sparse.vstack([known, known]), np.repeat([0, 1], len(pool))
    model, count = LogisticRegression(C=10, warm_start=warm, max_iter=1000), pool.mass.shape[1]
    weights = np.random.default_rng(0).dirichlet(np.ones(count), WEIGHTS)
    for own in weights[np.argsort(weights[:, ::2].sum(axis=1))]:
        mass, soft = pool.mixed(own)
        model.fit(twice, label, len(pool) * (mass[:, None] * per_class(soft)).T.ravel())


def memory(arguments):
    """Simulated: each text joins random review sentences of one sentiment."""
    table, rng, rows = read(arguments.folder, "reviews")[0], np.random.default_rng(0), 60_000
    parts = [
        pd.DataFrame(
            {
                "text": map(" ".join, rng.choice(own.text, (rows // 2, arguments.sentences))),
                "label": label,
            }
        )
        for label, own in table.groupby("label")
    ]
    table = pd.concat(parts).sample(frac=1, random_state=0)
    table["label"] = table.label.where(np.arange(rows) < arguments.labels)
    start, model = time.perf_counter(), SUGGESTED if arguments.sentence_model else None
    keywords = {"target": "label", "per_class": True, "free_text": "text", "progress": False}
    study = learn(table, sentence_model=model, jobs=arguments.jobs, **keywords)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{table.text.str.len().mean():.0f} characters a text: "
        f"{time.perf_counter() - start:.0f} s, {peak:.2f} GiB at the peak.",
        record_of(study).summary.seconds,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=["quality", "speed", "memory"])
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", help="a folder that keeps the vectors and the peer's results")
    parser.add_argument("--sentences", type=int, default=2)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--labels", type=int, default=400)
    parser.add_argument("--sentence-model", action="store_true")
    given = parser.parse_args()
    {"quality": quality, "speed": speed, "memory": memory}[given.part](given)
