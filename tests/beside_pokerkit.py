"""Deal a PokerKit hand the cards of one of ours."""

import pytest

import poker_engine as pe

pokerkit = pytest.importorskip("pokerkit")
MANUAL = {
    pokerkit.Automation.HOLE_DEALING,
    pokerkit.Automation.BOARD_DEALING,
    pokerkit.Automation.CARD_BURNING,
}
AUTOMATIC = tuple(set(pokerkit.Automation) - MANUAL)


def text(cards):
    return "".join(map(pe.card_str, cards))


def catch_up(theirs, ours):
    while theirs.status:
        dealt = len(theirs.board_cards)
        if theirs.can_burn_card("??"):
            theirs.burn_card("??")
            theirs.deal_board(text(ours.board[dealt : max(dealt + 1, 3)]))
        elif pe.is_terminal(ours) and theirs.checking_or_calling_amount == 0:
            theirs.check_or_call()  # it asks a lone player to check
        else:
            return
