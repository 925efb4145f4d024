"""`match`: win rates with honest intervals."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poker_agents import notebook
from poker_agents.adapter import Adapter, agent_name
from poker_agents.loading import AgentSpec
from poker_engine.memory import require_memory
from poker_engine.rules.records import Array
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, flag, seed_or_entropy, whole
from poker_env.evaluation.aivat import check_aivat
from poker_env.evaluation.deals import DealPlayer
from poker_env.evaluation.games import BIG_BLINDS, PRIZE, check_games, game_figures
from poker_env.evaluation.scores import Score
from poker_env.running import style
from poker_env.running.intervals import warn_caller
from poker_env.running.jobs import Progress, in_jobs, playing_jobs
from poker_env.running.journal import Journal
from poker_env.running.lineup import start_sessions, table_for
from poker_env.running.match_history import history_for
from poker_env.running.stopping import attaching_partial_result

HANDS, GAMES = 100_000, 2400  # by default
_FEWEST_ON_RAY = 32  # deals in a job, so that sending it is worth while
_CUT_OFF = "{:,} deals were finished ahead of one that was cut off, so short deals may count for too much."


@dataclass(frozen=True, slots=True)
class MatchResult:
    """Each list has one value an agent, in the order that they were given."""

    agents: list[str]  #: their names
    bb_per_100: list[float]  #: the big blinds that it won in 100 hands
    ci95: list[float]  #: the half-width of the 95% interval
    vpip: list[float]  #: the share of hands in which it called or raised before the flop
    pfr: list[float]  #: the share of hands in which it raised before the flop
    aggression: list[float]  #: after the flop, bets and raises as a share of bets, raises, calls and folds
    hands: int  #: how many were played, over all rotations
    deals: int  #: the independent samples that the intervals are computed over
    seed: int  #: repeats the match
    warning: str | None = None  #: why the intervals may be too narrow, if they may
    failures: list[int] = field(default_factory=list)  #: how far the match raised each agent's `failures`
    #: With `keep_deals`, `[deals, agents]`: big blinds a hand; with `games`, its prize or big blinds a game.
    deal_results: Array | None = field(default=None, compare=False, repr=False)
    duplicate: bool = False  #: whether the rotations of each deal had the same cards
    games: int = 0  #: with `games`, how many were played, over all rotations. The rest is empty without it.
    prizes: list[float] = field(default_factory=list)  #: its mean prize in a game, at a table with prizes
    #: Its return on the buy-in, where 0.1 is 10%. The buy-in is what its starting stack is worth by ICM.
    roi: list[float] = field(default_factory=list)
    roi_ci95: list[float] = field(default_factory=list)  #: the half-width of the 95% interval of that
    #: `[agent][place]`: the share of its games that it finished first, second and so on. Equals share their
    #: places. A game that `max_hands` ends gives its survivors no place, and pays them by ICM.
    places: list[list[float]] = field(default_factory=list)

    def _repr_html_(self) -> str:
        styles = {"VPIP": self.vpip, "PFR": self.pfr, "aggression": self.aggression}
        columns = {"agent": self.agents, "bb/100, 95%": notebook.rates(self.bb_per_100, self.ci95)}
        columns |= {name: notebook.percents(shares) for name, shares in styles.items()}
        if self.roi:
            columns["ROI, 95%"] = [
                f"{x:+z.1%} ± {ci:.1%}" for x, ci in zip(self.roi, self.roi_ci95, strict=True)
            ]
        caption = f"{self.hands:,} hands, with the seed {self.seed}"
        return notebook.table(caption, columns) + notebook.paragraph(self.warning)


def _result(score: Score, keep_deals: bool) -> MatchResult:
    player, (moments, kept) = score.player, score.totals()
    figures: dict[str, Any]
    if player.whole_games and kept is not None:
        deals, doubt = kept.reshape(len(kept), len(player.agents), -1), None
        figures = game_figures(deals, player.options, player.rotations)
        kept = deals[..., PRIZE if player.options.prizes else BIG_BLINDS] / player.rotations
    else:
        hands = moments.count * player.rotations * player.hands_a_deal
        rates, intervals = moments.win_rates()
        figures = {"hands": hands, "bb_per_100": rates, "ci95": intervals}
        doubt = moments.doubt(hands, player.options)

    def share(column: int, of: Array) -> list[float]:
        shares: list[float] = (score.styles[:, column] / np.maximum(of, 1)).tolist()
        return shares

    doubts = doubt, _CUT_OFF.format(len(score.early)) * bool(score.early)
    return MatchResult(
        agents=player.names,
        **figures,
        vpip=share(style.PLAYED, score.dealt_in),
        pfr=share(style.RAISED_PREFLOP, score.dealt_in),
        aggression=share(style.POSTFLOP_RAISES, score.styles[:, style.POSTFLOP_CHOICES]),
        deals=moments.count,
        seed=player.seed,
        warning=" ".join(filter(None, doubts)) or None,
        failures=score.failures,
        deal_results=kept if keep_deals else None,
        duplicate=player.duplicate,
    )


def match(
    agents: Sequence[AgentSpec | Adapter],
    hands: int | None = None,
    *,
    games: int | None = None,
    seed: int | None = None,
    duplicate: bool | None = None,
    all_in_ev: bool = True,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
    keep_deals: bool = False,
    history: PathLike | None = None,
    aivat: bool = False,
    journal: PathLike | None = None,
    **options: Any,
) -> MatchResult:
    """Measure 2 to 10 agents at one table, over `hands` hands rounded up to whole deals (two at least).

    With `games` in place of `hands`, it plays that many games to their ends, and also gives places and any
    prizes. The default is 100,000 hands, or 2,400 games at a table with `prizes`.

    Each deal is played once for each rotation of the agents round the seats. The rotations have the same
    cards if every agent is `stateless`, or if you pass `duplicate=True` to vouch that none can recall them;
    the result's `duplicate` says which it was. With `duplicate=False`, each deal is played once, in fixed
    seats. In sessions a deal is a session, and where stacks carry over it is a run of `max_hands` hands, or
    200.

    With `all_in_ev`, a pot whose betting ends with cards to come is averaged over them: exactly with one, and
    otherwise over up to 96 runouts, in which every unseen card comes equally often. Heads-up, `aivat` takes
    off the luck of all the cards, and of the choices of each agent that states its strategy. Neither adds
    bias.

    The result does not depend on `threads` (by default every core, if all agents are stateless) or on `ray`
    (a cluster's address, or True for a local one). `history` appends every hand, as it really fell, to a
    `.phhs` file. `progress` is given the number of hands or games just finished. Other keywords are table
    options.

    After Ctrl-C or an error, the exception's `partial_result` has the deals that were finished, or None if
    there were fewer than two. With a `journal` file, they are also on disk, and the same call carries on from
    there. The journal of other agents or settings is refused.

    >>> match(["maniac", "fold"], hands=10_000, seed=1).bb_per_100
    [75.0, -75.0]
    """
    if hands is not None and games is not None:
        raise ValueError("give hands or games, not both")
    seated, table = table_for(agents, options if games is None else {"episode": "game", **options})
    if hands is None and games is None:
        hands, games = (None, GAMES) if table.prizes else (HANDS, None)
    if whole_games := games is not None:
        check_games(table)
    wanted = whole("games", games, 1, 2**40) if whole_games else whole("hands", hands, 1, 2**62)
    threads, keep_deals = thread_count(threads), flag("keep_deals", keep_deals)
    stateless = all(agent.stateless for agent in seated)
    rotates = duplicate is None or flag("duplicate", duplicate)
    settings: dict[str, Any] = {
        "names": [agent_name(spec) for spec in agents],
        "seed": seed_or_entropy(seed),
        "rotations": table.num_players if rotates else 1,
        "duplicate": stateless if duplicate is None else rotates,
        "all_in_ev": flag("all_in_ev", all_in_ev),
        "aivat": flag("aivat", aivat),
        "whole_games": whole_games,
    }
    if settings["aivat"]:
        check_aivat(table)

    hands_file, log = history_for(history, table), None
    with ExitStack() as files:
        if journal is not None:
            chosen = {"seed": settings.pop("seed")} if seed is None else {}
            named = [(name, each.agent) for name, each in zip(settings["names"], seated, strict=True)]
            log = files.enter_context(Journal(journal, settings | table.as_dict(), chosen, named))
            settings["seed"] = log.settings["seed"]
        player = DealPlayer(seated, options=table, records=history is not None, hands=wanted, **settings)
        deals = max(-(-wanted // player.progress_a_deal), 2)
        if keeps := keep_deals or whole_games:
            require_memory(16 * deals * player.columns, f"keeping the results of {deals:,} deals")
        score = Score(player, deals, keeps, log, hands_file)
        so_far = attaching_partial_result(lambda _: _result(score, keep_deals) if score.deals > 1 else None)
        with so_far, score:
            _play(score, ray, threads, progress)
    result = _result(score, keep_deals)
    warn_caller(result.warning)
    return result


def _play(score: Score, ray: str | bool | None, threads: int, progress: Progress | None) -> None:
    """Play the deals that `score` lacks, and add them to it."""
    player, shown = score.player, 0
    if player.options.episode == "hand":
        start_sessions(player.agents)
    # Bots finish a job in a moment. Any other agent may be slow or costly, so its deals are kept one by one.
    if not (ray or player.only_bots) and (score.has_files or any(x.concurrency > 1 for x in player.agents)):
        player.report = score.add
    size = player.width * (-(-_FEWEST_ON_RAY // player.width) if ray else 1)
    jobs = (job for gap in score.to_play() for job in in_jobs(gap, size))
    with playing_jobs(player, jobs, player.agents, ray, threads) as results:
        for parts in results:
            for played in parts:
                score.add(played)
            if progress and (finished := score.deals) > shown:
                shown, more = finished, finished - shown
                progress(more * player.progress_a_deal)
