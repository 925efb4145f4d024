"""The real hands give the results that their README states."""

import re
import tomllib
from collections import Counter
from decimal import Decimal

import pytest

import poker_engine as pe
import poker_env
from poker_engine.hand.state import uncalled_bet
from support import real_hands, stacked_deck

HALF_CHIPS = ["177", "925", "2591", "4112", "5356", "5652", "5662", "7124"]


def read(name):
    return list(poker_env.read_hands(real_hands(name)))


def has_the_recorded_winners(net, winnings):
    return all(paid > 0 for won, paid in zip(net, winnings, strict=True) if won > 0)


@pytest.mark.slow
def test_pluribus_hands_end_as_recorded_in_the_engine_and_in_the_aec_env():
    hands, env = (
        read("pluribus.phhs"),
        poker_env.env(num_players=6, stack=10_000, small_blind=50, big_blind=100),
    )
    assert len(hands) == 10_000
    assert [hand.name for hand in hands if hand.finishing_stacks != hand.recorded_stacks] == HALF_CHIPS
    for hand in hands:
        assert all(
            abs(a - b) <= 0.5 for a, b in zip(hand.finishing_stacks, hand.recorded_stacks, strict=True)
        )
        state = hand.state
        holes = [pe.cards_str(state.hole(seat)) for seat in range(6)]
        env.reset(options={"button": 5, "deck": stacked_deck(holes, pe.cards_str(state.board), 5)})
        for acted in state.history:
            assert env.agent_selection == f"player_{acted.seat}"
            env.step(acted.action)
        assert all(env.terminations.values())
        assert list(env.rewards.values()) == [(stack - 10_000) / 100 for stack in hand.finishing_stacks]


def test_tournament_hands_with_antes_and_side_pots_end_as_recorded():
    hands = read("pokerstars-tournament.phhs")
    hands += [
        hand for path in real_hands("wild").glob("wsop-2023-*.phh") for hand in poker_env.read_hands(path)
    ]
    assert len(hands) == 46 and all(
        hand.finishing_stacks == hand.recorded_stacks is not None for hand in hands
    )


def test_a_missing_fold_is_an_error():
    assert "p1 acted when it was p8's turn" in read("wild/wsop-2019-42-3-00-01-07.phh")[0].error


def test_comments_and_unknown_cards():
    assert read("wild/televised-cash-2009.phh")[0].finishing_stacks == [572100, 1997500, 1109500]


def test_online_hands_with_cents_and_posts_finish_and_conserve_money():
    names = ["wild/handhq-pokerstars-1000nl.phhs", "wild/handhq-absolute-50nl.phhs"]
    written = [hand for name in names for hand in tomllib.loads(real_hands(name).read_text()).values()]
    hands = read(names[0]) + read(names[1])
    assert len(hands) == 1056
    for hand, fields in zip(hands, written, strict=True):
        assert float(sum(hand.finishing_stacks)) == pytest.approx(sum(fields["starting_stacks"]))
        if max(fields.get("winnings", [0])) > 0:
            assert has_the_recorded_winners(hand.net, fields["winnings"])


def test_the_check_of_winners_looks_at_every_seat():
    assert has_the_recorded_winners([5, -5], [9, 0]) and not has_the_recorded_winners([-5, 5], [9, 0])


def site_hands():
    """Each hand of the sites' files, replayed, beside its own text."""
    hands = read("sites")
    texts = {}
    for path in {hand.path for hand in hands}:
        for text in re.split(r"(?=Poker.{0,20} #\w+:)", path.read_text("utf-8", "replace"))[1:]:
            texts[re.search(r"#(\w+)", text)[1]] = text
    return [(hand, texts[hand.name]) for hand in hands]


def test_the_sites_hands_replay_to_what_the_site_paid():
    hands = site_hands()
    assert len(hands) == 575
    assert [hand.path.name for hand, _ in hands if not hand.as_recorded] == ["validhandtests-invalidhand.txt"]
    for hand, text in hands:
        if hand.error:
            continue
        # By the engine's pots and the file's `collected` lines alone, without the reader's own sums.
        collected = Counter()
        for name, amount in re.findall(r"(?m)^(.+) collected \D?([\d.]+) from", text):
            collected[name] += Decimal(amount)
        fees = sum(map(Decimal, re.findall(r"\| \w+ \D?([\d.]+)", text)))
        spent, (seat, returned) = hand.state.committed, uncalled_bet(hand.state) or (0, 0)
        spent[seat] -= returned
        won = [net + hand.amount(chips) for net, chips in zip(hand.net, spent, strict=True)]
        won[-1] -= hand.added
        assert sum(won) - fees == collected.total()
        for name, chips in zip(hand.players, won, strict=True):
            assert chips - fees - hand.amount(1) <= collected[name] <= chips + hand.amount(1)


@pytest.mark.slow
def test_the_sites_hands_are_the_same_once_converted(poker, tmp_path):
    assert "Added 574 hands" in poker("replay", real_hands("sites"), "--to", tmp_path / "all.phhs", status=1)

    def results(hands):
        return [
            (h.finishing_stacks, h.recorded_stacks, h.as_recorded, h.players) for h in hands if not h.error
        ]

    assert results(poker_env.read_hands(tmp_path / "all.phhs")) == results(read("sites"))


def test_unknown_stacks_are_replayed_as_far_as_is_known():
    reasons = Counter(hand.incomplete[:16] for hand in read("wild/handhq-ipoker-1000nl.phhs"))
    assert reasons == {"the starting sta": 88, "the showdown nee": 10, "the actions stop": 2}


def test_limit_is_played_and_other_variants_are_named():
    limit, short_deck, omaha = read("wild/other-variants")
    assert limit.as_recorded and limit.state.config.variant == "limit"
    assert "variant 'NS'" in short_deck.error and "variant 'PO'" in omaha.error
