"""A pretrained sentence model, run in ONNX Runtime. Only its data files are read, never code."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import getmembers, isclass
from pathlib import Path
from typing import Any

import numpy as np

from mol_core.errors import InputError, Option, cause_of
from mol_core.learning.features.design import row_slices
from mol_core.learning.teachers.sentences.hub import GRAPHS, TOKENIZER, graph_in, snapshot
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.sentence_names import OF_FOLDER, SUGGESTED, is_installed

# Texts of about one length go together, until they have so many tokens.
BATCH_TOKENS = 1024
# Where a model states no limit.
USUAL_TOKENS = 512
# No token is as long, so a text is cut to the limit times this before it is tokenized.
TOKEN_CHARACTERS = 50
TOKENIZED_AT_ONCE = 2048

#: By their names in sentence-transformers. From (n, tokens, d) states and a mask that is true on
#: the tokens that count, to (n, d).
POOLINGS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "cls": lambda states, mask: states[np.arange(len(mask)), mask.argmax(axis=1)],
    "max": lambda states, mask: np.where(mask[..., None], states, -np.inf).max(axis=1),
    "mean": lambda states, mask: _average(states, mask),
    "mean_sqrt_len_tokens": lambda states, mask: (
        _average(states, mask) * np.sqrt(mask.sum(axis=1))[:, None]
    ),
    "weightedmean": lambda states, mask: _average(states, mask * _positions(mask)),
    "lasttoken": lambda states, mask: states[
        np.arange(len(mask)), (mask * _positions(mask)).argmax(axis=1)
    ],
}


@dataclass(frozen=True, eq=False)
class SentenceModel:
    """`revision` is the repository's commit, or the SHA-256 of a folder's graph.

    unpooled: how many tokens at the start are the prompt's, if the pooling leaves those out.
    """

    name: str
    revision: str
    tokenizer: Any
    session: Any
    poolings: tuple[str, ...]
    limit: int
    prompt: str
    unpooled: int
    lower: bool

    def vectors(
        self, texts: Sequence[str], mapper: Mapper = map, report: Callable[[float], object] = float
    ) -> np.ndarray:
        """(n, d) of length 1. `report` takes the share that is done."""
        order = np.argsort([-len(text) for text in texts], kind="stable")
        parts, done = [], 0
        try:
            for part in mapper(self._run, self._batches([texts[at] for at in order])):
                parts.append(part)
                report((done := done + len(part)) / len(texts))
        except _failures() as error:
            raise _unusable(self.name, error) from error
        return np.vstack(parts)[np.argsort(order)]

    def _batches(self, texts: list[str]) -> Any:
        batch: list[list[int]] = []
        for part in row_slices(len(texts), TOKENIZED_AT_ONCE):
            cut = (text[: self.limit * TOKEN_CHARACTERS] for text in texts[part])
            whole = [self.prompt + (text.lower() if self.lower else text) for text in cut]
            for encoding in self.tokenizer.encode_batch(whole):
                batch.append(encoding.ids)
                if len(batch) * max(map(len, batch)) >= BATCH_TOKENS:
                    yield batch
                    batch = []
        if batch:
            yield batch

    def _run(self, batch: list[list[int]]) -> np.ndarray:
        lengths = np.array(list(map(len, batch)))
        mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        ids = np.zeros(mask.shape, dtype=np.int64)
        ids[mask] = np.concatenate(batch)
        known = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, dtype=np.int64)[1],
        }
        asked = {node.name for node in self.session.get_inputs()}
        feed = {name: array for name, array in known.items() if name in asked}
        (found,) = self.session.run([_output(self.session).name], feed)
        if found.ndim > 2:
            # A text without a token of its own keeps the prompt's last.
            pooled = mask & (_positions(mask) > np.minimum(self.unpooled, lengths - 1)[:, None])
            found = np.hstack([POOLINGS[name](found, pooled) for name in self.poolings])
        if not np.isfinite(found).all():
            raise ValueError("its vectors are not finite")
        length = np.linalg.norm(found, axis=1, keepdims=True)
        return np.asarray(found / np.maximum(length, 1e-12), dtype=np.float32)


def _positions(mask: np.ndarray) -> np.ndarray:
    return np.arange(1, mask.shape[1] + 1)


def _average(states: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return np.asarray(np.einsum("ntd,nt->nd", states, shares))


def _output(session: Any) -> Any:
    """A graph that pools by itself has the sentence's vector beside those of the tokens."""
    outputs = session.get_outputs()
    return next((node for node in outputs if node.name == "sentence_embedding"), outputs[0])


