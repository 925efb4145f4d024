"""One seat's view of a hand in plain English, for language models. The wording is part of the API."""

import string
from collections.abc import Iterator

from poker_engine.cards.evaluator import describe_strength, evaluate
from poker_engine.cards.text import cards_str
from poker_engine.observations.views import GameData, PlayerData, SimulationData
from poker_engine.rules.variants import VARIANTS
from poker_engine.terms import Kind, LegalActions, Outcome, Street
from poker_engine.validation import instance, whole

#: Every character that a description can hold.
TEXT_CHARACTERS = string.ascii_letters + string.digits + " \n'(),-./:"
#: No description is longer. An action takes under 80 characters, and all the rest under 4,000.
MAX_TEXT_LENGTH = 20_000
_MOST_ACTIONS = 200  # as many as a hand of limit hold'em can have

_GAMES = {
    "no-limit": "No-limit Texas hold'em.",
    "limit": "Fixed-limit Texas hold'em.",
    "flop": "Fixed-limit flop hold'em: the showdown comes after the flop, with no turn or river.",
    "leduc": "Leduc poker: one card each, and then one on the board. A pair wins, and else the higher card.",
    "kuhn": "Kuhn poker: one card each and no board. The higher card wins.",
}
_LATE_POSITIONS = ("cutoff", "hijack", "lojack")


def _has_blinds(public: SimulationData) -> bool:
    return VARIANTS[public.variant].blinds and public.round_data.first_street == Street.PREFLOP


def positions(public: SimulationData) -> dict[int, str]:
    """The seats that were dealt in, from the button's left, with their positions."""
    hand, n = public.round_data, public.num_players
    around = [(hand.dealer + step) % n for step in range(1, n + 1)]
    # Once a hand is over, `out` also marks those who lost everything in it.
    seats = [seat for seat in around if hand.total_bets[seat] or not public.game_data.out[seat]]
    if not _has_blinds(public):
        names = {seat: f"button plus {place + 1}" for place, seat in enumerate(seats)}
        return names | dict.fromkeys(seats[:1], "first to act") | {hand.dealer: "button"}
    names = dict.fromkeys(seats, "")
    middle = [seat for seat in seats if seat not in (hand.dealer, hand.small_blind_seat, hand.big_blind_seat)]
    names |= {seat: f"under the gun plus {place}" for place, seat in enumerate(middle)}
    names |= dict(zip(reversed(middle), _LATE_POSITIONS, strict=False))
    names |= dict.fromkeys(middle[:1], "under the gun")
    names |= {hand.dealer: "button", hand.small_blind_seat: "small blind", hand.big_blind_seat: "big blind"}
    if hand.dealer == hand.small_blind_seat:
        names[hand.dealer] = "button and small blind"
    return names


def _game(public: SimulationData) -> Iterator[str]:
    hand, rules = public.round_data, VARIANTS[public.variant]
    yield _GAMES[public.variant]
    if len(rules.deck) < 52:
        yield f"Deck: {cards_str(rules.deck)}."
    yield f"Blinds {hand.small_blind}/{hand.big_blind}." if _has_blinds(public) else "No blinds."
    forced = {"Ante": hand.ante, "Big blind ante": hand.big_blind_ante, "Straddle": hand.straddle}
    yield from (f"{name} {chips}." for name, chips in forced.items() if chips)
    if hand.first_street:
        yield f"The betting starts on the {hand.first_street.name.lower()}."
    if rules.fixed_limit:
        sizes = ", ".join(str(bet * hand.big_blind) for bet in rules.bets)
        yield f"Size of a bet or raise, by round: {sizes}."
        yield f"Most bets and raises, by round: {', '.join(map(str, rules.caps))}."
    if hand.add_blind:
        yield f"The small blind rises by {hand.add_blind} each orbit."
    if hand.rake:
        cap = "" if hand.rake_cap is None else f", up to {hand.rake_cap}"
        yield f"The rake is {_decimal(100 * hand.rake)} percent of a pot that sees a flop{cap}."
    yield from _tournament(public.game_data)


def _decimal(number: float) -> str:
    return f"{number:.6f}".rstrip("0").removesuffix(".")


def _tournament(game: GameData) -> Iterator[str]:
    if game.prizes:
        yield f"A tournament with {game.non_out_players} of {len(game.out)} players left."
        yield f"Prizes, from first place down: {', '.join(map(_decimal, game.prizes))}."
    if game.levels:
        yield f"Level {game.level + 1} of {len(game.levels)}."
    if left := game.level_hands_left:
        small, big, ante = game.levels[game.level + 1]
        when = "this hand" if left == 1 else f"{left} hands, counting this one"
        yield f"After {when}, the blinds are {small}/{big}" + (f" with an ante of {ante}." if ante else ".")


def _holding(cards: tuple[int, ...], public: SimulationData) -> str:
    both = cards + public.round_data.community_cards
    return cards_str(cards) + (f" ({describe_strength(evaluate(both))})" if len(both) >= 5 else "")


def _players(public: SimulationData, names: dict[int, str], viewer: int) -> Iterator[str]:
    hand, street = public.round_data, public.bet_round_data
    for seat, name in names.items():
        notes = [f"stack {public.game_data.chips[seat]}"]
        if hand.total_bets[seat]:
            notes.append(f"has put in {hand.total_bets[seat]}")
        if street.bets[seat]:
            notes[-1] += f" ({street.bets[seat]} this round)"
        notes += ["folded"] * hand.folded[seat] + ["all-in"] * (hand.all_in[seat] and street.to_act >= 0)
        yield f"- {name}{', you' * (seat == viewer)}: {', '.join(notes)}"


