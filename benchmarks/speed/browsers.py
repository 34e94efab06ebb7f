"""Time from a slider's release to the updated page, with 1 and with 20 browsers on one study.

    python -m benchmarks.speed.browsers [--browsers 20] [--rounds 10]

The marker and the numbers have moved before the release. What is timed is the rest: the trip to
the server, and its answer on the page. All browsers release at the same instant, which is the
worst case, and they share this machine's cores with the server.
"""

import argparse
import time

import numpy as np
import psutil
from playwright.sync_api import Page

from benchmarks.browsing import chromium, opened, serving, simulated_study, summary

# Long enough for every browser to have moved its slider before any lets go.
LEAD_SECONDS_EACH = 0.1

RELEASE = """([weight, when]) => {
    const root = document.querySelector(".ps");
    const slider = root.querySelector("input[type=range]");
    slider.value = weight;
    slider.dispatchEvent(new Event("input"));
    const { model } = root.querySelector(".ps-model").dataset;
    window.elapsed = new Promise((resolve) => setTimeout(() => {
        const start = performance.now();
        const observer = new MutationObserver(() => {
            if (root.dataset.reported !== model) return;
            observer.disconnect();
            resolve(performance.now() - start);
        });
        observer.observe(root, { attributeFilter: ["data-reported"] });
        slider.dispatchEvent(new Event("change"));
    }, when - Date.now()));
}"""


def release_together(pages: list[Page], weight: float) -> list[float]:
    when = 1000 * (time.time() + LEAD_SECONDS_EACH * (len(pages) + 2))
    for page in pages:
        page.evaluate(RELEASE, [weight, when])
    return [page.evaluate("window.elapsed") for page in pages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browsers", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=10)
    arguments = parser.parse_args()
    study = simulated_study(objectives=8, models=2000)
    print(f"A simulated study of {len(study.front):,} models and {len(study.names)} objectives.\n")
    print("| Browsers | Median, ms | 95th percentile, ms | Server's memory, MiB |")
    print("|---|---|---|---|")
    with serving(study) as (url, pid), chromium() as browser:
        pages: list[Page] = []
        for count in (1, arguments.browsers):
            pages += [opened(browser, url) for _ in range(count - len(pages))]
            # Far apart, so that every release is on another model than the last.
            weights = np.resize([0.9, 0.3], 2 * (arguments.rounds // 2))
            times = [ms for weight in weights.tolist() for ms in release_together(pages, weight)]
            memory = psutil.Process(pid).memory_info().rss / 2**20
            print(f"| {count} | {summary(times)} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
