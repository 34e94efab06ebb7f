"""The server's memory as one browser opens study after study, on Explore and on Compare.

python -m benchmarks.speed.memory
"""

import psutil

from benchmarks.browsing import chromium, opened, serving, simulated_study

STUDIES = 60


def main() -> None:
    print("| Studies opened | Server's memory, MiB |\n|---|---|")
    study = simulated_study(objectives=4, models=500, classes=True)
    with serving(study, STUDIES) as (url, pid), chromium() as browser:
        for count in range(1, STUDIES + 1):
            page = opened(browser, url.replace("simulated", str(count - 1)))
            page.get_by_role("link", name="Compare").first.click()
            page.locator(".contrasts").wait_for()
            page.close()
            if count in (1, 5) or count % 15 == 0:
                memory = psutil.Process(pid).memory_info().rss / 2**20
                print(f"| {count} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
