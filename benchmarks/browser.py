"""The pages in Chromium: the size of a replayer and its time to open, and how soon a click is answered.

Usage: python benchmarks/browser.py [replayer] [explorer] [table]. It needs the dev extra, and chromium.
A click is timed in the page, from the event to the first frame after the change that it asked for.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import poker_engine as pe
import poker_env
from poker_env.browser.explorer import Explorer
from poker_env.sitting.verdicts import judging_ahead

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import chromium, serving, table_against

CLICK = """(target, watched) => new Promise((done) => {
  const start = performance.now();
  const observer = new MutationObserver(() => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  });
  observer.observe(document.querySelector(watched), { childList: true, subtree: watched !== "body" });
  target.click();
})"""
ANSWERS = {"Hint": "aside", "Last hand": "body"}
RANGES = (
    "22+, A2s+, K9s+, QTs+, JTs, T9s, 98s, 87s, 76s, ATo+, KJo+",
    "QQ-22, AQs-A2s, K5s+, Q8s+, J8s+, T8s+, 97s+, 86s+, 65s, AQo-A8o, KTo+, QTo+, JTo",
)


def report(name: str, times: list[float]) -> None:
    print(f"{name}: median {statistics.median(times):.0f} ms, most {max(times):.0f} ms, of {len(times)}")


def replayer(page) -> None:
    with tempfile.TemporaryDirectory() as folder:
        hands, file = Path(folder, "hands.phhs"), Path(folder, "page.html")
        poker_env.simulate(["trained"] * 6, 1000, seed=1, history=hands)
        read = list(poker_env.read_hands(hands))
        for agent, some in ((None, read), ("trained", read[:100])):
            poker_env.view(read[:3], agent)  # which compiles
            start = time.process_time()
            poker_env.view(some, agent).save(file)
            seconds, times = time.process_time() - start, []
            for _ in range(3):
                page.goto("about:blank")
                page.goto(file.as_uri())
                page.locator(".felt").wait_for()
                times.append(page.evaluate("performance.now()"))
            made = f"{file.stat().st_size / 1e6:.2f} MB, made in {seconds:.1f} CPU s"
            report(f"{len(some):,} hands of six seats, agent {agent}: {made}; opening", times)


def explorer(page) -> None:
    solution = poker_env.solve(spot=pe.Spot("Ks9d5c", RANGES, 200, 900), tree=pe.BetTree(), iterations=10)
    start, tree = time.perf_counter(), Explorer(solution.at(), "")
    tree.prepare()
    print(f"a flop of {solution.decision_nodes:,} decisions is ready in {time.perf_counter() - start:.1f} s")
    html, rng, times = tree.page(served=True).html, random.Random(1), {3: [], 4: [], 5: []}
    with serving(lambda: html, {"node": tree.node, "summary": tree.summary}) as address:
        page.goto(address)
        page.locator(".grid").wait_for()
        for _ in range(80):
            choices = page.locator(".current .choice, .pick").all()
            weights = [
                0.2 if "fold" in (text := each.inner_text()) or "raise" in text else 1 for each in choices
            ]
            target = rng.choices(choices, weights)[0] if choices else page.locator(".ribbon .title").first
            milliseconds = target.evaluate(CLICK, ".ribbon")
            times[page.locator(".where .card").count()].append(milliseconds)
    for street, cards in (("flop", 3), ("turn", 4), ("river", 5)):
        report(f"a click in the explorer, on the {street}", times[cards])


def table(page) -> None:
    with judging_ahead(lambda: None) as judge_ahead:
        time_the_table(page, table_against(*["trained"] * 5, judge_ahead=judge_ahead)[1])


def time_the_table(page, served) -> None:
    times = {"#stay": [], "#next": [], "Hint": [], "Last hand": []}
    with serving(served.html, served.routes) as address:
        page.goto(address)
        while len(times["#next"]) < 11:
            page.locator("#stay, #next").wait_for()
            page.wait_for_timeout(350)
            move, tool = ("#stay", "Hint") if page.locator("#stay").count() else ("#next", "Last hand")
            times[tool].append(page.get_by_role("button", name=tool).evaluate(CLICK, ANSWERS[tool]))
            page.keyboard.press("Escape")
            times[move].append(page.locator(move).evaluate(CLICK, ".controls"))
    for name, each in zip(("check or call", "next hand", "hint", "last hand"), times.values(), strict=True):
        report(f"a click at the table, {name}", each[1:])  # the first loads compiled code


if __name__ == "__main__":
    with chromium() as browser:
        for job in (replayer, explorer, table):
            if job.__name__ in sys.argv[1:] or not sys.argv[1:]:
                tab = browser.new_page(viewport={"width": 1366, "height": 800})
                tab.set_default_timeout(300_000)
                job(tab)
                tab.close()
