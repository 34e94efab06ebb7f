"""Small simulated tables, and a quick way to learn from them."""

import json

import numpy as np
import pandas as pd
from scipy.special import softmax

from mol_core import learn

FEATURES = ["x0", "x1", "x2"]


def quick(table, **keywords):
    defaults = {"model": "linear", "teacher": "linear", "progress": False, "jobs": 1}
    return learn(table, **defaults | keywords)


def groups(count=2, labels=40, rows=120, *, classes=0, noise=0.5, seed=0, draw=0):
    """Groups with shifted features and slopes of their own. `draw` gives fresh rows of the same."""
    truth, rng = np.random.default_rng(seed), np.random.default_rng([seed, draw])
    slopes = truth.normal(size=(count, 3, max(classes, 1)))
    group = np.repeat(np.arange(count), rows)
    x = rng.normal(size=(len(group), 3)) + 0.5 * truth.normal(size=(count, 3))[group]
    raw = np.einsum("nd,ndc->nc", x, slopes[group])
    table = pd.DataFrame(x, columns=FEATURES).assign(group=[f"g{g}" for g in group])
    if classes:
        drawn = (softmax(raw, axis=1).cumsum(axis=1) < rng.random((len(x), 1))).sum(axis=1)
        table["y"] = [f"c{c}" for c in drawn]
    else:
        table["y"] = raw[:, 0] + noise * rng.normal(size=len(x))
    return table.assign(y=table["y"].where(np.tile(np.arange(rows) < labels, count)))


def risks(study, kind="estimated"):
    return study.front[[f"{kind}.{name}" for name in study.names]].to_numpy()


def clinic(labels, rows, draw=0):
    """Two classes. `z` tells the sites apart, and the south has fewer cases; `sex` shifts `x`."""
    rng = np.random.default_rng(draw)
    south, sex = rng.random(rows) < 0.4, rng.choice(["f", "m", "x"], rows)
    x, z = rng.normal(0.4 * (sex == "m")), rng.normal(1.5 * south)
    ill = rng.logistic(size=rows) < 2 * x - 0.7 * z + np.where(south, -0.5, 0.3)
    table = pd.DataFrame({"x": x, "z": z, "site": np.where(south, "south", "north"), "sex": sex})
    return table.assign(sick=pd.Series(np.where(ill, "yes", "no")).where(np.arange(rows) < labels))


GOOD, BAD = "great superb lovely fine", "awful broken dreadful poor"
FILLER = "the a this it was is very so phone film meal screen plot soup quite really all day"


def reviews(labels=150, rows=500, draw=0):
    """Each text has two telling words among filler. `mood` is what they tell, and `stars` adds `x`.

    In the north "wicked" is praise and in the south blame.
    """
    rng = np.random.default_rng(draw)
    good, north, x = rng.random(rows) < 0.5, rng.random(rows) < 0.5, rng.normal(size=rows)
    texts = []
    for liked, northern in zip(good, north, strict=True):
        telling = rng.choice((GOOD if liked == (rng.random() < 0.92) else BAD).split(), 2)
        words = [*telling, *rng.choice(FILLER.split(), 5), *["wicked"] * int(liked == northern)]
        texts.append(" ".join(rng.permutation(words)))
    table = pd.DataFrame({"text": texts, "x": x, "site": np.where(north, "north", "south")})
    targets = {"mood": np.where(good, "good", "bad"), "stars": 5 + 2 * good + x}
    labeled = np.arange(rows) < labels
    return table.assign(**{name: pd.Series(it).where(labeled) for name, it in targets.items()})


