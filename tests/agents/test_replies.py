import random
from contextlib import suppress

import pytest

import poker_engine as pe
from poker_agents import parse_action
from support import action, hand

FACING = hand([1000, 1000], "raise 30")  # the big blind owes 20, and may raise to 50-1000
FREE = hand([1000, 1000], "call", "check")


def read(reply, state=FACING):
    return parse_action(reply, pe.simulation_data(state), pe.legal_actions(state))


CALLS = [
    "call", " Call.\n", "CALL!", "**Call**", "[call]", "`call`", "'call'", "- call", "1. Call", "call 20",
    "call 30", "call (costs 20)", "Call 20 chips", "I call.", "I'm calling.", "calls 20",
    "I'll go with a call.", "=> call", "Response:\nThe pot is small.\nI call.", "I'll call the bet",
    "I\u2019ll just call here.", "Action: call", "**Action:** Call", "### Action\ncall",
    "Action:\n\n**call**", "ACTION = CALL", "Action: [Call]", "<answer>call</answer>",
    "<action>\ncall\n</action>", r"\boxed{\text{call}}", "```\ncall\n```", "Call: the odds are good",
    '{"action": "call"}', '{"action": "call", "amount": 0}', "{'action': 'CALL', 'amount': None}",
    '{"reasoning": "I could fold or raise to 60, but no.", "action": "call"}',
    '{"action": "call", "reason": "Folding is too tight, and a raise folds out worse."}',
    "<think>Raise to 60? I fold. No.</think>\ncall", "fold seems weak</think>Call",
    "I should not fold here, so I call.", "Since the pot odds are good, I call.", "The best play is to call.",
    "Call, because folding is too weak.", "Call. Folding would be too tight.",
    "I will call instead of raising.", "Previous action: raise to 30\nMy action: call",
    "Action: call\nIf he bets the flop I will fold.",
    "Options:\n- Fold: gives up the pot\n- Raise: too thin\n\nI call.",
    "Action: fold\nHmm.\nFinal answer: call", "He raised to 30 and I have a playable hand. **Call**",
    "The answer is: call", "I have fair equity.\n\nDecision: I call", "\u2705 Call",
    "call<|im_end|>", "Assistant: call", "Decision \u2192 Call",
]  # fmt: skip
RAISES = [
    "raise 60", "Raise to 60.", "**Raise to 60**", "raise to **60**", "[raise 60]", "[Raise] 60", "raise(60)",
    "RAISE: 60", "bet 60", "raise to $60", "raise to 60 chips", "raise 60.0", "raise 6bb",
    "raise to 6 big blinds", "raise by 30", "raise 30 more", "raise 30 to 60", "3-bet to 60",
    "re-raise to 60", "raise_to 60", "Final Answer: raise 60", "Action: raise\nAmount: 60",
    "Action: raise, 60", '{"action": "raise", "amount": 60}', '{"action":"raise 60"}',
    '```json\n{\n  "amount": "60",\n  "action": "raise_to"\n}\n```',
    '{"action": {"type": "raise", "amount": 60}}', "I could call, but I raise to 60 to make him fold.",
    "I raise. Raise to 60.", "Raise to 60 for value",
    "Calling 20 is fine, and he may fold to a raise to 90.\n\nAction: Raise to 60 (twice his bet)",
    "Action: raise, amount: 60", "Raise to 60 (6bb)", "Raising to 60", "raise to 60 total",
    '{"action": "bet", "bet_size": 60}', "Action: Raise\nRaise amount: 60", "I raise the bet to 60",
    "Let me check the odds. I raise to 60.", "\U0001f449 **Raise to 60**",
]  # fmt: skip
ALL_INS = [
    "all-in", "All in!", "allin", "ALL_IN", "I shove", "I'm all in", "go all-in", "raise to 1,000",
    "raise to 1000 (all-in)", "all-in (raise to 1000)", '{"action": "all_in", "amount": 990}',
]  # fmt: skip
FOLDS = [
    "fold", "I can't call. Fold.", "Call is wrong here, so I fold.", "I won't **call**.\n\n**Fold**",
    "I fold my hand", "Fold - my hand is too weak to call",
]  # fmt: skip


@pytest.mark.parametrize(
    ("replies", "meant"), [(CALLS, "call"), (RAISES, "raise 60"), (ALL_INS, "raise 1000"), (FOLDS, "fold")]
)
def test_replies_as_models_write_them(replies, meant):
    def outcome(reply):
        try:
            return read(reply)
        except ValueError as error:
            return error

    assert {reply: outcome(reply) for reply in replies if outcome(reply) != action(meant)} == {}


