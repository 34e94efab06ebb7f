"""The process of one background job. Its argument is the job's folder.

It writes one JSON object a line to the server. The server holds the other end of its standard
input and never writes to it, so the input ends exactly when the server does, however it dies.
"""

import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mol_core.errors import InputError
from mol_core.learning.progress import Progress
from mol_core.page.labels import in_form_words

RECIPE, ORDER, TABLES, STUDY = "recipe.json", "order.json", "tables", "study"


@dataclass(frozen=True)
class Order:
    """Update the study with this `id` in the folder `source`, `in_place` or into a new one.

    kept: the sections of a tab's ledger, whose decisions are made again too.
    keywords: of `Study.update`, as they are. changed: those to take from `recipe`.
    """

    source: str
    id: str
    in_place: bool
    kept: dict[str, Any] = field(default_factory=dict)
    keywords: dict[str, Any] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)


def _update(order: Order, new: Path, report: Progress, tell: Callable[..., None]) -> None:
    from mol_core.dashboard.shell.library import load
    from mol_core.problem.recipe_file import recipe_from
    from mol_core.record.folder import id_in
    from mol_core.record.ledger import DECISIONS, VIEWS
    from mol_core.study.study import record_of

    def check_unchanged() -> None:
        if id_in(source) != order.id:
            raise InputError("The study was replaced meanwhile; look at it, and start again.")

    source = Path(order.source)
    check_unchanged()
    study, recipe = load(source), order.changed and recipe_from(order.recipe)
    for name, entry in order.kept.get(DECISIONS, {}).items():
        study.keep(name, study.choice(**entry))
    record_of(study).archive.ledger[VIEWS].update(order.kept.get(VIEWS, {}))
    # An answer that was removed is there as its default.
    changes = {key: getattr(recipe, key) for key in order.changed}
    newer = study.update(progress=report, **order.keywords, **changes)
    if order.in_place:
        check_unchanged()
        tell(id=record_of(newer).archive.id)
    newer.save(source if order.in_place else new)


def _end_with_the_server(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def _watch_the_server() -> None:
    """On Windows, loading a library such as NumPy hangs while a thread reads standard input.

    So this comes after the libraries, and moves the pipe aside for those that are loaded later.
    """
    pipe = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    threading.Thread(target=_end_with_the_server, args=[pipe], daemon=True).start()


def main(folder: Path) -> int:
    # What a library prints goes to the server's log, and not among the messages.
    server = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def tell(**message: object) -> None:
        os.write(server, json.dumps(message).encode() + b"\n")

    def report(stage: str, done: float) -> None:
        tell(stage="Saving" if done == 1 else stage, done=min(done, 0.99))

    try:
        from mol_core.problem.recipe_file import recipe_from
        from mol_core.study.learn import learn_recipe

        _watch_the_server()
        # The study then remembers its tables by the names that their owner knows.
        os.chdir(folder / TABLES)
        if (folder / ORDER).exists():
            _update(
                Order(**json.loads((folder / ORDER).read_bytes())), folder / STUDY, report, tell
            )
        else:
            recipe = recipe_from(json.loads((folder / RECIPE).read_bytes()))
            learn_recipe(recipe, progress=report).save(folder / STUDY)
    except InputError as error:
        tell(cause=in_form_words(error))
    except Exception as error:
        traceback.print_exc()
        tell(cause=f"{type(error).__name__}: {error}. The server's log has more.")
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
