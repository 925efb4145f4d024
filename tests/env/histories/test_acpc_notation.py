from fractions import Fraction

import pytest

import poker_engine as pe
from acpc_games import FLOP, KUHN, LEDUC, LIMIT, game_text, ring
from poker_env.histories.acpc import HEADS_UP, STOCK_GAMES, move_text, parse_game, read_game


def hand(text, game=HEADS_UP):
    betting, cards = text.split(":")
    return game.hand(betting, *game.read_cards(cards))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("holdem.nolimit.2p.reverse_blinds.game", {}),
        ("holdem.nolimit.3p.game", ring(3)),
        ("holdem.limit.2p.reverse_blinds.game", LIMIT),
        ("holdem.limit.3p.game", LIMIT | ring(3, None, 5, 10)),
    ],
)
def test_the_stock_games_are_what_their_files_say(name, changes):
    assert parse_game(game_text(**changes)) == STOCK_GAMES[name]


def test_a_small_game_is_our_variant_at_any_stakes():
    games = [KUHN, LEDUC, LEDUC | {"blind": "100 100", "raiseSize": "200 400"}, FLOP]
    found = [(game.options.variant, game.scale) for game in (parse_game(game_text(**each)) for each in games)]
    assert found == [("kuhn", 1), ("leduc", 1), ("leduc", 100), ("flop", Fraction(1, 10))]


def test_the_button_may_be_any_position():
    assert parse_game(game_text(blind="50 100", firstPlayer="1 2 2 2")).button == 0


def test_a_game_file_may_have_comments_any_case_and_windows_line_ends(tmp_path):
    path = tmp_path / "a.game"
    path.write_bytes(("\ufeff# déjà vu\n" + game_text().upper()).replace("\n", " \r\n").encode())
    assert read_game(path) == HEADS_UP


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"numHoleCards": 3}, "numHoleCards is 3"),
        ({"numRanks": 6}, "numRanks is 6"),
        ({"numRanks": None}, "does not give numRanks"),
        ({"firstPlayer": "1 1 1 1"}, "firstPlayer is 1 1 1 1, .* has 2 1 1 1"),
        ({"maxRaises": "3 3 3 3"}, "maxRaises is 3 3 3 3"),
        ({"numPlayers": 11}, "numPlayers must be 2 to 10"),
        ({"stack": "100 100"}, "every stack above the blinds"),
        ({"rake": 5}, "'rake = 5' is not a line"),
        (ring(3) | {"blind": "60 110 10"}, "blind is 60 110 10"),
        (ring(3) | {"stack": "500 900 900"}, "short all-in reopen"),
        (LIMIT | {"raiseSize": "10 10 10 10"}, "raiseSize is 10 10 10 10"),
        (LIMIT | {"stack": "230 230"}, "a stack below 240"),
        (KUHN | {"numPlayers": 3}, "kuhn, is heads-up"),
        (LEDUC | {"betting": "nolimit", "stack": "20 20"}, "numRounds is 2"),
    ],
)
def test_a_game_that_our_rules_cannot_play_is_refused_by_name(changes, cause):
    with pytest.raises(ValueError, match=f"odd.game cannot be played: .*{cause}"):
        parse_game(game_text(**changes), "odd.game")


@pytest.mark.parametrize(
    ("text", "won"),
    [
        ("cc/r250c/r500c/r1250c:9s8h|9c6h/8c8d5c/6s/2d", 1250),
        ("r300r900c/r1800r3600r9000c/r20000c/:KsJs|JdTc/6dJc9c/Kh/Qc", -20000),
        ("f:9s8h|", 50),
    ],
)
def test_the_specifications_hands_give_its_results(text, won):
    assert HEADS_UP.results(hand(text)) == [won, -won]


def test_a_raise_counts_the_whole_hand():
    state = hand("cc/:9s8h|/8c8d5c")
    assert move_text(state, pe.Action(pe.Kind.RAISE, 150)) == "r250"
    assert hand("cc/r250:9s8h|/8c8d5c").current_bet == 150


def test_a_tie_is_split_exactly():
    game = STOCK_GAMES["holdem.limit.3p.game"]
    assert hand("rcc/rf:||AsTs/4cJh8h", game).to_act == 2
    assert game.results(hand("cfc/cc/cc/cc:|2c3d|2d3c/AsKsQs/Js/Ts", game)) == [-5, 2.5, 2.5]


def test_a_small_deck_keeps_its_order():
    game = parse_game(game_text(**LEDUC))
    expected = [pe.parse_cards("Kh"), pe.parse_cards("Js")], pe.parse_cards("Qs")
    assert game.read_cards("Ah|Qs/Ks") == game.read_cards("4c|2d/3d") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r150:9s8h|", "a raise is r200 to r20000"),
        ("r:9s8h|", "'r' is not a move"),
        ("r20000r20000:9s8h|", "may not raise"),
        ("c/:9s8h|", "'/' is out of place"),
        ("ccc:9s8h|/8c8d5c", "'c' is out of place"),
        ("fc:9s8h|", "'c' is out of place"),
        ("cc:9s8h|/8c8d5c", "lacks a '/'"),
        ("cc/:9s8h|", "has 3 cards, not 0"),
        ("cc/:9s8h|/8c8d", "not dealt as in"),
        ("cc/:9s8h|/8c8d9s", "duplicate card 9s"),
        (":9s8x|", "'8x' is not a card"),
        (":9s8h||", "for 3 seats"),
    ],
)
def test_a_hand_that_breaks_the_rules_is_an_error(text, cause):
    with pytest.raises(ValueError, match=cause):
        hand(text)
