"""What a viewer may see of a hand, as plain values. Nothing that draws it can show more.

The viewer sees the cards of the `seen` seats, which by default is seat 0 alone, and those of a showdown.
The odds of an all-in use only the cards that are face up.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import poker_engine as pe
from poker_engine.observations.text import positions
from poker_env.display.narration import Line, Narrator, contested_pots, in_the_hand

_LABELS = {"small blind": "SB", "big blind": "BB", "under the gun": "UTG"}
_LABELS |= {"lojack": "LJ", "hijack": "HJ", "cutoff": "CO", "button": "BTN"}


def runout_boards(state: pe.State) -> list[tuple[int, ...]]:
    """The board before each street that was dealt after the last action of a showdown."""
    last_bet = state.history[-1].street if state.history else state.config.first_street
    boards, board = [], tuple[int, ...]()
    for event in pe.events(state):
        if isinstance(event, pe.StreetDealt):
            if event.street > last_bet:
                boards.append(board)
            board += event.cards
    return boards


@lru_cache(maxsize=16)
def _exact_equity(
    holes: tuple[tuple[int, ...], ...], board: tuple[int, ...], dead: tuple[int, ...]
) -> list[float]:
    return pe.equity(holes, board, dead, exact=True).equity


def equities(state: pe.State, seats: Sequence[int], board: Sequence[int]) -> dict[int, float]:
    """By seat, the exact share that each of `seats` expects of a pot between them."""
    if len(seats) == 1:
        return {seats[0]: 1.0}
    dead = [card for seat in in_the_hand(state) if seat not in seats for card in state.hole(seat)]
    shares = _exact_equity(tuple(tuple(state.hole(seat)) for seat in seats), tuple(board), tuple(dead))
    return dict(zip(seats, shares, strict=True))


def all_in_luck(state: pe.State, seat: int) -> float | None:
    """The chips that the runout gave a seat above its equity, or None if it was not in one."""
    boards = runout_boards(state)
    if not boards or seat not in in_the_hand(state):
        return None
    return sum(
        pot.shares[seat] - sum(pot.shares) * equities(state, pot.contenders, boards[0])[seat]
        for pot in pe.pots(state)
        if seat in pot.contenders
    )


class Seat(NamedTuple):
    name: str
    chips: int
    cards: tuple[int | None, ...]  # None is face down
    away: str  # "fold", "out", or nothing for a seat that is in the hand
    acting: bool
    button: bool
    all_in: bool
    bet: int = 0
    checked: bool = False
    equity: float | None = None
    gain: int = 0
    position: str = ""  # such as SB or CO
    shown: bool = False  # whether everyone sees its cards


@dataclass(frozen=True)
class Scene:
    seats: tuple[Seat, ...]
    board: tuple[int | None, ...]
    board_places: int
    pot: int
    pots: tuple[int, ...]  # the main pot and the side pots
    lines: tuple[Line, ...]  # the hand so far
    holding: str = ""  # the name of the viewer's hand, once there is a board


def position_labels(state: pe.State) -> dict[int, str]:
    """By seat, from the left of the button, its position in short. Without blinds only BTN has one."""
    labels = {}
    for seat, name in positions(pe.simulation_data(state)).items():
        position, _, places = name.removesuffix(" and small blind").partition(" plus ")
        if position in _LABELS and not (places and position == "button"):
            labels[seat] = _LABELS[position] + f"+{places}" * bool(places)
    return labels


def unit_of(config: pe.TableConfig) -> str:
    """What results and values are counted in."""
    return "bb" if config.rules.blinds else "antes"


def stakes_of(config: pe.TableConfig, money: Callable[[int], str] = "{:,}".format) -> str:
    is_spot, ante = config.first_street > pe.Street.PREFLOP, config.ante or config.big_blind_ante
    cap = "" if config.rake_cap is None else f" up to {money(config.rake_cap)}"
    parts = {
        config.variant: config.variant != "no-limit",
        f"a {config.first_street.name.lower()} spot": is_spot,
        f"blinds {money(config.small_blind)}/{money(config.big_blind)}": config.rules.blinds and not is_spot,
        f"ante {money(ante)}": ante and not is_spot,
        f"straddle {money(config.straddle)}": config.straddle,
        f"rake {100 * config.rake:g}%{cap}": config.rake,
    }
    return ", ".join(part for part, applies in parts.items() if applies)


def _faces(cards: Sequence[int], known: Container[int]) -> tuple[int | None, ...]:
    return tuple(card if card in known else None for card in cards)


class _Seating:
    """What stays the same about the seats all through a hand."""

    def __init__(self, hand: pe.State, narrator: Narrator, seen: Container[int]) -> None:
        self._names, self._seen, self._labels = narrator.names, seen, position_labels(hand)
        self._holes = [_faces(hand.hole(seat), narrator.known) for seat in range(hand.num_seats)]

    def seats(self, state: pe.State, chips: Sequence[int]) -> Iterator[Seat]:
        """Only the betting of `state` is read, so its cards may be stand-ins."""
        over, showdown = pe.is_terminal(state), state.outcome is pe.Outcome.SHOWDOWN
        street, to_act, button = state.street, state.to_act, state.button
        checkers = {a.seat for a in state.history if a.kind is pe.Kind.CHECK and a.street is street}
        columns = zip(self._holes, state.out, state.folded, state.all_in, state.bets, strict=True)
        for seat, (hole, out, folded, all_in, bet) in enumerate(columns):
            away = "out" if out else "fold" if folded else ""
            shown = showdown and not away
            yield Seat(
                self._names[seat],
                chips[seat],
                cards=hole if shown or seat in self._seen else (None,) * len(hole),
                away=away,
                acting=seat == to_act,
                button=seat == button,
                all_in=all_in and not over,
                bet=bet,
                checked=seat in checkers and not (over or away or seat == to_act),
                position=self._labels.get(seat, ""),
                shown=shown,
            )


def _board_places(state: pe.State) -> int:
    return state.config.rules.board_sizes[-1]


def _betting(state: pe.State, narrator: Narrator) -> list[Line]:
    """The antes of a spot only stand for its pot, so they are not told."""
    spot = state.config.first_street > pe.Street.PREFLOP
    return [line for line in narrator.betting(state) if line.stage or not spot]


def table_scenes(
    hand: pe.State,
    states: Sequence[pe.State],
    lines: tuple[Line, ...],
    narrator: Narrator,
    seen: Container[int],
) -> list[Scene]:
    """Some states of a hand, before its pots are paid. Each has those of the `lines` that lead up to it."""
    seating = _Seating(hand, narrator, seen)
    told = [*(number for number, line in enumerate(lines) if line.is_action), len(lines)]
    return [
        Scene(
            seats=tuple(seating.seats(state, state.stacks)),
            board=_faces(state.board, narrator.known),
            board_places=_board_places(state),
            pot=state.pot,
            pots=tuple(pot.amount for pot in pe.pots(state) if len(pot.contenders) > 1),
            lines=lines[: told[len(state.history)]],
        )
        for state in states
    ]


def scene_of(state: pe.State, narrator: Narrator) -> Scene:
    """A hand that is being played, as seat 0 sees it."""
    (scene,) = table_scenes(state, [state], tuple(_betting(state, narrator)), narrator, (0,))
    holding = pe.describe_strength(pe.player_data(state, 0).strength) if state.board else ""
    return replace(scene, holding=holding)


def percent(share: float) -> str:
    """A share in whole percents, which says 0% and 100% only of what is certain."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _equity_line(narrator: Narrator, state: pe.State, shares: Mapping[int, float], stage: str) -> Line:
    """The first such line of a hand turns the cards up."""
    turning = stage == "All-in"
    parts = [
        narrator.names[seat] + f" {narrator.cards(state.hole(seat))}" * turning + f" ({percent(share)})"
        for seat, share in shares.items()
    ]
    return Line(f"{'Cards up' if turning else 'Equity'}: {', '.join(parts)}", ", ".join(parts), stage=stage)


