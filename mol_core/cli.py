"""The `paretoscope` command: its arguments. The work is in `commands`, imported when it is run."""

import argparse
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from mol_core import __version__
from mol_core.errors import InputError, as_flag, spelled

BAD_INPUT = 2
# Python's own 1 would read as a failed check.
CRASHED = 4
INTERRUPTED = 130
REPEATED: dict[str, Any] = {"action": "append"}
COLUMNS: dict[str, Any] = REPEATED | {"metavar": "COLUMN"}


class _Once(argparse.Action):
    """The last value counts, so that a script can override its own defaults. But it says so."""

    def __call__(self, _: Any, given: argparse.Namespace, value: Any, flag: Any = None) -> None:
        if self.dest in vars(given).setdefault("flags", set()):
            print(f"Note: {flag} is given more than once; only the last counts.", file=sys.stderr)
        given.flags.add(self.dest)
        setattr(given, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="paretoscope",
        description="Learn every trade-off of one model with several objectives. With no command, "
        "open the dashboard on the demos and on ./studies.",
    )
    parser.add_argument("--version", action="version", version=f"paretoscope {__version__}")
    _serving(parser, top=True)
    parser.set_defaults(run="serve.serve", folder=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, run: str, summary: str, study: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        if study:
            sub.add_argument("study", metavar="STUDY", help="a folder that `fit` wrote")
        return sub

    serve = command("serve", "serve.serve", "open the dashboard")
    serve.add_argument("folder", nargs="?", metavar="FOLDER", help="a study, or a folder of them")
    _serving(serve, top=False)
    sample = command("sample", "sample.sample", "write a demo's table as CSV")
    sample.add_argument(
        "name",
        metavar="NAME",
        help="driving, cancer, screening, credit, tickets, intents or bakery",
    )
    _fitting(command("fit", "fit.fit", "learn a study from a table or a recipe"))
    front = command("front", "use.front", "write a study's front as CSV", study=True)
    front.add_argument(
        "--measure", action="extend", nargs="+", default=[], help="such as 'recall by sex'"
    )
    scores = command("scores", "use.scores", "write one model's measures as CSV", study=True)
    scores.add_argument(
        "--by", metavar="COLUMN", help="or as in 'age cut 25,60'; default: the rules'"
    )
    _choosing(scores)
    export = command("export", "use.export", "write one model to a file", study=True)
    export.add_argument(
        "--out",
        required=True,
        metavar="FILE",
        help=".joblib, .skops, .onnx; .zip for a bundle; .html for the page",
    )
    export.add_argument(
        "--allow-rows", action="store_true", help="even if the model holds training rows"
    )
    _choosing(export)
    predict = command("predict", "use.predict", "write a table with predictions as CSV", study=True)
    predict.add_argument("table", metavar="TABLE")
    predict.add_argument(
        "--reasons", type=int, default=0, metavar="N", help="add the N columns that mattered most"
    )
    _choosing(predict)
    _reading(predict)
    verdicts = "exit with 0 if a model holds on new rows, 1 if it fails, 3 if it cannot be judged"
    check = command("check", "check.check", verdicts)
    check.add_argument("study", metavar="STUDY", help="a folder that `fit` wrote, or a bundle")
    check.add_argument("table", metavar="TABLE", help="with labels or without")
    _choosing(check)
    _reading(check)
    keep = command("keep", "loop.keep", "give a decision a name in its study", study=True)
    keep.add_argument("name", metavar="NAME", help="what --decision then takes")
    keep.add_argument("--remove", action="store_true", help="free the name; its model keeps its id")
    _choosing(keep)
    sheet = "write unlabeled rows that a decision needs labels for, as CSV"
    to_label = command("to-label", "loop.to_label", sheet, study=True)
    to_label.add_argument("--rows", type=int, required=True, metavar="N", help="how many")
    _choosing(to_label)
    again = "learn a study again with new rows or labels, and say whether to switch models"
    _updating(command("update", "loop.update", again, study=True))
    command("advise", "advise.advise", "say whether more data would help a study", study=True)
    reproduce = command("reproduce", "reproduce.reproduce", "run the method's experiments")
    add = reproduce.add_argument
    add("--out", default="experiments", metavar="FOLDER", help="default: ./experiments")
    add("--seed", type=int, default=0, metavar="N", help="default 0")
    return parser


def _serving(parser: argparse.ArgumentParser, *, top: bool) -> None:
    def default(value: object) -> Any:
        return value if top else argparse.SUPPRESS

    add = parser.add_argument
    add(
        "--port", type=int, metavar="N", default=default(None), help="default: first free from 8501"
    )
    add("--host", metavar="H", default=default("127.0.0.1"), help="default: this machine only")
    add("--public-url", metavar="URL", default=default(None), help="that of a proxy in front")
    add(
        "--token",
        metavar="TEXT",
        default=default(None),
        help="what visitors must show; default: PARETOSCOPE_TOKEN, or off loopback a new one",
    )
    add("--read-only", action="store_true", default=default(False), help="write nothing")
    add(
        "--sentence-model",
        metavar="NAME_OR_FOLDER",
        default=default(None),
        help="the one that New study offers, or none; default: an English one",
    )


def _fitting(parser: argparse.ArgumentParser) -> None:
    # A flag that is not given leaves the recipe's value, or the default of `learn`.
    parser.add_argument("table", metavar="TABLE", help="CSV, Parquet, Excel, or a recipe (.toml)")
    parser.add_argument("--out", required=True, metavar="STUDY", help="the folder to write")
    switch: dict[str, Any] = {"action": "store_const", "const": True}

    add = parser.add_argument_group("objectives").add_argument
    add("--target", **COLUMNS, help="what to predict; enough by itself, or repeat it for several")
    add("--per", **COLUMNS, help="one objective per value; repeat it for the combinations")
    add("--per-class", **switch, help="one objective per class")
    add("--per-side", **switch, help="of a number: one objective for too high, and one for too low")
    add("--positive", metavar="CLASS", help="the class that recall, precision and costs are about")
    add("--loss", help="square, log, poisson, gamma or tweedie:POWER; default: by the target")
    add(
        "--class-shares",
        metavar="CLASS=SHARE,...",
        help="true shares, if sampled by class; by group, GROUP/CLASS=SHARE",
    )

    add = parser.add_argument_group("rows and features").add_argument
    add("--unlabeled", metavar="TABLE", help="more rows, without labels")
    add("--unlabeled-sheet", metavar="NAME", help="its sheet, if it is a workbook")
    add("--missing-target", **REPEATED, metavar="CELL", help="a label that means none, such as -1")
    add("--ignore", **COLUMNS, help="a column that is not a feature; repeatable")
    add("--free-text", **COLUMNS, help="a column whose words are features; repeatable")
    add("--teacher-only", **COLUMNS, help="teachers see it, and the model does not; repeatable")
    add("--use-group", **switch, help="let the model see the group column")

    add = parser.add_argument_group("learning").add_argument
    add("--model", help="auto (default), linear, additive, polynomial, smooth or trees")
    ordered: dict[str, Any] = REPEATED | {"metavar": "COLUMN[=LOW,...,HIGH]"}
    add("--increasing", **ordered, help="the prediction, or the class sought, only rises with it")
    add("--decreasing", **ordered, help="or only falls; categories come in order; repeatable")
    add("--build-on", metavar="COLUMN", help="predictions of today's model; learn a correction")
    add("--degree", type=int, metavar="N", help="of the polynomial model")
    add("--teacher", help="auto (default) or linear")
    add("--sentence-model", metavar="NAME_OR_FOLDER", help="teachers read free text through it")
    add("--method", help="auto (default), pseudo-label or supervised")
    add("--min-weight", type=float, metavar="W", help="the least weight; default 0.01")
    add("--max-models", type=int, metavar="N", help="the cache's budget; default 2000")
    add("--tolerance", type=float, metavar="SHARE", help="the cache's goal; default 0.001 or 0.01")
    add("--seed", type=int, metavar="N", help="default 0")
    add("--jobs", type=int, metavar="N", help="default: one per core")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, for pools past one machine")

    add = parser.add_argument_group("measuring").add_argument
    add("--keep-together", metavar="COLUMN", help="one fold per value, as for a patient; or none")
    add("--time", metavar="COLUMN", help="measure forward by this; default: the dates; or none")
    add("--test", metavar="TABLE", help="measure on this held-out table")
    add("--test-sheet", metavar="NAME", help="its sheet, if it is a workbook")
    add("--baseline", **COLUMNS, help="predictions of today's model, to show beside the front")
    _reading(parser)


def _updating(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", nargs="?", metavar="TABLE", help="new rows, new labels or both")
    add(
        "--key", **COLUMNS, help="what names a row, or none; default: a sheet's row, or equal cells"
    )
    add("--unlabeled", metavar="TABLE", help="more rows; a study that sampled its pool needs it")
    add("--unlabeled-sheet", metavar="NAME", help="its sheet, if it is a workbook")
    add("--sentence-model", metavar="NAME_OR_FOLDER", help="if the study's own has moved")
    add("--out", metavar="STUDY", help="the folder to write; default: the study's own")
    add("--jobs", type=int, metavar="N", help="default: as the study was learned")
    add("--trust", action="store_true", help="load the study's own estimators, which can run code")
    _reading(parser)


def _reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a file").add_argument
    add("--missing", **REPEATED, metavar="CELL", help="a placeholder for an empty cell; repeatable")
    add("--decimal", choices=["point", "comma"], help="the decimal mark")
    add("--dates", choices=["day-first", "month-first"], help="the order in 01/02/2024")
    add("--text", **COLUMNS, help="read this column as categories; repeatable")
    add("--header", metavar="NAME,...", type=lambda s: s.split(","), help="if the file has none")
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252, such as cp1250")


def _choosing(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which model (default: Balanced)").add_argument
    add("--decision", metavar="NAME", help="a kept decision, with its rules")
    add("--id", help="a model's id, from the front or the dashboard")
    add("--weights", metavar="NAME=W,...", help="an omitted objective has weight 0")
    add("--scalarizer", choices=["sum", "max"], help="default: sum")
    add("--scale", choices=["range", "excess", "raw"], help="default: the study's")
    add("--limit", **REPEATED, metavar="NAME=RISK", help="a cap on an estimated risk; repeatable")
    add("--rule", **REPEATED, help="such as 'recall>=0.9 by sex'; repeatable")
    add("--best", metavar="MEASURE", help="optimize this measure, in place of the weights")
    add("--confidence", metavar="P|none", help="that the rules hold on new rows; default 0.9")
    add("--positive", metavar="CLASS", help="the class that is sought; default: the study's")
    add("--costs", metavar="MISSED,ALARM", help="report money at these; or TOO_LOW,TOO_HIGH")
    add("--review-label", metavar="TEXT", help="what marks a case for a person; default: review")
    add("--answer", metavar="ID", help="as a card writes it: these options picked this model")
    add("--lock", **REPEATED, help="as a card writes it: a lock of the Explore page")
    add("--exact", action="store_true", help="solve this choice, and add it to the study")
    add(
        "--cutoff",
        type=float,
        metavar="P",
        help="predict --positive, or the second class, from this probability on; alone, with "
        "the Pooled model",
    )
    add("--trust", action="store_true", help="load the study's own estimators, which can run code")


def main(argv: Sequence[str] | None = None) -> int:
    status = 0
    try:
        arguments = build_parser().parse_args(argv)
        # A check that is cut short has not passed.
        status = CRASHED if arguments.run == "check.check" else 0
        module, function = arguments.run.split(".")
        status = getattr(import_module(f"mol_core.commands.{module}"), function)(arguments)
        sys.stdout.flush()
    except InputError as error:
        print("paretoscope:", *spelled(error, as_flag).splitlines(), file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("paretoscope: Memory ran out; use fewer rows or columns.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would flush once more on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception:
        traceback.print_exc()
        return CRASHED
    return int(status or 0)


if __name__ == "__main__":
    sys.exit(main())
