"""The replayer's page: a list of hands to sort and filter, with each hand's steps."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

import poker_engine as pe
from poker_agents.loading import AgentSpec, make_agent, seat
from poker_engine.validation import whole
from poker_env.browser.decisions import AgentView
from poker_env.browser.hands import card_names, hand_data, hole_names
from poker_env.browser.page import Data, Page, page_html, to_json
from poker_env.display.narration import Narrator
from poker_env.display.scene import Scene, closing_scenes, stakes_of, table_scenes
from poker_env.display.text import counted
from poker_env.grading.reviewing import own_seats
from poker_env.histories.playing import ReplayedHand

MOST_HANDS, MOST_WITH_AN_AGENT = 10_000, 2_000
_LARGEST_LOSS = "Largest loss"


def _big_blinds(hand: ReplayedHand) -> list[float]:
    """What each seat won; nothing, if the file does not say."""
    assert hand.state is not None
    big_blind = float(hand.amount(hand.state.config.big_blind))
    return [float(net) / big_blind for net in hand.net or [0] * len(hand.players)]


def _ending(hand: ReplayedHand, state: pe.State, narrator: Narrator, seen: range) -> list[Scene]:
    """The result is the file's, which may have run the board twice. Without one, the hand just stops."""
    if hand.net is None:
        lines = tuple(narrator.betting(state, hand.board_size))
        (scene,) = table_scenes(state, [state], lines, narrator, seen)
        return [replace(scene, board=scene.board[: hand.board_size], lines=lines)]
    *runout, result = closing_scenes(state, narrator, seen)
    stacks = hand.finishing_stacks or [hand.amount(each.chips) for each in result.seats]
    seats = [
        replace(each, chips=int(stack * hand.scale), gain=int(net * hand.scale))
        for each, stack, net in zip(result.seats, stacks, hand.net, strict=True)
    ]
    return [*runout, replace(result, seats=tuple(seats))]


class _Agent:
    """One agent, at each kind of table that the hands have."""

    def __init__(self, spec: AgentSpec) -> None:
        self._agent = make_agent(spec, seed=0)
        #: By seats and variant, its view, or why it refuses that table.
        self.views: dict[tuple[int, str], AgentView | str] = {}

    def at(self, state: pe.State) -> AgentView | str:
        if (table := (state.num_seats, state.config.variant)) not in self.views:
            try:
                self.views[table] = AgentView(seat(self._agent, pe.TableOptions(table[0], variant=table[1])))
            except ValueError as error:
                self.views[table] = str(error)
        return self.views[table]


