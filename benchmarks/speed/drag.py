"""Drag-to-paint time on the Explore page, in Chromium without a GPU.

    python -m benchmarks.speed.drag [--models 2000]

A real mouse drags a slider. The clock runs from the slider's input event until the frame that
shows it has been painted. One frame at 60 Hz is 16.7 ms.
"""

import argparse
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Page

from benchmarks.browsing import chromium, opened, serving, simulated_study, summary

STEPS = 120
VIEWS = {2: [None], 3: ["Triangle"], 8: ["All axes", "Two axes"]}
UNDER_A_RULE = {"rule": "recall>=0.7 by site", "across": "recall by site", "up": "accuracy"}
UNDER_A_RULE |= {"show": "pair"}

# A message posted from an animation frame arrives right after that frame's paint.
STOPWATCH = """() => {
    window.times = [];
    addEventListener("input", () => {
        const start = performance.now();
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => window.times.push(performance.now() - start);
        requestAnimationFrame(() => port2.postMessage(null));
    }, { capture: true });
}"""


def drag(page: Page, slider: int = 0) -> list[float]:
    box = page.get_by_role("slider").nth(slider).bounding_box()
    assert box is not None
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 2, middle)
    page.mouse.down()
    page.evaluate("window.times = []")
    for angle in np.linspace(0, 2 * np.pi, STEPS):
        page.mouse.move(box["x"] + box["width"] * (0.5 + 0.45 * np.sin(angle)), middle)
    times = page.evaluate("window.times")
    page.mouse.up()
    return list(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=2000)
    models = parser.parse_args().models
    print("| Objectives | Models | View | Steering | Median, ms | 95th percentile, ms |")
    print("|---|---|---|---|---|---|")
    for objectives, views in VIEWS.items():
        study = simulated_study(objectives, models)
        with serving(study) as (url, _), chromium() as browser:
            page = opened(browser, url)
            page.evaluate(STOPWATCH)
            for view in views:
                for steering in ("Weights", "Outcomes"):
                    for name in filter(None, (view, steering)):
                        page.get_by_role("button", name=name, exact=True).click()
                    case = f"{objectives} | {len(study.front):,} | {view or 'Curve'} | {steering}"
                    print(f"| {case} | {summary(drag(page))} |", flush=True)
    study = simulated_study(3, models, model="additive")
    with serving(study) as (url, _), chromium() as browser:
        (page := opened(browser, url)).evaluate(STOPWATCH)
        print(f"| 3 | {len(study.front):,} | With ten curves | Weights | {summary(drag(page))} |")
    study = simulated_study(4, models, classes=True)
    with serving(study) as (url, _), chromium() as browser:
        page = opened(browser, f"{url}&{urlencode(UNDER_A_RULE)}")
        page.evaluate(STOPWATCH)
        for steering, slider in {"Weights": 0, "Along the curve": -1}.items():
            case = f"4 | {len(study.front):,} | Two measures, under a rule | {steering}"
            print(f"| {case} | {summary(drag(page, slider))} |", flush=True)


if __name__ == "__main__":
    main()
