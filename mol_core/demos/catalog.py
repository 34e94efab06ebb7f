"""The demos: tables that need no download, each with what to learn from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mol_core.demos import simulated, tickets


@dataclass(frozen=True)
class Demo:
    """`keywords` are those of `learn`. `view` is the address that Explore opens at."""

    title: str
    description: str
    credit: str
    table: Callable[[], pd.DataFrame]
    keywords: Mapping[str, Any]
    view: str = ""


def _cancer() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    bundled = load_breast_cancer(as_frame=True)
    return bundled.data.assign(diagnosis=bundled.target_names[bundled.target])


REVIEW = "show=pair&across=review_rate&up=accuracy"
DEMOS = {
    "driving": Demo(
        "Driving (simulated)",
        "A car picks one speed, and safety, efficiency and comfort would each pick another.",
        "Simulated data.",
        simulated.driving,
        {"target": simulated.DRIVING_TARGETS},
    ),
    "cancer": Demo(
        "Missed cancers against false alarms",
        "A linear model of breast biopsies. Missing fewer cancers raises more false alarms.",
        "Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian (1995), as "
        "bundled with scikit-learn.",
        _cancer,
        {"target": "diagnosis", "per_class": True, "model": "linear", "teacher": "linear"},
    ),
    "screening": Demo(
        "Screening at two clinics (simulated)",
        "One test for a rural and an urban clinic, with missed cases and false alarms at each.",
        "Simulated data.",
        simulated.screening,
        {"target": "diagnosis", "per": "clinic", "per_class": True},
    ),
    "credit": Demo(
        "Loans that can be explained (simulated)",
        "One curve per column, and more income never hurts. Fewer bad loans mean more refusals.",
        "Simulated data.",
        simulated.credit,
        {
            "target": "repaid",
            "per": "sex",
            "per_class": True,
            "model": "additive",
            "increasing": ["income", "years_employed", f"savings={','.join(simulated.SAVINGS)}"],
            "decreasing": ["debt_share", "late_payments"],
        },
    ),
    "tickets": Demo(
        "Urgent support tickets (simulated)",
        "A model reads each message. It sorts the clear ones, and a person takes the rest.",
        "Simulated data, put together from model-written phrases.",
        tickets.tickets,
        {"target": "priority", "free_text": "message"},
        REVIEW,
    ),
    "intents": Demo(
        "Routing tickets to 18 queues (simulated)",
        "At an accuracy of 95%, how many can the model route, with a person taking the rest?",
        "Simulated data, put together from model-written phrases.",
        tickets.intents,
        {"target": "intent", "free_text": "message"},
        f"{REVIEW}&rule=accuracy>=0.95",
    ),
    "bakery": Demo(
        "Loaves to bake (simulated)",
        "A bakery plans each day's loaves. Baking more loses fewer sales, and wastes more bread.",
        "Simulated data.",
        simulated.bakery,
        {"target": "loaves", "per_side": True, "ignore": "date"},
    ),
}
