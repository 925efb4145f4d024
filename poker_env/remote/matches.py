"""What both clients share: the course of a remote match, its journal and history, and its result."""

import hashlib
import json
import logging
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents.loading import AgentSpec, agent_name
from poker_engine.validation import PathLike, flag, seed_or_entropy
from poker_env.evaluation.aivat import check_aivat
from poker_env.histories.acpc import Game
from poker_env.histories.writer import HistoryWriter
from poker_env.remote.hands import RemoteError, SeenHand
from poker_env.remote.seat import RemoteSeat
from poker_env.running.intervals import FewLargePotsWarning, Moments
from poker_env.running.jobs import Progress
from poker_env.running.journal import Journal
from poker_env.running.recording import open_history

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
            self.won.append(entry["won"])


def _moments(big_blinds: Sequence[float]) -> Moments:
    moments = Moments(1)
    if len(big_blinds):
        moments.add(np.array(big_blinds, float)[:, None])
    return moments


def _win_rate(moments: Moments) -> tuple[float, float]:
    return (
        100 * float(moments.mean[0]) if moments.count else math.nan,
        100 * float(moments.half_width[0]) if moments.count > 1 else math.nan,
    )


def journal_beside(path: PathLike, match: object) -> Path:
    """A journal's name that starts with `path`, and is the same whenever `match` is."""
    digest = hashlib.sha256(json.dumps(match, sort_keys=True).encode()).hexdigest()[:8]
    return Path(f"{Path(path)}.{digest}.journal")


