"""`view`: hands, or a node of a solution, as a page."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import poker_engine as pe
from poker_agents.loading import AgentSpec
from poker_agents.solving.nodes import Node
from poker_agents.solving.solution import Solution
from poker_engine.cards.text import ALL_CARDS
from poker_engine.validation import PathLike, instance
from poker_env.browser.explorer import Explorer
from poker_env.browser.page import Page
from poker_env.browser.replayer import replayer_page
from poker_env.display.scene import unit_of
from poker_env.histories.playing import ReplayedHand
from poker_env.histories.replaying import read_hands

_Hands: TypeAlias = PathLike | ReplayedHand | pe.State


def _as_played(state: pe.State, name: str) -> ReplayedHand:
    names = [f"player_{seat}" for seat in range(state.num_seats)]
    hand = ReplayedHand(name, players=names, state=state, known_cards=ALL_CARDS, board_size=len(state.board))
    opening = [event for event in pe.events(state) if isinstance(event, pe.Started | pe.Posted | pe.Dealt)]
    hand.opening = pe.replay(opening)
    if pe.is_terminal(state):
        hand.net = [paid - put for paid, put in zip(pe.payouts(state), state.committed, strict=True)]
    return hand


def _hands_in(sources: object) -> Iterator[ReplayedHand]:
    many = sources if isinstance(sources, Iterable) and not isinstance(sources, str | bytes) else [sources]
    for number, source in enumerate(many, 1):
        if isinstance(source, str | os.PathLike):
            yield from read_hands(source)
        elif isinstance(source, pe.State | ReplayedHand):
            yield _as_played(source, str(number)) if isinstance(source, pe.State) else source
        else:
            kind = type(source).__name__
            raise TypeError(f"view takes a Solution, a Node, or paths, ReplayedHands and States, got {kind}")


def describe(solution: Solution) -> str:
    unit = unit_of(solution.options.config)
    return f"{os.path.basename(solution.name)}: exploitability {solution.exploitability:.3g} {unit} a hand"


def view(
    hands_or_node: _Hands | Iterable[_Hands] | Solution | Node,
    agent: AgentSpec | None = None,
    *,
    player: str | None = None,
    worst: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Page:
    """A page that replays hands, or explores a node. A notebook shows it, and `.save(path)` writes it.

    Hands are a path that `read_hands` reads, a `ReplayedHand`, a `State`, or any number of these: at most
    10,000, or 2,000 with an agent. A node's page has the rest of its street, up to 30 nodes.

    Args:
        hands_or_node: What to show. A `Solution` stands for its root.
        agent: Each decision shows this agent's chances, its range, and the `grade`.
        player: Only this player's hands.
        worst: Only this many hands: with an agent, those whose decisions cost most, and else the largest
            losses. They are of `player`, or of the one whom a site or `poker play` wrote them for, or
            else of anyone.
        progress: Told each share of the work that is done.
    """
    if isinstance(hands_or_node, Solution | Node):
        if (agent, player, worst) != (None, None, None):
            raise ValueError("an agent, a player and the worst hands are for hands, not for a solution")
        if isinstance(hands_or_node, Solution):
            return Explorer(hands_or_node.at(), describe(hands_or_node)).page(served=False)
        line = ", ".join(map(str, hands_or_node.line))
        return Explorer(hands_or_node, f"After {line}" if line else "The root").page(served=False)
    if player is not None:
        instance("player", player, str)
    return replayer_page(_hands_in(hands_or_node), agent, player, worst, progress)
