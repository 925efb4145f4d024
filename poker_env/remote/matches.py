"""What both clients share: the course of a remote match, its journal and history, and its result."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.adapter import agent_name
from poker_agents.fingerprints import fingerprint, unknown_part
from poker_agents.loading import AgentSpec
from poker_engine.validation import PathLike, flag, seed_or_entropy
from poker_env.display.text import printable
from poker_env.evaluation.aivat import check_aivat
from poker_env.histories.acpc import Game
from poker_env.histories.writer import hand_text
from poker_env.remote.hands import RemoteError, SeenHand
from poker_env.remote.journals import Scratch, UnnamedJournal
from poker_env.remote.seat import RemoteSeat
from poker_env.running.intervals import Moments
from poker_env.running.jobs import Progress
from poker_env.running.journal import Journal, before_play
from poker_env.running.match_history import MatchHistory, history_for
from poker_env.running.stopping import attaching_partial_result, uninterrupted

_log = logging.getLogger("poker_env.remote")


@dataclass(frozen=True, slots=True)
class RemoteResult:
    """A match against an outside opponent. Win rates are the agent's, in big blinds per 100 hands.

    Each `ci95` is the half-width of a 95% interval. A figure that too few hands leave undefined is NaN.
    """

    agent: str
    opponent: str
    hands: int  #: those that were finished, in this run and in the earlier runs of its journal
    bb_per_100: float  #: with `aivat`, less the luck; otherwise the same as `raw_bb_per_100`
    ci95: float
    raw_bb_per_100: float  #: what was really won
    raw_ci95: float  #: the interval of that
    #: Slumbot's `baseline_winnings` as it sends them: the agent's result, less Slumbot's own with the same
    #: cards. None unless every hand had one.
    baseline_bb_per_100: float | None
    baseline_ci95: float | None  #: the interval of that
    dropped: int  #: hands that were begun and never finished, which are in no win rate
    cut_short: bool  #: whether the run ended in an error, or with a hand in play
    resumed: int  #: how many of `hands` came from the journal
    failures: int  #: how far the match raised the agent's `failures`
    seed: int  #: of the agent's choices; the server deals the cards
    started: str  #: when the first run began, in UTC. Slumbot states no version, so report this.
    warning: str | None  #: why the intervals may be too narrow, if they may
    #: What each finished hand won, in the server's chips.
    winnings: list[float] = field(repr=False)


class _Score:
    """The sum of a journal's entries. A hand has one when it begins, one when it ends, and one for its luck.

    A hand is known by its number and its deal, which is what the agent is first shown of it.
    """

    def __init__(self) -> None:
        self.begun = self.failures = 0
        self.won: list[float] = []
        self.luck: list[float] = []
        self.baselines: list[float | None] = []
        self.unfinished: set[tuple[int, str]] = set()
        self.deals: dict[int, set[str]] = {}  # of the finished hands, by number

    def add(self, entry: dict[str, Any]) -> None:
        if "luck" in entry:
            self.luck.append(entry["luck"])
        elif "begun" in entry:
            self.begun += 1
            self.unfinished.add((entry["begun"], entry["deal"]))
        elif "not_dealt" in entry:
            self.unfinished.discard((entry["not_dealt"], entry["deal"]))
        else:
            self.unfinished.discard((entry["finished"], entry["deal"]))
            self.deals.setdefault(entry["finished"], set()).add(entry["deal"])
            self.failures += entry["failures"]
            self.baselines.append(entry["baseline"])
            self.won.append(float(entry["won"]))


def _win_rate(chips: Sequence[float], big_blind: float) -> tuple[float, float, Moments]:
    moments = Moments(1)
    moments.add(np.array(chips, float).reshape(-1, 1) / big_blind)
    (rate,), (ci95,) = moments.win_rates()
    return rate, ci95, moments


class RemoteMatch:
    """Inside `playing`, a client calls `begin` for a hand, `seat.decide` at a turn, then `finish` or `drop`.

    `address` is given where it settles who the opponent is. A dealer's does not, as any bot may sit there.
    """

    def __init__(
        self,
        agent: AgentSpec,
        game: Game,
        *,
        opponent: str,
        address: str | None = None,
        shows_folded_cards: bool,
        aivat: bool,
        seed: int | None,
        bet_sizes: Sequence[float] | None,
    ) -> None:
        self.game, self._shows_folded_cards, self._aivat = game, shows_folded_cards, flag("aivat", aivat)
        if aivat:
            check_aivat(game.options)
        self.seat = RemoteSeat(agent, game.options, bet_sizes)
        table = self.seat.options.as_dict() | {"button": game.button, "scale": float(game.scale)}
        self._identity = {"agent": agent_name(agent), "opponent": opponent, "aivat": self._aivat, **table}
        self._identity |= {} if seed is None else {"seed": seed_or_entropy(seed)}
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self._settings: dict[str, Any] = {"seed": seed_or_entropy(seed), "started": started, **self._identity}
        self._score, self._resumed, self._earlier_failures = _Score(), 0, self.seat.agent.failures
        self._journal: Journal | None = None
        self._history: MatchHistory | None = None
        self._address = address
        #: Whether the server hung up with a hand in play.
        self.cut_short = False
        self._progress: Progress | None = None
        self._current: tuple[int, str] | None = None  # the hand in play, if it counts
        self._may_repeat = True  # whether the dealer may be dealing the journal's hands again

    @property
    def hands(self) -> int:
        return len(self._score.won)

    @property
    def begun(self) -> int:
        return self._score.begun

    @contextmanager
    def playing(
        self, hands: int | None, history: PathLike | None, journal: PathLike | None, progress: Progress | None
    ) -> Iterator[None]:
        """Carry on from the journal, towards `hands`. An exception here gains a `partial_result`."""
        self._history, self._progress = history_for(history, self.game.options), progress
        unnamed = self._unnamed_journal(history, journal)
        with ExitStack() as files:
            if unnamed:
                files.push(partial(self._leave, unnamed))
            if (path := unnamed.path if unnamed else journal) is not None:
                agents = [(self._settings["agent"], self.seat.agent.agent)]
                self._journal = files.enter_context(Journal(path, self._identity, self._settings, agents))
                self._journal.replay(self._score.add)
                self._settings, self._resumed = self._journal.settings, self.hands
            if unnamed and hands and self.hands > hands:
                raise ValueError(f"the unfinished match in {path} has more hands than were asked for")
            so_far = attaching_partial_result(lambda _: self.result(True) if self._has_hands else None)
            files.enter_context(so_far)
            if self._history:
                files.push(self._history.close)
            if self._journal and (unnamed is None or unnamed.found_again):
                self._carry_on(self._journal)
            if self._history:
                self._history.open()
            self.seat.agent.start_session()
            yield

    def _unnamed_journal(self, history: PathLike | None, journal: PathLike | None) -> UnnamedJournal | None:
        beside = journal if isinstance(journal, Scratch) else history if journal is None else None
        if beside is None:
            return None
        agent = before_play(fingerprint(self.seat.agent.agent))
        both_known = self._address and not unknown_part(agent)
        return UnnamedJournal(beside, [self._address, self._identity, agent] if both_known else None)

    def _carry_on(self, journal: Journal) -> None:
        """A crash may have come between a hand's entry and what follows it: the history, and its luck."""
        finished = [entry for entry in journal.entries if "finished" in entry]
        if self._history:
            self._history.follow(journal, enumerate(self._texts(finished, self._history.path)), self.hands)
        if finished:
            self._find_luck(SeenHand.from_dict(self.game, finished[-1]))
            _log.warning(printable(f"Carrying on from the {self.hands:,} hands in {journal.path}."))
            if self._progress:
                self._progress(self.hands)

    @property
    def _has_hands(self) -> bool:
        return bool(self.hands or self._score.unfinished)

    def _leave(self, journal: UnnamedJournal, stopped: type[BaseException] | None, *_: object) -> None:
        if self._journal is None:  # it was refused
            return
        if (stopped or self.cut_short) and self._has_hands:
            _log.warning(journal.how_to_carry_on())
        elif self._has_hands or not self._journal.entries:  # it is over, or it never began
            journal.retire(self._has_hands)

    def _texts(self, finished: list[dict[str, Any]], history: Path) -> Iterator[list[bytes]]:
        """The text of each hand. An entry without one may say how long the history was before that hand."""
        size = history.stat().st_size
        for entry in finished:
            if "phh" in entry:
                yield [entry["phh"].encode()]
            else:
                is_written = 0 <= entry.get("history_size", -1) < size
                yield [] if is_written else [self._text(SeenHand.from_dict(self.game, entry))]

    def _record(self, **entry: Any) -> None:
        with uninterrupted():
            if self._journal:
                self._journal.add(entry)
            self._score.add(entry)
            if self._history and "phh" in entry:
                self._history.add([(self.hands - 1, [entry["phh"].encode()])])

    def begin(self, number: int, deal: str = "") -> None:
        """A dealer that starts over with the same seed deals finished hands again: those do not count."""
        finished = self._score.deals.get(number, set())
        if finished and deal not in finished:
            self._may_repeat = False
        self._current = None if finished and self._may_repeat else (number, deal)
        if self._current:
            self._record(begun=number, deal=deal)
        self.seat.start_hand(self._settings["seed"], number)

    def cancel(self) -> None:
        """The hand that was begun is known not to have been dealt."""
        if self._current:
            self._record(not_dealt=self._current[0], deal=self._current[1])
        self._current = None

    def drop(self, reason: str) -> None:
        """Report a fault of the line, and give up the hand in play if there is one."""
        _log.warning("%s: %s.", "Dropped a hand" if self._current else "A fault of the line", reason)
        self._current = None

    def finish(self, hand: SeenHand, baseline: float | None = None) -> None:
        if self._aivat and self._shows_folded_cards and not all(hand.holes):
            raise RemoteError("the server has not shown its cards, which aivat needs")
        current, self._current, failures = self._current, None, self.seat.agent.failures
        if current:
            self._record(
                finished=current[0],
                deal=current[1],
                won=float(self.game.results(hand.state)[hand.position]),
                baseline=baseline,
                failures=failures - self._earlier_failures,
                **hand.as_dict() | ({"phh": self._text(hand).decode()} if self._history else {}),
            )
            self._find_luck(hand)
        self._earlier_failures = failures
        self.seat.end_hand(hand)  # last, as it may change the strategy that AIVAT reads
        if current and self._progress:
            self._progress(1)

    def _text(self, hand: SeenHand) -> bytes:
        seats = hand.state.num_seats
        names = [f"opponent {(seat - hand.position) % seats}" for seat in range(seats)]
        names[hand.position] = self._settings["agent"]
        return hand_text(hand.state, names, [seat for seat in range(seats) if not hand.holes[seat]])

    def warm_up(self) -> None:
        """Compile or load all that a hand needs, so that no server waits for it."""
        hand = self.seat.rehearse(self.game)
        self.game.results(hand.state)
        if self._history:
            self._text(hand)
        if self._aivat:
            self.seat.visible_luck(hand, np.random.default_rng(0))

    def _find_luck(self, hand: SeenHand) -> None:
        """That of the latest hand, unless the journal has it."""
        if self._aivat and len(self._score.luck) < self.hands:
            find = self.seat.luck if self._shows_folded_cards else self.seat.visible_luck
            chips = find(hand, np.random.default_rng([self._settings["seed"], self.hands]))
            self._record(luck=chips * self.game.scale)

    def result(self, stopped: bool = False) -> RemoteResult:
        score, big_blind = self._score, float(self.game.options.big_blind * self.game.scale)
        raw_rate, raw_ci95, _ = _win_rate(score.won, big_blind)
        less_luck = [won - luck for won, luck in zip(score.won, score.luck, strict=False)]
        rate, ci95, adjusted = _win_rate(less_luck if self._aivat else score.won, big_blind)
        baselines = [chips for chips in score.baselines if chips is not None]
        baseline = _win_rate(baselines, big_blind) if len(baselines) == self.hands > 0 else None
        return RemoteResult(
            agent=self._settings["agent"],
            opponent=self._settings["opponent"],
            hands=self.hands,
            bb_per_100=rate,
            ci95=ci95,
            raw_bb_per_100=raw_rate,
            raw_ci95=raw_ci95,
            baseline_bb_per_100=baseline[0] if baseline else None,
            baseline_ci95=baseline[1] if baseline else None,
            dropped=len(score.unfinished),
            cut_short=stopped or self.cut_short,
            resumed=self._resumed,
            failures=score.failures,
            seed=self._settings["seed"],
            started=self._settings["started"],
            warning=adjusted.doubt(self.hands, self.game.options) if adjusted.count > 1 else None,
            winnings=list(score.won),
        )