def closing_scenes(state: pe.State, narrator: Narrator, seen: Container[int] = (0,)) -> list[Scene]:
    """A finished hand: a scene for each stage of an all-in's runout, and last the result."""
    pots, is_known = contested_pots(state), all(map(narrator.knows, map(state.hole, in_the_hand(state))))
    runout = runout_boards(state) if is_known and narrator.knows(state.board) else []
    paid = [stack + payout for stack, payout in zip(state.stacks, pe.payouts(state), strict=True)]
    unpaid = [chips - sum(pot.shares[seat] for pot in pots) for seat, chips in enumerate(paid)]
    seating = _Seating(state, narrator, seen)
    amounts, betting = tuple(pot.amount for pot in pots), _betting(state, narrator)
    table = Scene((), _faces(state.board, narrator.known), _board_places(state), sum(amounts), amounts, ())

    # Each street of a runout is one line, and they are the last of the betting.
    lines, streets = betting[: len(betting) - len(runout)], betting[len(betting) - len(runout) :]
    lines += narrator.returned(state)
    scenes, stage = [], "All-in"
    for board, street in zip(runout, streets, strict=True):
        shares = equities(state, in_the_hand(state), board)
        lines.append(_equity_line(narrator, state, shares, stage))
        seats = [s._replace(equity=shares.get(i)) for i, s in enumerate(seating.seats(state, unpaid))]
        scenes.append(replace(table, seats=tuple(seats), board=board, lines=tuple(lines)))
        lines.append(street)
        stage = street.stage
    lines += narrator.showdown(state)
    gains = [after - before for after, before in zip(paid, state.starting_stacks, strict=True)]
    seats = [s._replace(gain=gain) for s, gain in zip(seating.seats(state, paid), gains, strict=True)]
    return [*scenes, replace(table, seats=tuple(seats), lines=tuple(lines))]