class RemoteMatch:
    """Inside `playing`, a client calls `begin` for a hand, `decide` at each turn, and `finish` or `drop`."""

    def __init__(
        self,
        agent: AgentSpec,
        game: Game,
        *,
        opponent: str,
        shows_folded_cards: bool,
        aivat: bool,
        seed: int | None,
        bet_sizes: Sequence[float] | None,
    ) -> None:
        self.game, self._shows_folded_cards, self._aivat = game, shows_folded_cards, flag("aivat", aivat)
        if aivat:
            check_aivat(game.options)
        self._seat = RemoteSeat(agent, game.options, bet_sizes)
        table = self._seat.options.as_dict() | {"button": game.button, "scale": float(game.scale)}
        self._identity = {"agent": agent_name(agent), "opponent": opponent, "aivat": self._aivat, **table}
        self._identity |= {} if seed is None else {"seed": seed_or_entropy(seed)}
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self._settings: dict[str, Any] = {"seed": seed_or_entropy(seed), "started": started, **self._identity}
        self._score, self._resumed, self._earlier_failures = _Score(), 0, self._seat.agent.failures
        self._journal: Journal | None = None
        self._writer: HistoryWriter | None = None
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
        self, history: PathLike | None, journal: PathLike | None, progress: Progress | None
    ) -> Iterator[None]:
        """Carry on from the journal. An exception from the block gains a `partial_result`."""
        self._writer, self._progress = open_history(history, self.game.options), progress
        if journal is None and history is not None:
            journal = journal_beside(history, self._identity)
        with ExitStack() as stack:
            if journal is not None:
                self._resume(stack.enter_context(Journal(journal, self._identity, self._settings)))
            try:
                self._seat.start_session(self._settings["seed"], self.begun)
                yield
            except BaseException as error:
                vars(error)["partial_result"] = (
                    self._result(True) if self.hands or self._score.unfinished else None
                )
                raise

    def _resume(self, journal: Journal) -> None:
        self._journal, self._settings = journal, journal.settings
        try:
            for entry in journal.entries:
                self._score.add(entry)
        except (KeyError, TypeError):
            raise ValueError(f"{journal.path} has a line that is not about a hand: {entry!r:.200}") from None
        self._resumed = self.hands
        if last := next((entry for entry in reversed(journal.entries) if "finished" in entry), None):
            if self._writer and self._history_size() < last["history_size"]:
                raise ValueError(
                    f"{self._writer.path} lacks hands that the journal {journal.path} has: "
                    "put it back, or delete the journal to start again"
                )
            # A crash may have come between the journal's entry and what follows it.
            hand = SeenHand.from_dict(self.game, last)
            if self._history_size() == last["history_size"]:
                self._write_history(hand)
            self._find_luck(hand)
            _log.warning("Carrying on from the %s hands in %s.", f"{self.hands:,}", journal.path)
            if self._progress:
                self._progress(self.hands)

    def _record(self, **entry: Any) -> None:
        if self._journal:
            self._journal.add(entry)
        self._score.add(entry)

    def begin(self, number: int, deal: str = "") -> None:
        """A dealer that starts over with the same seed deals finished hands again: those do not count."""
        finished = self._score.deals.get(number, set())
        if finished and deal not in finished:
            self._may_repeat = False
        self._current = None if finished and self._may_repeat else (number, deal)
        if self._current:
            self._record(begun=number, deal=deal)
        self._seat.start_hand()

    def cancel(self) -> None:
        """The hand that was begun is known not to have been dealt."""
        if self._current:
            self._record(not_dealt=self._current[0], deal=self._current[1])
        self._current = None

    def decide(self, hand: SeenHand) -> pe.Action:
        return self._seat.decide(hand)

    def drop(self, reason: str) -> None:
        """Report a fault of the line, and give up the hand in play if there is one."""
        _log.warning("%s: %s.", "Dropped a hand" if self._current else "A fault of the line", reason)
        self._current = None

    def finish(self, hand: SeenHand, baseline: float | None = None) -> None:
        if self._aivat and self._shows_folded_cards and not all(hand.holes):
            raise RemoteError("the server has not shown its cards, which aivat needs")
        current, self._current, failures = self._current, None, self._seat.agent.failures
        if current:
            self._record(
                finished=current[0],
                deal=current[1],
                won=float(self.game.results(hand.state)[hand.position]),
                baseline=baseline,
                failures=failures - self._earlier_failures,
                history_size=self._history_size(),
                **hand.as_dict(),
            )
            self._write_history(hand)
            self._find_luck(hand)
        self._earlier_failures = failures
        self._seat.end_hand(hand)  # last, as it may change the strategy that AIVAT reads
        if current and self._progress:
            self._progress(1)

    def _history_size(self) -> int:
        return self._writer.path.stat().st_size if self._writer else -1

    def _write_history(self, hand: SeenHand) -> None:
        if self._writer:
            seats = hand.state.num_seats
            names = [f"opponent {(seat - hand.position) % seats}" for seat in range(seats)]
            names[hand.position] = self._settings["agent"]
            self._writer.write(hand.state, names, [seat for seat in range(seats) if not hand.holes[seat]])

    def _find_luck(self, hand: SeenHand) -> None:
        """That of the latest hand, unless the journal has it."""
        if self._aivat and len(self._score.luck) < self.hands:
            find = self._seat.luck if self._shows_folded_cards else self._seat.visible_luck
            chips = find(hand, np.random.default_rng([self._settings["seed"], self.hands]))
            self._record(luck=chips * self.game.scale)

    def _result(self, cut_short: bool) -> RemoteResult:
        score, big_blind = self._score, float(self.game.options.big_blind * self.game.scale)
        raw = adjusted = _moments([won / big_blind for won in score.won])
        if self._aivat:
            adjusted = _moments(
                [(won - luck) / big_blind for won, luck in zip(score.won, score.luck, strict=False)]
            )
        baselines = [chips / big_blind for chips in score.baselines if chips is not None]
        baseline = _win_rate(_moments(baselines)) if len(baselines) == self.hands > 0 else None
        (rate, ci95), (raw_rate, raw_ci95) = _win_rate(adjusted), _win_rate(raw)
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
            cut_short=cut_short,
            resumed=self._resumed,
            failures=score.failures,
            seed=self._settings["seed"],
            started=self._settings["started"],
            warning=adjusted.doubt(self.hands, self.game.options) if adjusted.count > 1 else None,
            winnings=list(score.won),
        )

    def final_result(self, cut_short: bool = False) -> RemoteResult:
        """The result, whose `warning` is also given to the code that called the client."""
        result = self._result(cut_short)
        if result.warning:
            warnings.warn(result.warning, FewLargePotsWarning, stacklevel=3)
        return result
