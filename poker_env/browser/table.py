"""The table: a sitting's moments as data, and the requests that move it on."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property

from poker_agents.human import Quit, describe_prices, parse_command
from poker_agents.ranges import Line
from poker_env.browser.decisions import AgentView, with_grade
from poker_env.browser.hands import SceneData, hand_data, last_action, log_data
from poker_env.browser.page import Data, Route, page_html
from poker_env.display.scene import closing_scenes
from poker_env.sitting.sitting import Phase, Sitting

_BET_SIZES, _RAISE_SIZES = ("min", "1/3", "1/2", "3/4", "pot"), ("min", "2.5x", "3x", "pot")
_POINTS_OF_THE_CURVE = 500


class BrowserTable:
    """The page asks for each next moment, so a closed tab only holds the game up. `delay` is in seconds."""

    def __init__(self, sitting: Sitting, delay: float, leave: Callable[[], object]) -> None:
        self._sitting, self._delay, self._leave = sitting, delay, leave
        self._now = self._moment()
        self.routes: dict[str, Route] = {
            "act": lambda form: self._move(form, lambda: self._act(form.get("typed", "?"))),
            "advance": lambda form: self._move(form, self._advance),
            "hint": self._hint,
            "last": self._last,
            "rebuy": lambda _: {"answer": sitting.rebuy()},
            "leave": self._farewell,
        }

    def html(self) -> str:
        """Any thread may call this, as it reads only a finished moment."""
        return page_html("table", self._now)

    def _move(self, form: Mapping[str, str], move: Callable[[], str]) -> Data:
        """A request names the moment that it answers, so one that is repeated or late plays nothing."""
        is_stale = form.get("moment") != str(self._sitting.moment)
        if problem := "The table has moved on, so that was not played." if is_stale else move():
            return self._now | {"problem": problem}
        self._now = self._moment()
        return self._now

    def _act(self, typed: str) -> str:
        """Like `_advance`, it returns what is wrong with the request, if anything is."""
        if self._sitting.phase is not Phase.YOUR_TURN:
            return "It is not your turn."
        _, public, legal = self._sitting.table.views()
        try:
            action = parse_command(typed, legal, public)
        except ValueError as error:
            return str(error)
        except Quit:
            return "To leave, press Leave."
        self._sitting.act(action)
        return ""

    def _advance(self) -> str:
        if self._sitting.phase is Phase.YOUR_TURN:
            return "It is your turn."
        if self._sitting.phase is Phase.OVER:
            return "There are no more hands."
        self._sitting.advance()
        return ""

    def _turn(self) -> Data:
        state, (_, public, legal) = self._sitting.state, self._sitting.table.views()
        sizes: dict[int, str] = {}
        for size in _RAISE_SIZES if state.current_bet else _BET_SIZES:
            with suppress(ValueError):
                sizes.setdefault(parse_command(size, legal, public).amount, size)
        if legal.can_raise:
            sizes[legal.max_raise_to] = "all-in"
        call = f"Call {legal.call_cost:,}" + " (all-in)" * (legal.call_cost == state.stacks[0])
        return {
            "stay": "Check" if legal.can_check else call if legal.can_call else None,
            "free": legal.can_check,
            "raise": ("Raise to" if state.current_bet else "Bet") if legal.can_raise else None,
            "bounds": [legal.min_raise_to, legal.max_raise_to],
            "allIn": state.bets[0] + state.stacks[0],
            "sizes": [[name, total] for total, name in sorted(sizes.items())],
            "odds": describe_prices(legal, public).partition("Sizes")[0].strip(),
        }

    def _results(self) -> Data:
        ledger = self._sitting.ledger
        totals = {"player": ledger.names} | ledger.totals()
        stride = -(-len(ledger.curve) // _POINTS_OF_THE_CURVE)
        return {
            "hands": len(ledger.hands),
            "unit": ledger.unit,
            "totals": list(zip(*totals.values(), strict=True)),
            "headings": list(totals),
            "figures": list(ledger.figures(with_cost=True).items()),
            "curve": [round(total, 2) for total in ledger.curve[::-stride][::-1]],
        }

    def _moment(self) -> Data:
        sitting = self._sitting
        return {
            "moment": sitting.moment,
            "phase": sitting.phase,
            "pause": sitting.pause * self._delay,
            "title": sitting.title,
            "atStake": sitting.at_stake,
            "scene": SceneData(sitting.narrator)(sitting.scene) | {"last": last_action(sitting.state)},
            "log": log_data(sitting.scene.lines),
            "turn": self._turn() if sitting.phase is Phase.YOUR_TURN else None,
            "news": " ".join(sitting.news),
            "results": self._results(),
            "rebuys": sitting.buy_in is not None,
            "history": sitting.history,
        }

    @cached_property
    def _adviser(self) -> AgentView | None:
        policy = self._sitting.adviser.policy
        return AgentView(policy) if policy else None

    def _hint(self, _: Mapping[str, str]) -> Data:
        sitting = self._sitting
        if sitting.phase is not Phase.YOUR_TURN:
            return {"problem": "It is not your turn."}
        if not self._adviser:
            return {"problem": sitting.adviser.hint(sitting.turn)}
        state, narrator = sitting.state, sitting.narrator
        decision = self._adviser.decision(Line.of(state), state.hole(0), narrator)
        decision["notes"].append(sitting.adviser.caveat)
        decision = with_grade(decision, sitting.turn.verdict(), state, narrator, None)
        return {"decision": decision, "labels": self._adviser.labels}

    def _last(self, _: Mapping[str, str]) -> Data:
        hands, narrator, adviser = self._sitting.ledger.hands, self._sitting.narrator, self._adviser
        if not hands:
            return {"problem": "No hand has finished yet."}
        state = hands[-1].state
        verdicts = {len(turn.state.history): turn.verdict() for turn in hands[-1].turns}
        return {
            "title": f"Hand {len(hands):,}",
            "play": hand_data(state, closing_scenes(state, narrator), narrator, (0,), adviser, verdicts),
            "labels": adviser and adviser.labels,
        }

    def _farewell(self, _: Mapping[str, str]) -> Data:
        self._leave()
        return {"farewell": self._sitting.leave(), "results": self._results()}