def sentence_model(folder, *, framed=False, **files):
    """A tiny model in which a token's state is a fixed vector. Returns the words and the vectors.

    The first dimension knows which words are praise. `files` are JSON files to add. If `framed`,
    a special token starts and ends each text.
    """
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    words = ["[UNK]", *GOOD.split(), *BAD.split(), *FILLER.split()]
    states = np.random.default_rng(0).normal(0, 0.3, (len(words), 6)).astype(np.float32)
    states[:, 0] = [(word in GOOD.split()) - (word in BAD.split()) for word in words]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["n", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    output = helper.make_tensor_value_info("states", TensorProto.FLOAT, ["n", "tokens", 6])
    lookup = helper.make_node("Gather", ["table", "input_ids"], ["states"])
    graph = helper.make_graph(
        [lookup], "tiny", inputs, [output], [numpy_helper.from_array(states, "table")]
    )
    (folder / "onnx").mkdir(parents=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "onnx" / "model.onnx")
    places = {word: at for at, word in enumerate(words)}
    files["tokenizer.json"] = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": places, "unk_token": "[UNK]"},
    }
    if framed:
        switches = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
        files["tokenizer.json"] |= {
            "added_tokens": [{"id": 0, "content": "[UNK]", "special": True, **switches}],
            "post_processor": {"type": "BertProcessing", "cls": ["[UNK]", 0], "sep": ["[UNK]", 0]},
        }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return words, states


def stores(count=12, weeks=130, *, walk=0.0, peaks=0.0, seed=0):
    """Weekly sales of numbered stores. Levels take steps of the size `walk`, and Decembers peak."""
    rng, dates = np.random.default_rng(seed), pd.date_range("2021-07-02", periods=weeks, freq="7D")
    level = rng.lognormal(7, 0.6, (count, 1)) * np.exp(
        rng.normal(0, walk, (count, weeks)).cumsum(1)
    )
    promo = rng.random((count, weeks)) < 0.2
    sales = level * (1 + peaks * (np.arange(weeks) % 52 == 24)) * rng.normal(1, 0.03, level.shape)
    cells = {"store": np.repeat(np.arange(1, count + 1), weeks), "date": np.tile(dates, count)}
    return pd.DataFrame(cells | {"promo": 1 * promo.ravel(), "sales": (sales + 40 * promo).ravel()})


GRADES = ["poor", "fair", "good", "top"]


def loans(labels=300, rows=700, draw=0):
    """Income and grade help, debt hurts, age helps and then hurts, and `a` and `b` interact."""
    rng = np.random.default_rng(draw)
    table = pd.DataFrame(
        {
            "income": rng.lognormal(3.5, 0.5, rows).round(1),
            "debt": rng.exponential(1, rows).round(2),
            "age": rng.integers(20, 70, rows),
            "grade": rng.choice(GRADES, rows),
            "owner": rng.random(rows) < 0.4,
            "a": rng.normal(size=rows),
            "b": rng.normal(size=rows),
            "branch": rng.choice(["east", "west"], rows),
        }
    )
    score = 2 * np.log(table["income"] / 33) - 0.8 * table["debt"] + table["a"] * table["b"]
    score += 0.5 * table["grade"].map(GRADES.index) + 0.3 * table["owner"]
    score -= ((table["age"] - 45) / 15) ** 2
    noisy = score + rng.logistic(size=rows)
    targets = {
        "repaid": np.where(noisy > -0.5, "yes", "no"),
        "limit": 10 + noisy,
        "visits": rng.poisson(np.exp(score.clip(-4, 4) / 2)),
        "tier": np.array(["deny", "refer", "accept"])[np.digitize(noisy, [-2, 0.3])],
    }
    table["income"] = table["income"].mask(rng.random(rows) < 0.05)
    labeled = np.arange(rows) < labels
    return table.assign(**{name: pd.Series(own).where(labeled) for name, own in targets.items()})


def lending(target, table=None, **keywords):
    """A quick study of one of those targets."""
    others = sorted({"repaid", "limit", "visits", "tier"} - {target})
    table = (loans() if table is None else table).drop(columns=others)
    return quick(table, target=target, **{"max_models": 10} | keywords)
