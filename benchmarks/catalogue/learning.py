"""Hand histories, data sets and training."""

import functools
import tempfile
import tomllib

import poker_env
from catalogue.common import TOKENS, Setup, bare_loop, call, history, job, on_file
from timing import Work
from workloads import TABLE


def train(steps: int, *, variant: str = "no-limit", **settings) -> Setup:
    def work() -> int:
        reports = []
        config = poker_env.training.TrainConfig(
            steps=steps, eval_hands=0, exact_points=0, threads=1, **settings
        )
        with tempfile.TemporaryDirectory(dir=".") as folder:
            poker_env.training.train(folder, config, on_report=reports.append, variant=variant)
        return reports[-1].steps

    return lambda: work


def gradient_steps() -> Work:
    """The default policy and critic: forward as they play, and forward and backward as they learn."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    rows = torch.rand(2048, 128)
    nets = [
        nn.Sequential(
            nn.Linear(128, wide), nn.ReLU(), nn.Linear(wide, narrow), nn.ReLU(), nn.Linear(narrow, 9)
        )
        for wide, narrow in ((256, 128), (128, 64))
    ]

    def work() -> int:
        for net in nets:
            with torch.no_grad():
                net(rows)
            net(rows).sum().backward()
        return len(rows)

    return work


for hands in (10, 2000):
    file, of = functools.partial(history, hands), f"{hands:,} hands"
    toml = "parsing the TOML", on_file(file, lambda path: tomllib.loads(path.read_text()), hands)
    job(f"read_hands, {of}", on_file(file, lambda path: list(poker_env.read_hands(path)), hands), toml)
    job(f"load_dataset, {of}", on_file(file, lambda path: poker_env.load_dataset(path), hands), toml)
    job(f"view, {of}", on_file(file, lambda path: poker_env.view(path).save("page.html"), hands), toml)
    job(f"review, {of}", on_file(file, lambda path: poker_env.review(path, "tight", "trained"), hands), toml)
job(
    "collect, bots with tokens, decisions",
    lambda: lambda: len(poker_env.collect(["random"] * 2, 50_000, seed=1, **TOKENS, **TABLE)),
    bare_loop(1024),
)
job("train, PPO, decisions", train(300_000), ("its networks alone", gradient_steps), headline=True)
job("train, PPO on Leduc, decisions", train(300_000, variant="leduc"))
job("train, PPO with the sequence network, decisions", train(100_000, network="sequence"))
job("train, NFSP on Leduc, decisions", train(100_000, variant="leduc", algorithm="nfsp"))
job("train, Deep CFR on Leduc, decisions", train(100_000, variant="leduc", algorithm="deep-cfr"))
job("train, the range gradient, decisions", train(20_000, algorithm="range-gradient"))


def openspiel_cfr(ours: bool) -> Work:
    import open_spiel.python.games.kuhn_poker  # noqa: F401
    import pyspiel

    game = poker_env.openspiel.load(variant="kuhn") if ours else pyspiel.load_game("python_kuhn_poker")
    return call(pyspiel.CFRSolver(game).evaluate_and_update_policy)()


job(
    "OpenSpiel's CFR on our Kuhn, iterations",
    lambda: openspiel_cfr(True),
    ("its own in Python", lambda: openspiel_cfr(False)),
)
