"""A site's hand as PHH: the players in order from the button, their forced bets, and what the site paid."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from poker_engine.rules.records import MAX_SEATS
from poker_env.histories.actions import PLAYERS, Amount, cards_text
from poker_env.histories.forced_bets import ante_fields, blind_fields
from poker_env.histories.phh import Written, read_fields
from poker_env.histories.sites.text import SiteText
from poker_env.histories.sites.transcript import Line, Player, Post, Transcript, transcribe

_CENT = Decimal("0.01")
_LISTS_OF_MONEY = ("antes", "blinds_or_straddles", "starting_stacks", "finishing_stacks", "winnings")


@dataclass
class _Spending:
    """One player's chips, by the site's own figures."""

    ante: Amount = 0
    dead: Amount = 0  # missed blinds, which count towards no bet
    blind: Amount = 0  # as PHH lists it: what was owed, and negative for a post out of turn
    bet: Amount = 0  # on this street
    live: Amount = 0  # all of the hand's blinds and bets

    def bet_to(self, total: Amount) -> None:
        self.live += total - self.bet
        self.bet = total

    @property
    def total(self) -> Amount:
        return self.ante + self.dead + self.live


def _order(hand: Transcript) -> list[Player]:
    """Those who were dealt in, from the left of the button, which may be on an empty seat."""
    button = hand.button
    if button is None:
        raise ValueError("the line that says which seat is the button is missing")
    players = [player for player in hand.players.values() if player.is_dealt_in]
    if not 2 <= len(players) <= MAX_SEATS:
        raise ValueError(f"a hand has 2 to {MAX_SEATS} players, and here {len(players)} take part")
    return sorted(players, key=lambda player: (player.seat <= button, player.seat))


class _Conversion:
    def __init__(self, hand: Transcript) -> None:
        self.hand, self.players = hand, _order(hand)
        self.labels = dict(zip(self.players, PLAYERS, strict=False))
        self.spent: dict[Player, _Spending] = defaultdict(_Spending)
        self.big_blind = hand.header.big_blind
        self.folded: set[Player] = set()
        self.gave_up: dict[Player, Line] = {}  # those who folded with no turn to do so in
        #: Each PHH action, with the line that it comes from and what a check or a call is said to cost.
        self.actions: list[tuple[str, Line, Amount | None]] = []

    def _is_all_in(self, player: Player) -> bool:
        return self.spent[player].total >= player.stack

    def _blinds_in_turn(self) -> tuple[Post | None, Post | None]:
        """The table's two blinds. Others who post one are joining, or making up for a missed one."""
        posts = self.hand.posts
        big = next((post for post in posts if post.kind == "big blind"), None)
        big = big or next((post for post in posts if post.kind.endswith("big blinds")), None)
        small = next((post for post in posts if post.kind == "small blind"), None)
        if small and big and posts.index(small) > posts.index(big):
            return small if self.players[self.players.index(big.player) - 1] is small.player else None, big
        return small, big

    def post(self) -> None:
        small, big = self._blinds_in_turn()
        for post in self.hand.posts:
            spent, amount = self.spent[post.player], post.amount
            if post.kind == "ante":
                spent.ante += amount
            elif post.kind == "straddle":  # a total, which takes in the player's blind
                spent.bet_to(amount)
                spent.blind = amount
            elif post is small or post.kind in ("big blind", "") or post.kind.endswith("big blinds"):
                live = amount
                if post.kind.endswith("big blinds"):  # only what makes up one big blind is live
                    live = max(min(amount, self.big_blind - spent.bet), 0)
                spent.dead += amount - live
                spent.bet_to(spent.bet + live)
                spent.blind = spent.bet if post is small or post is big or spent.blind > 0 else -spent.bet
            else:
                spent.dead += amount
        if big:  # PHH lists what was owed, where a site writes what a short stack could pay
            spent = self.spent[big.player]
            if self._is_all_in(big.player):
                spent.blind = max(spent.blind, self.big_blind)
            elif big.kind == "big blind" and big.amount and not self.hand.header.is_limit:
                self.big_blind = big.amount
        if small and self._is_all_in(small.player):
            spent = self.spent[small.player]
            spent.blind = max(spent.blind, min(self.hand.header.small_blind, self.big_blind))
        if not big:
            self._place_missing_big_blind(small)

    def _place_missing_big_blind(self, small: Post | None) -> None:
        """A big blind whom the ante has emptied posts nothing, but still sets the price."""
        after = self.players.index(small.player) + 1 if small else int(len(self.players) > 2)
        player = self.players[after % len(self.players)]
        if self._is_all_in(player) and (small or (self.hand.steps[:1] and self.hand.steps[0].player)):
            self.spent[player].blind = self.big_blind

    def antes(self) -> list[Amount]:
        largest = max(self.spent[player].ante for player in self.players)
        owed = []
        for player in self.players:
            spent = self.spent[player]
            owed.append(largest if spent.ante >= player.stack else spent.ante + spent.dead)
        return owed

    def play(self) -> None:
        hand, labels = self.hand, self.labels
        for player in self.players:
            cards = cards_text([*player.cards, None, None][:2])
            self.actions.append((f"d dh {labels[player]} {cards}", player.cards_line or hand.line, None))
        for line, actor, verb, amount, cards_dealt in hand.steps:
            if actor is None:
                self.actions.append((f"d db {cards_text(cards_dealt)}", line, None))
                for spent in self.spent.values():
                    spent.bet = 0
                continue
            spent = self.spent[actor]
            is_called = spent.bet == max(other.bet for other in self.spent.values())
            if (verb == "folds" and self._is_all_in(actor)) or (verb == "mucks" and is_called):
                # PokerStars folds an absent player even when all-in. Either fold comes to a muck.
                self.gave_up[actor] = line
                hand.notes.append(f"{actor.name} folds with no bet to answer, which is played as a muck")
                continue
            if verb in ("folds", "mucks"):
                self.folded.add(actor)
            spent.bet_to(amount if verb == "raises" else spent.bet + amount)
            text = {"folds": "f", "mucks": "f", "checks": "cc", "calls": "cc"}.get(verb, f"cbr {spent.bet}")
            self.actions.append((f"{labels[actor]} {text}", line, amount if text == "cc" else None))

    def show_down(self) -> None:
        left = [player for player in self.players if player not in self.folded]
        if len(left) < 2:
            return
        self.actions += [(f"{self.labels[player]} sm", line, None) for player, line in self.gave_up.items()]
        left, mucks = [player for player in left if player not in self.gave_up], self.hand.mucks
        for player in left:
            if player.has_shown:
                cards = cards_text([*player.cards, None, None][:2])
                self.actions.append((f"{self.labels[player]} sm {cards}", self.hand.line, None))
        # Whoever neither shows nor is paid has given up, though the site may not say so.
        silent = [player for player in left if not player.collected and player not in mucks]
        for player in [*silent, *mucks]:
            if player in left and not player.has_shown:
                self.actions.append((f"{self.labels[player]} sm", mucks.get(player, self.hand.line), None))

    def return_uncalled_bet(self) -> None:
        """Older files have no line for it, but leave it out of the total pot. Trackers leave out rake too."""
        hand, spent = self.hand, self.spent
        *_, second, first = sorted(self.players, key=lambda player: spent[player].live)
        unmatched = spent[first].live - spent[second].live
        pot = hand.added + sum(spent[player].total - player.returned for player in self.players)
        rake, paid = hand.rake or 0, sum(player.collected + player.forgone for player in self.players)
        is_left_out = paid + rake != pot and hand.total_pot in (None, pot - unmatched, pot - unmatched - rake)
        if is_left_out and not any(player.returned for player in self.players):
            first.returned, pot = unmatched, pot - unmatched
        if hand.total_pot not in (None, pot, pot - rake):
            hand.notes.append(f"the bets add up to {pot}, but the site's total pot is {hand.total_pot}")

    def results(self) -> dict[str, Any]:
        players, fields = self.players, dict[str, Any]()
        if self.hand.total_pot == 0 or any(player.collected or player.cash_out for player in players):
            fields["finishing_stacks"] = [
                max(each.stack - self.spent[each].total + each.paid, 0) for each in players
            ]
            fields["winnings"] = [player.collected + player.forgone for player in players]
        if any(player.cash_out or player.forgone for player in players):
            fields["_cash_outs"] = [player.cash_out - player.forgone for player in players]
        if any(player.insurance for player in players):
            fields["_insurance"] = [player.insurance for player in players]
        return fields


