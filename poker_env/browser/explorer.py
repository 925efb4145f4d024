"""The explorer: a solution's nodes as data, each found by a path such as `check/bet-100/call/7h`."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

import poker_engine as pe
from poker_agents.grid import cell_labels, cell_means, cells_of
from poker_agents.solving.nodes import Node, action_name
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_env.browser.decisions import action_rows, grid_cells
from poker_env.browser.hands import card_names
from poker_env.browser.page import Data, Page, page_html
from poker_env.display.scene import unit_of

_MOST_NODES_IN_A_FILE = 30
_POINTS_OF_A_CURVE = 101


@dataclass(frozen=True)
class _Stop:
    """A node or, after an action there that closes the street, the wait for the next card."""

    path: str
    node: Node
    closing: pe.Action | None = None

    @cached_property
    def state(self) -> pe.State:
        """Only its betting counts: its cards are stand-ins."""
        return self.node.state.child(self.closing) if self.closing else self.node.state

    @cached_property
    def branches(self) -> dict[str, pe.Action | int]:
        """Each action or card that can come next, by its path."""
        if self.closing:
            cards = sorted(set(self.state.config.rules.deck) - set(self.node.board), reverse=True)
            words: dict[str, pe.Action | int] = {pe.card_str(card): card for card in cards}
        else:
            words = {name.replace(" ", "-"): a for name, a in zip(self.names, self.node.actions, strict=True)}
        return {f"{self.path}/{word}".lstrip("/"): branch for word, branch in words.items()}

    @property
    def names(self) -> list[str]:
        return [action_name(action, self.state) for action in self.node.actions]

    def then(self, path: str) -> "_Stop":
        branch = self.branches[path]
        if not isinstance(branch, pe.Action):
            return _Stop(path, self.node.at([self.closing] if self.closing else [], [branch]))
        try:
            return _Stop(path, self.node.at([branch]))
        except ValueError:  # the action is in the tree, so what is missing is the next card
            return _Stop(path, self.node, branch)


def _rounded(numbers: Array) -> list[float]:
    rounded: list[float] = np.round(numbers, 4).tolist()
    return rounded


def _equity_curve(equities: Array, weights: Array) -> list[float]:
    """The equity at evenly spaced shares of a range, from its weakest hand to its strongest."""
    order = np.flatnonzero(weights)[np.argsort(equities[weights > 0])]
    places = np.searchsorted(np.cumsum(weights[order]), np.linspace(0, 1, _POINTS_OF_A_CURVE))
    return _rounded(equities[order[places.clip(max=len(order) - 1)]]) if len(order) else []


class Explorer:
    """Paths start from `root`, which may be any node."""

    def __init__(self, root: Node, title: str) -> None:
        self._root, self._title = _Stop("", root), title
        self._deck = deck_of(root.state.config.variant)
        self._hands = ["".join(card_names(cards)) for cards in self._deck.holdings.tolist()]
        # A node keeps what it has worked out. That takes longest on the first street, whose nodes all stay.
        self._first_street = {"": self._root}
        self._then = lru_cache(256)(lambda path: self._line(path.rpartition("/")[0])[-1].then(path))

    def _line(self, path: str) -> list[_Stop]:
        """The stops from the root to the end of a path."""
        stops = [self._root]
        for word in path.split("/") if path else ():
            if (here := f"{stops[-1].path}/{word}".lstrip("/")) not in stops[-1].branches:
                raise LookupError(
                    f"This solution has no {word[:20]!r} after {stops[-1].path or 'its start'}."
                )
            stops.append(self._first_street.get(here) or self._then(here))
        return stops

    def _street(self) -> Iterator[_Stop]:
        """The nodes of the root's street, the nearest first."""
        waiting = deque([self._root])
        while waiting:
            if not (stop := waiting.popleft()).closing:
                yield stop
                waiting += map(stop.then, stop.branches)

    def prepare(self) -> None:
        """Value the first street's nodes now. That walks the whole tree, which no click should wait for."""
        for stop in islice(self._street(), 10 * _MOST_NODES_IN_A_FILE):
            self._first_street[stop.path] = stop
            _ = stop.node.values, stop.node.action_values, stop.node.equities

    def _actions(self, stop: _Stop, valued: bool = False) -> list[Data]:
        """An action's value is the mean of the hands that take it, or of all if none does."""
        node = stop.node
        if node.player is None:
            return []
        taking = node.weights[node.player][:, None] * node.strategy
        columns = {"chance": (chances := taking.sum(axis=0))}
        if valued:
            taking = np.where(chances > 0, taking / np.where(chances > 0, chances, 1), taking.sum(1)[:, None])
            columns["value"] = (taking * node.action_values).sum(axis=0)
        rows = action_rows(node.actions, stop.names, columns)
        return [row | {"path": path} for row, path in zip(rows, stop.branches, strict=True)]

    def _player(self, node: Node, player: int) -> Data:
        """One player's range: as a whole, cell by cell, and hand by hand."""
        held, weights, possible = node.ranges[player], node.weights[player], self._deck.possible(node.board)
        values, equities, acts = node.values[player], node.equities[player], player == node.player
        strategy, action_values = (node.strategy, node.action_values) if acts else np.zeros((2, len(held), 0))
        places = np.flatnonzero(held)[::-1]
        cells = cells_of(len(held))[places].tolist()
        cards = [self._hands[place] for place in places.tolist()]
        columns = held / (held.max() or 1), values, equities, strategy, action_values
        return {
            "name": f"Player {player}",
            "value": round(weights @ values, 4),
            "equity": round(weights @ equities, 4),
            "curve": _equity_curve(equities, weights),
            "cells": grid_cells(held, possible, weights, strategy),
            "values": _rounded(cell_means(values, weights)),
            "equities": _rounded(cell_means(equities, weights)),
            # Each is its cell, its cards, its weight, value and equity, and its actions' chances and values.
            "hands": list(zip(cells, cards, *(_rounded(column[places]) for column in columns), strict=True)),
        }

    def _ribbon(self, stop: _Stop, is_last: bool) -> Data:
        if stop.closing:
            street = stop.state.street.name.title()
            return {"path": stop.path, "heading": street, "cards": list(stop.branches)}
        heading = "End" if stop.node.player is None else f"Player {stop.node.player}"
        return {"path": stop.path, "heading": heading, "actions": self._actions(stop, valued=is_last)}

    def _data(self, path: str) -> Data:
        stops = self._line(path)
        stop, node = stops[-1], stops[-1].node
        data = {
            "path": path,
            "ribbon": [self._ribbon(each, each is stop) for each in stops],
            "board": card_names(node.board),
            "pot": f"{stop.state.pot:,}",
        }
        if stop.closing:
            return data
        notes = []
        if stop.state.to_act < 0:
            notes.append("The betting is over.")
        elif node.player is None:
            notes.append("The solution stops here, at its depth limit.")
        if not node.weights.any():
            notes.append("The solution never plays this line.")
        players = [self._player(node, player) for player in (0, 1)]
        return data | {"player": node.player, "players": players, "notes": notes}

    def node(self, form: Mapping[str, str]) -> Data:
        try:
            return self._data(form.get("path", ""))
        except LookupError as error:
            return {"problem": str(error)}

    def summary(self, form: Mapping[str, str]) -> Data:
        """A row of the table over the next cards. The page asks for one at a time, so no click waits long."""
        try:
            stop = self._line(form.get("path", ""))[-1]
        except LookupError as error:
            return {"problem": str(error)}
        weights = stop.node.weights[0]
        return {
            "actions": self._actions(stop),
            "value": round(weights @ stop.node.values[0], 4),
            "equity": round(weights @ stop.node.equities[0], 4),
        }

    def page(self, *, served: bool) -> Page:
        """With a server, it has no node. Without, it has the rest of the root's street."""
        stops = () if served else islice(self._street(), _MOST_NODES_IN_A_FILE)
        data = {
            "title": self._title,
            "unit": unit_of(self._root.state.config),
            "labels": cell_labels(self._deck.holdings),
            "nodes": None if served else {stop.path: self._data(stop.path) for stop in stops},
        }
        return Page(page_html("explorer", data))