UNUSABLE = [
    "", "  \n", "...", "{}", "yes", "60", "c", "I don't know", "recall", "callback", "calling station",
    "Call?", "call or fold", "fold, call, or raise", "check/call", "check or call", "call-fold", "call\nfold",
    "fold\ncall", "[call] [fold]", "I should not call", "Don't call.", "Never call here", "I can't call",
    "He will call.", "If he bets, I call.", "Call if you feel lucky", "Maybe call", "I could call",
    "Call would be a mistake", "Call 20 to win 40 is a poor price", "Call: a bad idea",
    "Call: -EV. Raising is best.", "I call. No wait, I fold.", "Call. Or maybe fold.", "Call me Ishmael",
    "Call (bad idea)", "Call 20: -EV. Raising is best.", "Action: call\nAction: fold",
    "Action: call or raise to 60", "Action: call\nActually, folding is better.",
    "I call.\nFinal answer: banana", "Action:", "<think>I call", '{"action": null, "note": "call"}',
    "20 to call", '{"action": "call"} {"action": "fold"}', "- fold\n- call (costs 20)\n- raise to 50",
    "call 500", "Opponent: call", "I fold. I call.", "call, fold", "call and raise", "I call and raise to 60",
    "call fold", "I call or I raise", "raise", "raise 49", "raise 1001", "raise -60", "raise 60.5",
    "raise 3x", "raise 60%", "raise 60 % of the pot", "bet 1/2 pot", "raise to 50-1000", "raise 50 to 1000",
    "raise to 60 or 90", "raise 1e2", "raise 1,00", "raise 1 000", "raise " + "9" * 5000, "check",
    "Raise to 60. Raise to 90.", '{"action": "raise", "amount": 60, "size": 90}',
    "I raise to 60. Make that 90.", "\u274c Call",
]  # fmt: skip


def test_an_empty_ambiguous_or_illegal_reply_is_refused():
    accepted = {}
    for reply in UNUSABLE:
        with suppress(ValueError):
            accepted[reply] = read(reply)
    assert accepted == {}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "empty"),
        ("nice hand", "does not decide"),
        ("call\nfold", "both call and fold"),
        ("check", "cannot check here: you may fold, call 20, raise to 50-1000"),
        ("raise", "from 50 to 1000"),
        ("raise 40", "40 is too small"),
        ("raise 3x", "'3x' is not one whole number of chips"),
    ],
)
def test_a_refusal_gives_its_reason(reply, reason):
    with pytest.raises(ValueError, match=reason):
        read(reply)


def test_checking_the_odds_is_no_check():
    assert read("I check the flop.", FREE) == action("check")
    with pytest.raises(ValueError, match="does not decide"):
        read("Check the pot odds first.", FREE)


def test_with_nothing_to_pay_a_call_is_a_check():
    assert read("call", FREE) == read("I check.", FREE) == action("check")
    assert read("bet 10", FREE) == read("min-raise", FREE) == action("raise 10")


@pytest.mark.parametrize("stacks", [[1000, 1000], [1000, 400], [400, 1000]])
def test_all_in_against_an_all_in_is_a_call(stacks):
    state = hand(stacks, f"raise {stacks[0]}")
    assert read("all in", state) == read("call all-in", state) == action("call")
    with pytest.raises(ValueError, match="cannot raise"):
        read("raise 1000", state)


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="reply"):
        read(None)
    with pytest.raises(ValueError, match="over"):
        read("fold", hand([100, 100], "fold"))


def test_any_reply_gives_a_legal_action_or_a_value_error():
    rng, actions = random.Random(1), 0
    pieces = [*CALLS, *RAISES, *UNUSABLE[:-4], *'\n\n\n{}[]*:,."\0\u0663\ud800', "</think>", "Action: "]
    for _ in range(3000):
        reply = "".join(piece[rng.choice([0, 0, 1]) :] for piece in rng.choices(pieces, k=rng.randint(1, 4)))
        with suppress(ValueError):
            assert pe.legal_actions(FACING).allows(read(reply))
            actions += 1
    assert actions > 100


@pytest.mark.parametrize(
    "piece", ["so ", "my ", "or ", "1", "1,", " ", '"', "<think>", "raise 1 ", "action: ", "a. "]
)
def test_a_runaway_reply_is_refused_without_a_hang(piece):
    with pytest.raises(ValueError):
        read(piece * 30_000)