def _about(text: SiteText, hand: Transcript) -> dict[str, Any]:
    header, time = hand.header, hand.header.time
    return {
        "venue": text.site,
        "event": header.tournament,
        "hand": int(text.name) if text.name.isascii() and text.name.isdigit() else text.name,
        "table": hand.table,
        "seat_count": hand.seat_count,
        "currency": header.currency,
        "currency_symbol": header.symbol or None,
        **({"year": time.year, "month": time.month, "day": time.day, "time": time.time()} if time else {}),
        "_time_zone": header.time_zone,
    }


def convert(text: SiteText) -> Written:
    """The hand, with each move tied to its line so that an error can point there."""
    hand = transcribe(text)
    conversion = _Conversion(hand)
    conversion.post()
    players, stacks = conversion.players, [player.stack for player in conversion.players]
    blinds = [conversion.spent[player].blind for player in players]
    forced = ante_fields(conversion.antes(), stacks) | blind_fields(blinds)
    conversion.play()
    conversion.show_down()
    conversion.return_uncalled_bet()
    bet, header = conversion.big_blind, hand.header
    fields: dict[str, Any] = {
        "variant": "FT" if header.is_limit else "NT",
        **forced,
        **({"small_bet": bet, "big_bet": 2 * bet} if header.is_limit else {"min_bet": bet}),
        "starting_stacks": stacks,
        "actions": [action for action, _, _ in conversion.actions],
        "seats": [player.seat for player in players],
        "players": [player.name for player in players],
        **conversion.results(),
        **_about(text, hand),
        "_chip": _CENT if header.symbol or any(type(stack) is Decimal for stack in stacks) else 1,
        "_hero": conversion.labels[hand.heroes[0]] if len(set(hand.heroes)) == 1 else None,
        "_observed": not hand.heroes or None,
        "_rake": hand.rake,
        "_cap": header.cap,
        "_added": hand.added or None,
        "_other_boards": [cards_text(board) for run, board in sorted(hand.boards.items()) if run] or None,
    }
    for name in _LISTS_OF_MONEY if fields["_chip"] == _CENT else ():  # PokerKit splits 5 unlike 5.00
        fields[name] = [amount + 0 * _CENT for amount in fields[name]] if name in fields else None
    written = read_fields({name: value for name, value in fields.items() if value is not None})
    written.notes, written.is_site_text = hand.notes, True
    for move, (_, line, paid) in zip(written.moves, conversion.actions, strict=True):
        move.line, move.text, move.paid = line.number, line.text, paid
    return written
