"""Simulated tables with a known truth."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

DRIVING_TARGETS = ("safety", "efficiency", "comfort")
#: The standard deviation of a speed label, in km/h.
DRIVING_NOISE = 4.0
BAKERY_DAYS = 396
SAVINGS = ("nothing", "little", "some", "much")
WEEK = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def driving_situations(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "speed_limit": rng.choice([50.0, 70.0, 90.0, 110.0, 130.0], rows),
            "curvature": rng.beta(1.5, 3, rows).round(3),
            "rain": rng.beta(1, 3, rows).round(3),
            "traffic": rng.beta(2, 2, rows).round(3),
            "roughness": rng.beta(1.5, 3, rows).round(3),
            "light": rng.choice(["day", "night"], rows, p=[0.7, 0.3]),
        }
    )


def driving_truth(situations: pd.DataFrame) -> pd.DataFrame:
    """The speed in km/h that each objective would choose alone."""
    s, night = situations, situations["light"] == "night"
    return pd.DataFrame(
        {
            "safety": s.speed_limit * (0.9 - 0.4 * s.rain - 0.15 * s.curvature) - 8 * night,
            "efficiency": 20 + s.speed_limit * (1 - 0.45 * s.traffic),
            "comfort": 45 + 0.55 * s.speed_limit - 55 * s.curvature - 35 * s.roughness,
        }
    )


def driving(labels: int = 150, rows: int = 2500, seed: int = 0) -> pd.DataFrame:
    """Road situations. Each objective has its own `labels` rows with a preferred speed."""
    rng = np.random.default_rng(seed)
    table = driving_situations(rows, rng)
    for name, speed in driving_truth(table).items():
        noisy = (speed + rng.normal(0, DRIVING_NOISE, rows)).round(1)
        table[name] = noisy.where(rng.permutation(rows) < labels)
    return table


def screening(labels: int = 800, rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Patients of two clinics. The rural one sees more disease, through a noisier marker."""
    rng = np.random.default_rng(seed)
    rural = rng.random(rows) < 0.4
    age = rng.normal(np.where(rural, 61, 52), 11).clip(25, 90)
    smoker = rng.random(rows) < np.where(rural, 0.35, 0.18)
    sick = rng.random(rows) < expit(-1.7 + 0.05 * (age - 55) + 0.8 * smoker + 0.5 * rural)
    marker = rng.normal(4 + 2.0 * sick - 0.7 * rural, np.where(rural, 1.5, 1.0))
    table = pd.DataFrame(
        {
            "age": age.round(),
            "smoker": np.where(smoker, "yes", "no"),
            "marker": marker.round(2),
            "blood_pressure": rng.normal(105 + 0.4 * age + 9 * sick, 12).round(),
            "clinic": np.where(rural, "rural", "urban"),
            "diagnosis": np.where(sick, "sick", "healthy"),
        }
    )
    table["blood_pressure"] = table["blood_pressure"].mask(rng.random(rows) < 0.08)
    table["diagnosis"] = table["diagnosis"].where(rng.permutation(rows) < labels)
    return table


def bakery_quantile(days: pd.DataFrame, level: float | np.ndarray) -> np.ndarray:
    """The true quantile of the demand. It is lognormal, and less certain on a weekend."""
    weekend = days["day"].isin(WEEK[5:])
    median = (60 + 140 * expit((days["temperature"] - 14) / 4)) * np.exp(
        0.15 * weekend + 0.1 * (days["offer"] == "yes") - 0.2 * days["rain"]
    )
    return np.asarray(median * np.exp(np.where(weekend, 0.24, 0.12) * ndtri(level)))


def bakery(labels: int = 600, rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Thirteen months of a chain's shops. On some days, all who asked for bread were counted."""
    rng, elapsed = np.random.default_rng(seed), np.arange(rows) * BAKERY_DAYS // rows
    date = pd.Timestamp("2025-01-01") + pd.to_timedelta(elapsed, "D")
    season = 14 - 11 * np.cos(2 * np.pi * (elapsed - 20) / 365)
    days = pd.DataFrame(
        {
            "date": date,
            "temperature": rng.normal(season, 4).round(1),
            "rain": rng.beta(1, 3, rows).round(2),
            "day": np.array(WEEK)[date.day_of_week],
            "offer": rng.choice(["no", "yes"], rows, p=[0.8, 0.2]),
        }
    )
    loaves = bakery_quantile(days, rng.random(rows)).round()
    return days.assign(loaves=np.where(rng.permutation(rows) < labels, loaves, np.nan))


def credit(labels: int = 1200, rows: int = 5000, seed: int = 0) -> pd.DataFrame:
    """Applicants for a loan. Women earn less here, and at equal figures repay as often as men."""
    rng = np.random.default_rng(seed)
    woman = rng.random(rows) < 0.45
    years = rng.gamma(2, np.where(woman, 3.0, 3.6)).round()
    income = np.exp(rng.normal(10.6 - 0.3 * woman + 0.02 * years, 0.4)).round(-2)
    debt, late = rng.beta(2, 5, rows).round(2), rng.poisson(0.5, rows)
    savings = rng.choice(len(SAVINGS), rows, p=[0.35, 0.3, 0.2, 0.15])
    housing = rng.choice(["rents", "owns", "with family"], rows, p=[0.5, 0.35, 0.15])
    score = 1.8 * np.tanh(np.log(income / 38_000) / 0.6) - 7 * np.maximum(debt - 0.3, 0)
    score += 0.3 * np.sqrt(years) - 1.1 * np.sqrt(late) + 0.35 * savings + 0.4 * (housing == "owns")
    table = pd.DataFrame(
        {
            "income": income,
            "debt_share": debt,
            "years_employed": years,
            "late_payments": late,
            "savings": np.array(SAVINGS)[savings],
            "housing": housing,
            "sex": np.where(woman, "female", "male"),
            "repaid": np.where(rng.random(rows) < expit(score), "yes", "no"),
        }
    )
    return table.assign(repaid=table["repaid"].where(rng.permutation(rows) < labels))