class _Replayer:
    def __init__(self, agent: AgentSpec | None) -> None:
        self._agent = None if agent is None else _Agent(agent)
        self._grids: dict[str, int] = {}  # many hands start alike, so each grid is sent once
        self._labels: dict[str, list[str]] = {}
        self._hands: list[Data] = []

    def add(self, hand: ReplayedHand) -> None:
        state, everyone = hand.state, range(len(hand.players))
        assert state is not None
        names = [name + f" {n}" * (hand.players.count(name) > 1) for n, name in enumerate(hand.players, 1)]
        narrator = Narrator(names, hand.known_cards, lambda chips: f"{hand.amount(chips):,}")
        notes = [*hand.notes, *filter(None, [hand.incomplete])]
        notes += (
            [f"the stacks are shown before a rake of {hand.rake:,}"] if hand.rake and not state.rake else []
        )
        view = self._agent.at(state) if self._agent and not hand.unknown_stacks else None
        if isinstance(view, str):
            notes, view = [*notes, view], None
        elif view:
            self._labels[state.config.variant] = view.labels
        ending = _ending(hand, state, narrator, everyone)
        data = hand_data(state, ending, narrator, everyone, view, hand.unknown_stacks)
        for decision in data["decisions"].values():
            if "cells" in decision:
                decision["cells"] = self._grids.setdefault(to_json(decision["cells"]), len(self._grids))

        pot, seats = ending[-1].pot / state.config.big_blind, []
        for number, (each, net) in enumerate(zip(ending[-1].seats, _big_blinds(hand), strict=True)):
            # What the list can be sorted by, lowest first.
            ranks = {_LARGEST_LOSS: net, "Largest win": -net, "Largest pot": -pot}
            own = [d for d in data["decisions"].values() if d["seat"] == number and "own" in d]
            if self._agent:
                chances = [decision["own"][decision["played"]]["chance"] for decision in own]
                ranks["Least like the agent"] = min(chances, default=1)
            seats.append(
                [
                    hand.players[number],
                    each.position,
                    hole_names(each.cards),
                    round(net, 2) if hand.net else None,
                ]
                + [round(rank, 4) for rank in ranks.values()]
            )
        self._orders = list(ranks)
        self._hands.append(
            {
                "name": hand.name,
                "stakes": stakes_of(state.config, narrator.money),
                "file": hand.path.name if hand.path else "",
                "variant": state.config.variant,
                "unit": "bb" if state.config.rules.blinds else "antes",
                "board": card_names(ending[-1].board),
                "seats": seats,
                "notes": notes,
                "play": to_json(data),  # as text, which the page reads only when the hand is opened
            }
        )

    def data(self) -> Data:
        if self._agent and self._agent.views and not self._labels:
            raise ValueError(f"the agent plays none of these hands: {next(iter(self._agent.views.values()))}")
        return {
            "hands": self._hands,
            "orders": self._orders,
            "grids": list(self._grids),
            "labels": self._labels,
        }


def _choose(
    hands: Iterable[ReplayedHand], player: str | None, worst: int | None, most: int
) -> tuple[list[ReplayedHand], list[str]]:
    """The hands for a page, and a line about any that are bad."""
    faults, bad, names = list[str](), 0, Counter[str]()

    def playable() -> Iterator[ReplayedHand]:
        nonlocal bad
        for hand in hands:
            if hand.error or hand.state is None:
                bad += 1
                faults[:] = faults or [f"hand {hand.name}: {hand.error or hand.incomplete}"]
            elif player is None or player in hand.players:
                yield hand
            else:
                names.update(hand.players)

    def result(hand: ReplayedHand) -> float:
        won = _big_blinds(hand)
        return min(won[number] for number in own_seats(hand, player) or range(len(won)))

    if worst is not None:
        chosen = heapq.nsmallest(whole("the number of worst hands", worst, 1, most), playable(), result)
    elif len(chosen := list(islice(playable(), most + 1))) > most:
        raise ValueError(
            f"this page takes at most {most:,} hands: choose among them with --worst or --player"
        )
    if names and not chosen:
        raise ValueError(f"no hand has {player!r}: the players are {', '.join(map(repr, islice(names, 8)))}")
    if not chosen:
        raise ValueError(": ".join(["there is no hand that can be replayed", *faults]))
    return chosen, [f"Left out: {counted(bad, 'bad hand')}. The first is {fault}" for fault in faults]


def replayer_page(
    found: Iterable[ReplayedHand],
    agent: AgentSpec | None,
    player: str | None,
    worst: int | None,
    progress: Callable[[float], object] | None,
) -> Page:
    """The arguments are those of `view`."""
    hands, notes = _choose(found, player, worst, MOST_HANDS if agent is None else MOST_WITH_AN_AGENT)
    replayer = _Replayer(agent)
    for hand in hands:
        replayer.add(hand)
        if progress:
            progress(1 / len(hands))
    own = Counter(hand.players[number] for hand in hands for number in own_seats(hand, player))
    about = {
        "player": next(iter(own)) if len(own) == 1 and own.total() >= len(hands) else "",
        "order": _LARGEST_LOSS if worst else "",
        "notes": notes,
    }
    return Page(page_html("replayer", replayer.data() | about), notes)
