"""`paretoscope advise`."""

from argparse import Namespace

from mol_core.analysis.advice import advice
from mol_core.analysis.advice.remedies import METHOD, remedy_table
from mol_core.errors import as_flag, spelled
from mol_core.learning.progress import reporting
from mol_core.study.study import Study, record_of

CURVES = "Learning curves: the measured risk of {}, and its change from having all of the data"


def advise(arguments: Namespace) -> None:
    record = record_of(Study.load(arguments.study))
    with reporting(True) as report:
        found = advice.advise(record, report)
    formats = dict.fromkeys(("change", "low", "high"), "{:+z.1%}".format)
    formats |= {"share": "{:.0%}".format, "risk": "{:.4g}".format}
    print(
        f"{found.verdict.headline}\n{spelled(found.verdict.reason, as_flag)}",
        remedy_table(found.remedies, as_flag).to_string(index=False),
        "\n".join([METHOD, *(f"Note: {spelled(note, as_flag)}" for note in found.notes)]),
        f"{CURVES.format(advice.subject(record))}\n"
        f"{found.curves.to_string(index=False, formatters=formats)}",
        sep="\n\n",
    )
