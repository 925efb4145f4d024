"""The replayer's page: a list of hands to sort and filter, with each hand's steps."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import poker_engine as pe
from poker_agents.loading import AgentSpec, make_agent, seat
from poker_env.browser.choosing import Choice, Entry
from poker_env.browser.decisions import AgentView
from poker_env.browser.hands import card_names, hand_data, hole_names
from poker_env.browser.page import Data, Page, page_html, to_json
from poker_env.display.narration import Narrator
from poker_env.display.scene import Scene, closing_scenes, stakes_of, table_scenes, unit_of
from poker_env.histories.playing import ReplayedHand

_ORDERS = "Largest loss", "Largest win", "Largest pot"
_ORDERS_WITH_AN_AGENT = "Highest cost", "Least like the agent"


def _ending(hand: ReplayedHand, state: pe.State, narrator: Narrator, seen: range) -> list[Scene]:
    """The result is the file's, which may have run the board twice. Without one, the hand just stops."""
    if hand.net is None:
        lines = tuple(narrator.betting(state, hand.board_size))
        (scene,) = table_scenes(state, [state], lines, narrator, seen)
        return [replace(scene, board=scene.board[: hand.board_size], lines=lines)]
    *runout, result = closing_scenes(state, narrator, seen)
    stacks = hand.finishing_stacks or [hand.amount(each.chips) for each in result.seats]
    seats = [
        each._replace(chips=int(stack * hand.scale), gain=int(net * hand.scale))
        for each, stack, net in zip(result.seats, stacks, hand.net, strict=True)
    ]
    return [*runout, replace(result, seats=tuple(seats))]


class _Agent:
    """One agent, at each kind of table that the hands have."""

    def __init__(self, spec: AgentSpec) -> None:
        self._agent = make_agent(spec, seed=0)
        #: By seats and variant, its view, or why it refuses that table.
        self.views: dict[tuple[int, str], AgentView | str] = {}

    def at(self, hand: ReplayedHand) -> AgentView | str:
        if hand.state is None or hand.unknown_stacks:
            return "an agent needs the stacks"
        if (table := (hand.state.num_seats, hand.state.config.variant)) not in self.views:
            try:
                self.views[table] = AgentView(seat(self._agent, pe.TableOptions(table[0], variant=table[1])))
            except ValueError as error:
                self.views[table] = str(error)
        return self.views[table]

    def plays(self, hand: ReplayedHand) -> bool:
        return isinstance(self.at(hand), AgentView)

    def labels(self) -> dict[str, list[str]]:
        """By variant, those of its grid."""
        labels = {table[1]: view.labels for table, view in self.views.items() if isinstance(view, AgentView)}
        if self.views and not labels:
            raise ValueError(f"the agent plays none of these hands: {next(iter(self.views.values()))}")
        return labels


def _list_rows(entry: Entry, result: Scene, decisions: Iterable[Data]) -> Iterator[list[object]]:
    """For each seat, what the list shows, and then its rank in each of the orders, where lowest is first."""
    for number, each in enumerate(result.seats):
        won, cost = entry.big_blinds(number), entry.cost(number)
        own = [d["own"][d["played"]]["chance"] for d in decisions if d["seat"] == number and "own" in d]
        ranks = won, -won, -result.pot / entry.state.config.big_blind, -(cost or 0), min(own, default=1)
        shown = round(won, 2) if entry.hand.net else None, None if cost is None else round(cost, 2)
        who = entry.hand.players[number], each.position, hole_names(each.cards)
        yield [*who, *shown, *(round(rank, 4) for rank in ranks)]


def _listing(entry: Entry, agent: _Agent | None, grids: dict[str, int]) -> Data:
    """Many hands start alike, so each grid is sent once: `grids` numbers them."""
    hand, state, everyone = entry.hand, entry.state, range(entry.state.num_seats)
    names = [name + f" {n}" * (hand.players.count(name) > 1) for n, name in enumerate(hand.players, 1)]
    narrator = Narrator(names, hand.known_cards, lambda chips: f"{hand.amount(chips):,}")
    notes = [*hand.notes, hand.incomplete]
    if hand.rake and not state.rake:
        notes.append(f"the stacks are shown before a rake of {hand.rake:,}")
    if isinstance(view := agent.at(hand) if agent else None, str):
        notes, view = [*notes, view], None
    ending = _ending(hand, state, narrator, everyone)
    play = hand_data(state, ending, narrator, everyone, view, entry.verdicts, hand.unknown_stacks)
    for decision in play["decisions"].values():
        if "cells" in decision:
            decision["cells"] = grids.setdefault(to_json(decision["cells"]), len(grids))
    about = stakes_of(state.config, narrator.money), hand.path and hand.path.name, *notes
    return {
        "name": hand.name,
        "about": list(filter(None, about)),
        "variant": state.config.variant,
        "unit": unit_of(state.config),
        "board": card_names(ending[-1].board),
        "seats": list(_list_rows(entry, ending[-1], play["decisions"].values())),
        "play": to_json(play),  # as text, which the page reads only when the hand is opened
    }


def replayer_page(
    hands: Iterable[ReplayedHand],
    spec: AgentSpec | None,
    player: str | None,
    worst: int | None,
    progress: Callable[[float], object] | None,
) -> Page:
    """The arguments are those of `view`."""
    agent = None if spec is None else _Agent(spec)
    choice = Choice(hands, player, worst, agent.plays if agent else None)
    labels, listed, grids = agent.labels() if agent else {}, [], dict[str, int]()
    for entry in choice:
        listed.append(_listing(entry, agent, grids))
        if progress:
            progress(1 / len(choice.entries))
    subjects = {entry.hand.players[number] for entry in choice.entries for number in entry.seats}
    data = {
        "hands": listed,
        "grids": list(grids),
        "labels": labels,
        "orders": _ORDERS + _ORDERS_WITH_AN_AGENT * bool(agent),
        "order": "" if worst is None else (_ORDERS_WITH_AN_AGENT if agent else _ORDERS)[0],
        "player": subjects.pop() if len(subjects) == 1 else "",
        "notes": choice.notes,
    }
    return Page(page_html("replayer", data), choice.notes)
