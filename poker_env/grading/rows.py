"""A row of `decisions`, and what a reply to its prompt costs."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple, TypeAlias

from poker_agents.loading import AgentSpec
from poker_agents.names import BUILT_IN_AGENTS
from poker_agents.text import parse_action
from poker_agents.text.agent import reply_for
from poker_engine.hand.dealing import make_deck, new_hand
from poker_engine.hand.state import State
from poker_engine.observations.views import simulation_data
from poker_engine.tables.spot import Spot
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action, LegalActions, TableConfig
from poker_engine.validation import instance
from poker_env.grading.grades import Grader, grader_for, table_of

Row: TypeAlias = dict[str, Any]
_READ = ("hand", "cards", "board", "replies", "costs")


def hand_text(state: State, grader: Grader, policy: str) -> str:
    """What everyone sees of a hand. It is one string, so that every row has the same simple types."""
    config, table = state.config, grader.table
    stakes = {each.name: getattr(config, each.name) for each in fields(config)}
    hand = {
        "stakes": stakes | {"spot": config.spot and config.spot.as_dict()},
        "stacks": state.starting_stacks,
        "button": state.button,
        "seat": state.to_act,
        "actions": [[each.kind, each.action.amount] for each in state.history],
        "menu": {"bet_sizes": table.bet_sizes, "push_fold": table.push_fold},
        "policy": policy,
    }
    return json.dumps(hand, separators=(",", ":"))


class _Decision(NamedTuple):
    state: State
    legal: LegalActions
    menu: dict[str, Any]
    policy: str


@functools.lru_cache(maxsize=256)
def _decision(hand_json: str, cards: str, board: str) -> _Decision:
    hand = json.loads(hand_json)
    spot = hand["stakes"]["spot"] and Spot(**hand["stakes"]["spot"])
    config, holes = TableConfig(**hand["stakes"] | {"spot": spot}), list[Any]([None] * len(hand["stacks"]))
    holes[hand["seat"]] = cards
    deck = make_deck(holes, board, hand["button"], 0, variant=config.variant)
    state = new_hand(config, hand["stacks"], hand["button"], deck)
    for kind, amount in hand["actions"]:
        state = state.child(Action(kind, amount))
    if state.to_act != hand["seat"] or len(state.board) != len(board.replace(" ", "")) // 2:
        raise ValueError("its actions do not lead to its seat's turn on its board")
    legal = Tables.holding([state], table_of(state, hand["menu"])).legal_actions(0)
    return _Decision(state, legal, hand["menu"], str(hand["policy"]))


def _read(row: Mapping[str, Any]) -> tuple[_Decision, dict[str, float]]:
    instance("row", row, Mapping)
    if missing := [key for key in _READ if key not in row]:
        raise ValueError(f"this is not a row of `decisions`: it has no {missing[0]!r}")
    try:
        costs = dict(zip(row["replies"], map(float, row["costs"]), strict=True))
        if not (costs and all(0 <= cost < float("inf") for cost in costs.values())):
            raise ValueError("its costs must be numbers, and none negative")
        return _decision(row["hand"], row["cards"], row["board"]), costs
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"this row of `decisions` is damaged: {error!s:.200}") from None


def reply_cost(row: Mapping[str, Any], reply: str | None, policy: AgentSpec | None = None) -> float | None:
    """The big blinds that a reply to a row of `decisions` gives up, or None if it is refused.

    It may bet any legal amount. One that the row does not list takes a solve. If the row was made with a
    policy of your own, that needs the `policy` again, as a row alone never makes us import anything.
    """
    (state, legal, menu, made_by), costs = _read(row)
    instance("the reply", reply := "" if reply is None else reply, str)
    try:
        action = parse_action(reply, simulation_data(state), legal)
    except ValueError:
        return None
    if (listed := costs.get(reply_for(action, state))) is not None:
        return listed
    if policy is None and made_by not in BUILT_IN_AGENTS:
        raise ValueError(f"this row has the ranges of {made_by:.200}, so to {action} needs that as policy=")
    return grader_for(state, made_by if policy is None else policy, None, menu).grade(state).cost(action)


def reply_rewards(completions: Sequence[Any], **columns: Any) -> list[float]:
    """A reward function for TRL's `GRPOTrainer`, on a data set of `decisions`: minus each reply's cost.

    A completion is a string or a list of chat messages. One that is refused gets less than any legal reply
    could: minus the pot and both effective stacks.
    """
    rewards = []
    for number, completion in enumerate(completions):
        row = {key: columns[key][number] for key in _READ if key in columns}
        reply = completion[-1]["content"] if isinstance(completion, list) and completion else completion or ""
        if (cost := reply_cost(row, reply)) is None:
            state = _read(row)[0].state
            behind = min(
                stack + bet
                for stack, bet, gone in zip(state.stacks, state.bets, state.folded, strict=True)
                if not gone
            )
            cost = (state.pot + 2 * behind) / state.config.big_blind
        rewards.append(-cost)
    return rewards
