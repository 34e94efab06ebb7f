"""Tables to forecast, as their past and the rows that follow. All but the flights are simulated."""

import numpy as np
import pandas as pd

KINDS = ("steady", "holidays", "own seasons", "own trends", "random walks", "flights")
STORES, WEEKS, AHEAD = 45, 156, 14
YEAR = 52.18


def trend(noise, seed):
    rng, day = np.random.default_rng(seed), np.arange(790)
    promo = rng.random(len(day)) < 0.2
    sales = 100 + 0.3 * day + 15 * promo + rng.normal(0, noise, len(day))
    table = pd.DataFrame({"day": day, "promo": promo.astype(int), "sales": sales})
    return table[:700], table[700:]


def stores(kind, seed, folder):
    """Weekly sales of numbered stores, and a season that reaches back into the past."""
    if kind == "flights":
        return _flights(folder, seed)
    rng, week, each = np.random.default_rng(seed), np.arange(WEEKS), (STORES, 1)
    dates = pd.date_range("2010-02-05", periods=WEEKS, freq="7D")
    number, shape = dates.isocalendar().week.to_numpy(int), (STORES, WEEKS)
    turn = 2 * np.pi * week / YEAR
    peaks = 0.4 * (number == 47) + 0.3 * (number == 50) + 0.7 * (number == 51)
    factor = {
        "steady": 1,
        "holidays": 1 + rng.uniform(0.5, 1.5, each) * peaks,
        "own seasons": 1 + 0.25 * np.sin(turn + rng.uniform(0, 2 * np.pi, each)),
        "own trends": 1 + rng.normal(0, 0.002, each) * week,
        "random walks": np.exp(rng.normal(0, 0.03, shape).cumsum(axis=1)),
    }[kind]
    level = rng.lognormal(13.7, 0.6, each) * (1 + 0.06 * np.sin(turn))
    cells = {
        "store": np.arange(1, STORES + 1)[:, None],
        "date": dates.to_numpy(),
        "temperature": rng.normal(60, 8, each) - 20 * np.cos(turn) + rng.normal(0, 4, shape),
        "fuel": 2.7 + 0.008 * week + rng.normal(0, 0.1, each) + rng.normal(0, 0.03, WEEKS).cumsum(),
        "sales": level * factor * rng.normal(1, 0.04, shape),
    }
    table = pd.DataFrame({name: np.broadcast_to(own, shape).ravel() for name, own in cells.items()})
    past = table["date"] < dates[-AHEAD]
    return table[past], table[~past], pd.Timedelta(weeks=52)


def _flights(folder, seed):
    """Departures a day to each busy destination, with a number in place of its name."""
    flights = pd.read_parquet(folder / "flights.parquet")
    flights["date"] = pd.to_datetime(flights[["month", "day"]].assign(year=2013))
    counts = flights.groupby(["dest", "date"], observed=True).size().unstack(fill_value=0)
    counts = counts[counts.mean(axis=1) > 8].reset_index(drop=True).rename_axis("store")
    start = np.random.default_rng(seed).integers(365 - 174)
    parts = (counts[counts.columns[start:][own]] for own in np.s_[:160, 160:174])
    return *(part.stack().rename("sales").reset_index() for part in parts), pd.Timedelta(weeks=2)