def open_model(name: str) -> SentenceModel:
    """`name` is a folder, or else a Hugging Face repository, perhaps as NAME@REVISION."""
    if not is_installed():
        raise InputError(
            f"{Option('sentence_model')} needs two more packages; "
            'install the extra: pip install ".[text]".'
        )
    local = Path(name).expanduser().is_dir()
    folder = Path(name).expanduser() if local else snapshot(name)
    graph = graph_in(folder)
    if graph is None or not (folder / TOKENIZER).is_file():
        raise InputError(
            f"The sentence model {name!r} lacks {TOKENIZER if graph else GRAPHS[0]}; "
            "name one that was exported to ONNX, as in ",
            Option("sentence_model", SUGGESTED),
            ".",
        )
    try:
        return _loaded(name, _checksum(graph) if local else folder.name, folder, graph)
    except Exception as error:  # Before version 1, tokenizers raises this very class.
        raise _unusable(name, error) from error


def _checksum(graph: Path) -> str:
    with graph.open("rb") as file:
        return OF_FOLDER + hashlib.file_digest(file, "sha256").hexdigest()


def _loaded(name: str, revision: str, folder: Path, graph: Path) -> SentenceModel:
    import onnxruntime

    def settings(file: str) -> Any:
        return json.loads((folder / file).read_bytes()) if (folder / file).is_file() else {}

    # For a program that had imported the library before this package.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Our threads take a batch each.
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    modules = {step["type"].rpartition(".")[2]: step["path"] for step in settings("modules.json")}
    others = modules.keys() - {"Transformer", "Pooling", "Normalize"}
    if others and len(_output(session).shape) != 2:
        raise ValueError(f"its graph lacks the {min(others)} layer that follows the pooling")
    pooling = settings(f"{modules.get('Pooling', '1_Pooling')}/config.json")

    described, own = settings(TOKENIZER), settings("sentence_bert_config.json")
    limits = (
        own.get("max_seq_length") or (described.get("truncation") or {}).get("max_length"),
        settings("tokenizer_config.json").get("model_max_length"),
        settings("config.json").get("max_position_embeddings"),
    )
    # A tokenizer without a limit states 1e30.
    limit = int(min((most for most in limits if most and most < 1e9), default=USUAL_TOKENS))
    tokenizer = _tokenizer(described, limit)
    usage = settings("config_sentence_transformers.json")
    prompt = (usage.get("prompts") or {}).get(usage.get("default_prompt_name")) or ""
    lower, unpooled = bool(own.get("do_lower_case")), 0
    if prompt and not pooling.get("include_prompt", True):
        ids = tokenizer.encode_batch([prompt])[0].ids
        special = {token["id"] for token in described["added_tokens"] if token["special"]}
        # A token that closes the prompt alone comes after the text here.
        unpooled = len(ids) - len(special.intersection(ids[-1:]))
    return SentenceModel(
        name, revision, tokenizer, session, _poolings(pooling), limit, prompt, unpooled, lower
    )


def _tokenizer(described: dict[str, Any], limit: int) -> Any:
    """Version 1 of the library has another interface than those before it, and the same file."""
    from tokenizers import Tokenizer

    cut = {"max_length": limit, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    tokenizer = Tokenizer.from_str(json.dumps(described | {"padding": None, "truncation": cut}))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _poolings(settings: dict[str, Any]) -> tuple[str, ...]:
    """The settings name modes, or else have a switch for each. Without any, it is the mean."""
    named = np.atleast_1d(settings.get("pooling_mode") or []).tolist()
    if unknown := set(named) - POOLINGS.keys():
        raise ValueError(f"its pooling is {min(unknown)!r}")
    switched = [
        mode
        for mode in POOLINGS
        if any(settings.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
    ]
    return tuple(named or switched or ["mean"])


def _failures() -> tuple[type[Exception], ...]:
    from onnxruntime.capi import onnxruntime_pybind11_state as state

    own = [kind for _, kind in getmembers(state, isclass) if issubclass(kind, Exception)]
    return (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, *own)


def _unusable(name: str, error: Exception) -> InputError:
    return InputError(
        f"The sentence model {name!r} cannot be run ({cause_of(error)[:200]}); get a fresh copy, "
        "or name another, as in ",
        Option("sentence_model", SUGGESTED),
        ".",
    )
