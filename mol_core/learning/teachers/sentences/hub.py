"""A sentence model's files from Hugging Face: from its cache, and only failing that downloaded."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mol_core.errors import InputError, Option, cause_of

GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
DOWNLOADED = ["*.json", *(graph + end for graph in GRAPHS for end in ("", "_data", ".data"))]
# For an answer to a question about a repository. The library limits the wait for files itself.
TIMEOUT_SECONDS = 20.0


def graph_in(folder: Path) -> Path | None:
    return next((folder / graph for graph in GRAPHS if (folder / graph).is_file()), None)


def snapshot(name: str) -> Path:
    """The folder of NAME or NAME@REVISION. Its own name is the commit."""
    import huggingface_hub

    repository, _, revision = name.partition("@")
    fetch = partial(
        huggingface_hub.snapshot_download,
        repository,
        revision=revision or None,
        allow_patterns=DOWNLOADED,
        tqdm_class=_Silent,
    )
    with suppress(OSError, ValueError):
        # Another library may have cached other files of the same repository.
        cached = Path(fetch(local_files_only=True))
        if graph_in(cached) and (cached / TOKENIZER).is_file():
            return cached
    hooks = huggingface_hub.get_session().event_hooks["request"]
    hooks.append(_limit_wait)
    try:
        return Path(fetch())
    except Exception as error:  # The hub, its HTTP client and its storage share no base class.
        raise InputError(
            f"The sentence model {name!r} is no folder, and could not be downloaded from Hugging "
            f"Face ({cause_of(error)[:200]}). Check the name and the connection, or name a folder "
            f"that holds a copy, as in {Option('sentence_model', 'FOLDER')}."
        ) from error
    finally:
        hooks.remove(_limit_wait)


def _limit_wait(request: Any) -> None:
    """`snapshot_download` takes no timeout, and switches that of its client off."""
    waits = request.extensions["timeout"]
    request.extensions["timeout"] = {step: wait or TIMEOUT_SECONDS for step, wait in waits.items()}


class _Silent(tqdm):
    """The study reports its own progress."""

    def __init__(self, *items: Any, **options: Any) -> None:
        super().__init__(*items, **options | {"disable": True})
