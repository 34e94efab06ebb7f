"""How much a model decides at a vouched accuracy of 95%, with a person taking the rest.

    python -m benchmarks.review DATA

The peers tune a logistic regression on half the labels, and test thresholds on the other half.
MAPIE is left out if it is not installed. A study of text ships a model of words, so text is tried
in two ways: with words on both sides, and with the sentence vectors as columns on both sides.
"""

import argparse
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.by_hand import encoder
from mol_core import InputError, Study, learn
from mol_core.learning.teachers.sentences.sentence_model import SentenceModel, open_model
from mol_core.problem.sentence_names import SUGGESTED

ACCURACY, CONFIDENCE = 0.95, 0.9
INTENTS, ROWS, FRESH = 20, 2000, 20_000
TABLES = ("intents", "intents as vectors", "sentences", "sentences as vectors", "adult")
_vectors, _embed = {}, SentenceModel.vectors


def remembered(model, texts, *rest):
    """Every draw has the same texts, so each is embedded once."""
    if new := [text for text in dict.fromkeys(texts) if text not in _vectors]:
        _vectors.update(zip(new, _embed(model, new, *rest), strict=True))
    return np.array([_vectors[text] for text in texts])


@cache
def table_of(folder, name):
    if name == "adult":
        return pd.read_csv(folder / "adult.csv.gz").rename(columns={"income": "y"})
    if name.endswith(" as vectors"):
        table = table_of(folder, name.split()[0])
        vectors = open_model(SUGGESTED).vectors(table["text"].tolist())
        return pd.DataFrame(vectors, table.index, dtype=float).add_prefix("v").join(table["y"])
    if name == "sentences":
        table = pd.read_csv(folder / "review_sentences.csv")[["sentence", "sentiment"]]
    else:
        table = pd.read_csv(folder / "bank_requests.csv.gz")
        table = table[table["intent"].isin(table["intent"].value_counts().index[:INTENTS])]
    return table.set_axis(["text", "y"], axis=1).drop_duplicates("text")


def ours(rows, fresh, kept):
    if kept and kept.exists():
        study = Study.load(kept)
    else:
        text = {"free_text": "text", "sentence_model": SUGGESTED} if "text" in rows else {}
        linear = {"model": "linear", "teacher": "linear"} if "v0" in rows else {}
        study = learn(rows, target="y", jobs=1, progress=False, **text, **linear)
        if kept:
            study.save(kept)
    with suppress(InputError):
        choice = study.pick(rules=[f"accuracy>={ACCURACY}"], best="review_rate")
        predicted = choice.predict(fresh)["prediction"].to_numpy()
        return predicted, predicted != "review"
    return None, None


def tuned(x, y):
    def loss(strength):
        chances = cross_val_predict(
            LogisticRegression(C=strength, max_iter=300), x, y, cv=KFold(3), method="predict_proba"
        )
        return log_loss(y, chances.clip(1e-3))

    return LogisticRegression(C=min((0.1, 1, 10, 100), key=loss), max_iter=300).fit(x, y)


def by_split(sure, right):
    """Exact tests in a fixed order, from the first threshold that one mistake would not fail."""
    order, passed = np.argsort(-sure), None
    sizes, mistakes = np.arange(1, len(sure) + 1), np.cumsum(~right[order])
    able = stats.binom.cdf(1, sizes, 1 - ACCURACY) <= 1 - CONFIDENCE
    for at in np.flatnonzero(able)[:: max(len(sure) // 50, 1)]:
        if stats.binom.cdf(mistakes[at], sizes[at], 1 - ACCURACY) > 1 - CONFIDENCE:
            break
        passed = sure[order][at]
    return passed


def by_mapie(sure, right):
    """The accuracy of the decided cases is the precision of calling a prediction right."""
    from mapie.risk_control import BinaryClassificationController

    controller = BinaryClassificationController(
        lambda each: np.c_[1 - each[:, 0], each[:, 0]], "precision", ACCURACY, CONFIDENCE
    ).calibrate(sure[:, None], right.astype(int))
    return min(controller.valid_predict_params, default=None)


def peers(rows, fresh):
    labeled = rows.dropna(subset="y")
    if "text" in rows:
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(rows["text"])
        x, new = (words.transform(each["text"]) for each in (labeled, fresh))
    elif "v0" in rows:
        x, new = (each.drop(columns="y").to_numpy() for each in (labeled, fresh))
    else:
        x, new = map(encoder().fit(rows.drop(columns="y")).transform, (labeled, fresh))
    y, half = labeled["y"].to_numpy(str), len(labeled) // 2
    model = tuned(x[:half], y[:half])
    sure, right = model.predict_proba(x[half:]).max(axis=1), model.predict(x[half:]) == y[half:]
    for name, method in {"split": by_split, "MAPIE": by_mapie}.items():
        with suppress(ImportError):
            least = method(sure, right)
            decided = None if least is None else model.predict_proba(new).max(axis=1) >= least
            yield name, (model.predict(new), decided)


def one_draw(table, labels, seed, kept):
    table = table.sample(frac=1, random_state=seed + labels, ignore_index=True)
    rows, fresh = table[:ROWS].assign(y=table["y"][:labels]), table[ROWS:][:FRESH]
    for method, (predicted, decided) in [("ours", ours(rows, fresh, kept)), *peers(rows, fresh)]:
        found = {"method": method, "model": decided is not None, "decided": 0.0}
        if decided is not None:
            right = predicted[decided] == fresh["y"].to_numpy()[decided]
            accuracy, chance = right.mean(), stats.binom.cdf(right.sum(), len(right), ACCURACY)
            # Text leaves few fresh rows, and those miss by chance too.
            found["clearly missed"] = chance < 0.05
            found |= {"decided": decided.mean(), "held": accuracy >= ACCURACY, "accuracy": accuracy}
        yield found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--labels", nargs="+", type=int, default=(200, 500))
    parser.add_argument("--draws", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0, help="that of the first draw")
    parser.add_argument("--keep", type=Path, help="a folder in which studies wait for the next run")
    given, SentenceModel.vectors = parser.parse_args(), remembered
    warnings.simplefilter("ignore")
    for name in given.tables:
        for labels in given.labels:
            found = []
            for seed in range(given.seed, given.seed + given.draws):
                kept = given.keep and given.keep / f"{name}-{labels}-{seed}"
                found += one_draw(table_of(given.data, name), labels, seed, kept)
            means = pd.DataFrame(found).set_index("method").astype(float).groupby(level=0).mean()
            print(f"{name}, {labels} labels\n{means.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