def _actions(public: SimulationData, names: dict[int, str], viewer: int) -> Iterator[str]:
    hand, rules = public.round_data, VARIANTS[public.variant]
    skipped = max(len(hand.history) - _MOST_ACTIONS, 0)
    if skipped:
        yield f"(The first {skipped} actions are left out.)"
    last = {acted.seat: number for number, acted in enumerate(hand.history)}
    for street in range(hand.first_street, hand.bet_round + 1):
        title = Street(street).name.title() if rules.hole_cards == 2 else f"Round {street + 1}"
        board = cards_str(hand.community_cards[: rules.board_sizes[street]])
        heading = f"{title} ({board}):" if board else f"{title}:"
        lines, opened = [], street == Street.PREFLOP and _has_blinds(public)
        for number, acted in enumerate(hand.history):
            if acted.street != street:
                continue
            verb = "bet" if acted.kind is Kind.RAISE and not opened else acted.kind.name.lower()
            opened |= acted.kind is Kind.RAISE
            if number >= skipped:
                line = f"- You {verb}" if acted.seat == viewer else f"- {names[acted.seat]} {verb}s"
                line += " to" * (verb == "raise") + f" {acted.amount}" * (acted.amount > 0)
                lines.append(line + ", all-in" * (hand.all_in[acted.seat] and last[acted.seat] == number))
        if lines or (street == hand.bet_round and public.bet_round_data.to_act >= 0):
            yield "\n".join([heading, *lines]) if lines else f"{heading} no action yet"
        else:
            yield heading + " no betting" * (not skipped)


def _options(public: SimulationData, legal: LegalActions) -> Iterator[str]:
    street = public.bet_round_data
    behind = public.game_data.chips[street.to_act]
    yield "It is your turn. Legal actions:"
    yield "- check" if legal.can_check else "- fold"
    if legal.can_call:
        yield f"- call (costs {legal.call_cost}{', all-in' * (legal.call_cost == behind)})"
    verb, low, high = "raise to" if street.current_bet else "bet", legal.min_raise_to, legal.max_raise_to
    if low < high:  # small models copy a line as it stands, so each must be legal, with no placeholder
        yield f"- {verb} {low} (or any total for this round from {low} to {high})"
    if high == behind + street.bets[street.to_act]:
        yield f"- all-in ({verb} {high})"
    elif legal.can_raise and low == high:
        yield f"- {verb} {high}"


def _result(public: SimulationData, names: dict[int, str], viewer: int) -> Iterator[str]:
    hand = public.round_data
    yield "The hand is over."
    for seat, name in names.items():
        who, ending = ("You", "") if seat == viewer else (name, "s")
        if hand.shown_cards and hand.shown_cards[seat]:
            yield f"- {who} show{ending} {_holding(hand.shown_cards[seat], public)}"
    for seat, name in names.items():
        who, ending = ("You", "") if seat == viewer else (name, "s")
        net = hand.payouts[seat] - hand.total_bets[seat] if hand.payouts else 0
        if net:
            yield f"- {who} {'win' if net > 0 else 'lose'}{ending} {abs(net)}"
    if hand.rake and (rake := hand.pot - sum(hand.payouts)):
        yield f"- The rake takes {rake}"
    if public.game_data.prizes and (place := public.game_data.places[viewer]):
        yield f"- You finish in place {place}"
    if hand.outcome is Outcome.GAME_WON:
        yield "The game is over."


def describe(
    player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions | None = None
) -> str:
    """What a seat knows: the game, its cards, the stacks, the action so far, and what it may do.

    `legal_actions` is needed, and read, only when it is that seat's turn.
    """
    instance("player_data", player_data, PlayerData)
    instance("simulation_data", simulation_data, SimulationData)
    public, hand, to_act = simulation_data, simulation_data.round_data, simulation_data.bet_round_data.to_act
    viewer = whole("the seat of player_data", player_data.seat, 0, public.num_players - 1)
    names = {seat: f"Seat {seat} ({position})" for seat, position in positions(public).items()}
    if to_act < 0:
        ending = list(_result(public, names, viewer))
    elif to_act != viewer:
        ending = [f"It is not your turn: {names[to_act]} is to act."]
    elif isinstance(legal_actions, LegalActions):
        ending = list(_options(public, legal_actions))
    else:
        raise TypeError(f"it is seat {viewer}'s turn, so legal_actions must be given, got {legal_actions!r}")

    cards = player_data.hole_cards
    you = [f"You are {names[viewer]}." if viewer in names else f"You are Seat {viewer}, and out of the game."]
    if cards:
        you.append(f"Your card{'s' * (len(cards) > 1)}: {_holding(cards, public)}")
    if hand.community_cards:
        you.append(f"Board: {cards_str(hand.community_cards)}")
    parts = (
        [" ".join(_game(public)), *you, f"Pot: {hand.pot}"],
        ["Players:", *_players(public, names, viewer)],
        _actions(public, names, viewer),
        ending,
    )
    return "\n\n".join(map("\n".join, parts))
