"""A hand as the pages show it: its scenes, its log, and an agent's view of its decisions."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any, TypeAlias

import poker_engine as pe
from poker_agents.ranges import Line
from poker_env.browser.decisions import AgentView, with_grade
from poker_env.browser.page import Data
from poker_env.display import narration
from poker_env.display.narration import Narrator
from poker_env.display.scene import Scene, Seat, percent, table_scenes
from poker_env.sitting.verdicts import Verdict

_Cards: TypeAlias = tuple[int | None, ...]

_CARDS: dict[int | None, str] = {card: pe.card_str(card) for card in range(52)}
_MOST_PREFLOP = 3  # seats; among more, most have yet to fold, so their shares say little
_PREFLOP_SAMPLES = 20_000  # within 0.7%; counting every board would take forty times as long
_WORDS = {pe.Kind.FOLD: "Fold", pe.Kind.CHECK: "Check", pe.Kind.CALL: "Call"}


def card_names(cards: Sequence[int | None]) -> list[str]:
    """A card that is face down is an empty name."""
    return [_CARDS.get(card, "") for card in cards]


def hole_names(cards: Sequence[int | None]) -> list[str]:
    """The higher first, as players write them."""
    return card_names(sorted(cards, key=lambda card: 1 if card is None else -card))


def log_data(lines: Sequence[narration.Line]) -> list[list[str]]:
    """Each line's stage and its text. The forced bets, which the table shows, are left out as empty texts."""
    return [[line.stage, line.brief] for line in lines]


def last_action(state: pe.State) -> list[int | str] | None:
    """Who acted last, and in one word how."""
    if not state.history:
        return None
    *earlier, last = state.history
    raised = any(acted.kind is pe.Kind.RAISE and acted.street is last.street for acted in earlier)
    opens = not raised and (last.street > pe.Street.PREFLOP or not state.config.rules.blinds)
    return [last.seat, _WORDS.get(last.kind, "Bet" if opens else "Raise")]


class SceneData:
    """Turns the scenes of one hand into data. It names each hand that a scene has face up."""

    def __init__(self, narrator: Narrator, no_stack: Container[int] = ()) -> None:
        self._money, self._no_stack = narrator.money, no_stack
        # From one scene to the next, most seats stay as they are.
        self._seat, self._made_hand = cache(self._new_seat), cache(self._name_hand)

    def _name_hand(self, hole: _Cards, board: _Cards) -> Data:
        cards = tuple(card for card in (*hole, *board) if card is not None)
        if len(cards) < max(len(hole) + len(board), 5):
            return {"holding": "", "five": []}
        return {"holding": pe.describe_strength(pe.evaluate(cards)), "five": card_names(pe.best_five(cards))}

    def _new_seat(self, number: int, seat: Seat, board: _Cards) -> Data:
        return {
            "name": seat.name,
            "position": seat.position,
            "button": seat.button,
            "cards": hole_names(seat.cards),
            "shown": seat.shown,
            "chips": "?" if number in self._no_stack else self._money(seat.chips),
            "bet": self._money(seat.bet) if seat.bet else "",
            "status": seat.away or ("all-in" if seat.all_in else "check" if seat.checked else ""),
            "acting": seat.acting,
            "equity": "" if seat.equity is None else percent(seat.equity),
            "gain": f"+{self._money(seat.gain)}" if seat.gain > 0 else "",
            **self._made_hand(seat.cards, () if seat.away else board),
        }

    def __call__(self, scene: Scene) -> Data:
        return {
            "seats": [self._seat(number, seat, scene.board) for number, seat in enumerate(scene.seats)],
            "board": card_names(scene.board),
            "places": scene.board_places,
            "pot": self._money(scene.pot),
            "pots": list(map(self._money, scene.pots)) if len(scene.pots) > 1 else [],
            "told": len(scene.lines),
        }


def _changes(before: Data, after: Data) -> Data:
    return {} if before is after else {key: value for key, value in after.items() if value != before[key]}


def _step_changes(before: Data, after: Data) -> Data:
    seats = enumerate(map(_changes, before["seats"], after["seats"]))
    return _changes(before, after) | {"seats": {seat: changes for seat, changes in seats if changes}}


def _with_equities(scenes: Sequence[Scene]) -> Iterator[Scene]:
    """Wherever the cards of all who are in the hand are face up, their shares of a pot between them."""

    @cache
    def shares(holes: tuple[Any, ...], board: tuple[Any, ...]) -> list[float]:
        return pe.equity(holes, board, samples=None if board else _PREFLOP_SAMPLES).equity

    for scene in scenes:
        holes = tuple(seat.cards for seat in scene.seats if not seat.away)
        is_telling = scene.board_places == 5 and (scene.board or len(holes) <= _MOST_PREFLOP)
        if is_telling and all(None not in cards for cards in (*holes, scene.board)):
            each = iter(shares(holes, scene.board))
            seats = tuple(seat if seat.away else seat._replace(equity=next(each)) for seat in scene.seats)
            scene = replace(scene, seats=seats)
        yield scene


def hand_data(
    state: pe.State,
    ending: Sequence[Scene],
    narrator: Narrator,
    seen: Container[int],
    agent: AgentView | None,
    verdicts: Mapping[int, Verdict | str],
    no_stack: Container[int] = (),
) -> Data:
    """A step before each action, and then one for each scene of the `ending`.

    The first step is whole, and each other has what changed. The agent is asked about the `seen` seats.
    `verdicts` are by the number of the action.
    """
    line, lines, data = Line.of(state), ending[-1].lines, SceneData(narrator, no_stack)
    states = line.states[:-1]
    scenes = [*_with_equities(table_scenes(state, states, lines, narrator, seen)), *ending]
    actions = [*map(last_action, line.states), *[None] * (len(ending) - 1)]
    steps = [data(scene) | {"last": last} for scene, last in zip(scenes, actions, strict=True)]
    decisions = {}
    for number, (before, action) in enumerate(zip(states, line.actions, strict=True)):
        if agent and before.to_act in seen and narrator.knows(before.board):
            cards = hole if narrator.knows(hole := state.hole(before.to_act)) else None
            decisions[number] = agent.decision(line.until(number), cards, narrator, action)
            if number in verdicts:
                decisions[number] = with_grade(decisions[number], verdicts[number], before, narrator, action)
    return {
        "steps": [steps[0], *(_step_changes(*pair) for pair in pairwise(steps))],
        "log": log_data(lines),
        "decisions": decisions,
    }
