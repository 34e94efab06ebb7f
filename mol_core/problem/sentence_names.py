"""How a sentence model is named: a folder, or a Hugging Face repository as NAME[@REVISION]."""

from importlib.util import find_spec
from pathlib import PureWindowsPath

SUGGESTED = "Xenova/all-MiniLM-L6-v2"
# A folder has no commit, so its revision is this and the checksum of its graph.
OF_FOLDER = "sha256:"


def is_installed() -> bool:
    return all(map(find_spec, ("tokenizers", "huggingface_hub")))


def public(name: str) -> str:
    """Without the path to a folder, which tells of its machine. Windows' split at either slash."""
    path = PureWindowsPath(name)
    return path.name if path.anchor or len(path.parts) > 2 else name


def pinned(name: str, revision: str) -> str:
    """What names the very same model on another machine."""
    if revision.startswith(OF_FOLDER):
        return PureWindowsPath(name).name
    return f"{name.partition('@')[0]}@{revision}"
