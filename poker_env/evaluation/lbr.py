"""Local best response (Lisy and Bowling, 2017): a lower bound on how exploitable a heads-up policy is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from poker_agents.adapter import agent_name
from poker_agents.loading import AgentSpec, seat
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Street
from poker_engine.validation import PathLike, choice
from poker_env.evaluation.matches import MatchResult, match
from poker_env.evaluation.responder import Responder
from poker_env.running.intervals import quiet_intervals, warn_caller
from poker_env.running.jobs import Progress
from poker_env.running.stopping import attaching_partial_result

STREET_NAMES = tuple(street.name.lower() for street in Street)


@dataclass(frozen=True, slots=True)
class LBRResult:
    """What LBR won from the agent. A best response wins at least as much."""

    agent: str  #: its name
    bb_per_100: float  #: the big blinds that LBR won in 100 hands
    ci95: float  #: the half-width of the 95% interval of that
    hands: int  #: how many were played
    first_street: str  #: where LBR began to respond
    seed: int  #: repeats the run
    warning: str | None = None  #: why the interval may be too narrow, if it may
    failures: int = 0  #: how far the match raised the agent's `failures`
    duplicate: bool = False  #: whether LBR and the agent each played both seats of the same cards


def _check_game(table: TableOptions, first_street: str) -> None:
    if table.num_players != 2 or table.episode != "hand":
        raise ValueError('local best response needs two players and episode="hand"')
    rules = table.config.rules
    if rules.hole_cards != 2:
        raise ValueError(f"local best response is for hold'em; in {table.variant}, exploitability is exact")
    if STREET_NAMES.index(first_street) >= len(rules.board_sizes):
        raise ValueError(
            f"the variant {table.variant!r} has no {first_street}, "
            "so local best response must start from the flop or before"
        )


def _own_sizes(table: TableOptions, lbr_sizes: Sequence[float] | None) -> Sequence[float]:
    if lbr_sizes is None:
        return table.bet_sizes
    if table.push_fold or table.config.rules.fixed_limit:
        game = "push/fold" if table.push_fold else f"the variant {table.variant!r}"
        raise ValueError(f"lbr_sizes does not apply to {game}, where a bet has only one size")
    try:
        return replace(table, bet_sizes=lbr_sizes).bet_sizes
    except (TypeError, ValueError) as error:
        raise type(error)(str(error).replace("bet_sizes", "lbr_sizes")) from None


def local_best_response(
    agent: AgentSpec,
    hands: int = 10_000,
    *,
    first_street: str = "turn",
    seed: int | None = None,
    duplicate: bool | None = None,
    all_in_ev: bool = True,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    lbr_sizes: Sequence[float] | None = None,
    threads: int | None = None,
    aivat: bool = True,
    history: PathLike | None = None,
    **options: Any,
) -> LBRResult:
    """Play LBR against a heads-up agent. Before `first_street` it checks and calls.

    It raises by `lbr_sizes`, as shares of the pot, or goes all-in. By default those are the table's
    `bet_sizes`; the agent's menu is untouched either way. With `aivat`, each hand is valued over LBR's whole
    range, and the agent's if it states its strategy. The other arguments, and `partial_result`, are those of
    `match`.
    """
    choice("first_street", first_street, *STREET_NAMES)
    table = TableOptions.from_keywords(options)
    _check_game(table, first_street)
    table.require_zero_sum("local best response")
    sizes, opponent = _own_sizes(table, lbr_sizes), seat(agent, table, samples=1)
    responder = Responder(opponent, STREET_NAMES.index(first_street), sizes)

    def summary(played: MatchResult) -> LBRResult:
        won = played.bb_per_100[0], played.ci95[0], played.hands
        return LBRResult(
            agent_name(agent),
            *won,
            first_street,
            played.seed,
            played.warning,
            played.failures[1],
            played.duplicate,
        )

    with quiet_intervals(), attaching_partial_result(lambda so_far: so_far and summary(so_far)):
        played = match(
            [responder, opponent],
            hands,
            seed=seed,
            duplicate=duplicate,
            all_in_ev=all_in_ev,
            ray=ray,
            progress=progress,
            threads=threads,
            history=history,
            aivat=aivat,
            **options,
        )
    warn_caller(played.warning)
    return summary(played)
