import random
from contextlib import suppress

import pytest

import poker_engine as pe
from poker_agents import parse_action
from poker_agents.human import parse_command
from reply_samples import samples
from support import action, hand

FACING = hand([1000, 1000], "raise 30")  # the big blind owes 20, and may raise to 50-1000
FREE = hand([1000, 1000], "call", "check")
FLOP = hand([1000, 1000], "raise 30", "call")  # a pot of 60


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
    "The price is fair, and his range is wide. Folding would be too tight. I'll call.",
    "Given the pot odds, I call. If he bets the flop, I will fold.", '{"fold": false, "call": true}',
    "Seat 0 raised, and it costs 20 to call. With a suited king, I call.", "I would call here.",
    "Folding is tempting.\nResponse: call", "call<|im_end|>", "Assistant: call", "Decision \u2192 Call",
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
    "raise 1x", "raise by 3x", "raise 3x your bet", "bet 50% of my stack", "call 50%",
    "raise to 50-1000", "raise 50 to 1000",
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
        ("raise 60.5", "'60.5' is not one whole number of chips"),
        ("raise 3x more", "'3x more' does not say of what"),
    ],
)
def test_a_refusal_gives_its_reason(reply, reason):
    with pytest.raises(ValueError, match=reason):
        read(reply)


def outcome(reply, state=FACING):
    try:
        return read(reply, state)
    except ValueError:
        return None


@pytest.mark.parametrize(
    ("reply", "meant", "state"),
    [
        ("I have to call 20 to stay in. Folding is best.", "fold", FACING),
        ("I'd like to call, but the odds aren't there.", "fold", FACING),
        ("With a worse hand, I would fold. Calling is clearly right here.", "call", FACING),
        ("Answer: I'd like to call, but the odds aren't there.", "fold", FACING),
        ("Answer: With a worse hand, I would fold. Calling is clearly right here.", "call", FACING),
        ("I push back with a raise to 90.", "raise 90", FACING),
        ("Action: I push back with a raise to 90.", "raise 90", FACING),
        ("We should jam less often here, so calling is right.", "call", FACING),
        ("Checking keeps the pot small, and I'll fold to a large bet.", "check", FREE),
        ("I raise to 60. Raising to 90 is better.", "raise 90", FACING),
        ("Response: I have to call 20 to stay in. Folding is best.", "fold", FACING),
        ("I want to call.\nThe odds aren't there.", "fold", FACING),
        ("With a pair, I call. I have seven high.", "fold", FACING),
        ("What I must avoid:\n**Fold**", None, FACING),
        ("Let me check. He has a wide range.", None, FLOP),
        ("Action: raise 60 (increment)", "raise 90", FACING),
        ("Action: raise 60\nTotal bet: 90", "raise 90", FACING),
        ("Action: bet 10 (amount in BB)", "raise 100", FLOP),
        ("Action: bet 50 (% of pot)", "raise 30", FLOP),
        ('{"action": "raise", "amount": 60, "amount_type": "increment"}', "raise 90", FACING),
        ('{"fold": false}', None, FACING),
        ('{"fold": 0}', None, FACING),
        ('{"fold": 0.1, "call": 0.9}', "call", FACING),
        ('{"fold": "too weak"}', None, FACING),
        ("Action: raise 6 hundred", "raise 600", FACING),
        ("Action: I raise 60 plus the call", "raise 90", FACING),
        ("Action: raise 60 for value, on top of his bet", "raise 90", FACING),
        ('{"action": "bet", "amount": 50, "unit": "percent"}', "raise 30", FLOP),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_move_that_is_only_mentioned_is_never_played(reply, meant, state):
    assert outcome(reply, state) in (None, meant and action(meant))


@pytest.mark.parametrize(
    ("replies", "meant", "state"),
    [
        (
            ["Action: raise 60 (total 90)", "I raise 60 on top.", "raise 60 (90 total)", "raise by 60 (90)",
             "Action: raise 60, making it 90", "Action: Raise 60 over his bet", "Action: raise to 90 (3x)",
             "Action: raise 60 for value, for a total of 90", "Action: raise to 90 (80 more)",
             '{"action": "raise", "amount": 60, "total": 90}', '{"action": "raise", "raise_by": 60}',
             "Action: raise 3x (90)", "Action: raise to 90 (pot-sized)", "Action: raise to 90, BB is wide",
             "Action: raise to 90 (3x the open)", "Action: raise to 90 (100% pot)", "Action: raise 6bb more",
             "Action: raise to 90 (or any total for this round from 50 to 1000)"],
            "raise 90", FACING,
        ),
        (
            ["Action: bet 10 (BB)", '{"action":"bet","amount":10,"unit":"bb"}', "bet 10 (in big blinds)",
             '{"action": "bet", "amount_bb": 10}', '{"unit": "big_blinds", "action": "bet 10"}',
             "Action: bet\nAmount (BB): 10", "I bet 100 on the flop."],
            "raise 100", FLOP,
        ),
        (
            ["**Best Action: Bet 75% (4.5bb)**", "Action: bet 75% (45)", "Action: bet 45 (3/4 pot)",
             "Action: bet \u00be pot (45 chips)", "Action: bet 45 (~70% of the pot)", "bet 45 (4.5 BB)",
             "Action: bet three-quarters pot (45)", '{"action": "bet", "size": "75%", "amount": 45}'],
            "raise 45", FLOP,
        ),
        (["Action: bet 33% (20)", "Action: bet 1/3 pot (2bb)"], "raise 20", FLOP),
    ],
    ids=["on top", "blinds", "shares", "rounded"],
)  # fmt: skip
def test_the_words_after_an_amount_count(replies, meant, state):
    assert [reply for reply in replies if outcome(reply, state) != action(meant)] == []


@pytest.mark.parametrize(
    "size", ["75% (30)", "30 (75% pot)", "45 (6bb)", "45 (half pot)", "to 45 (total 60)"]
)
def test_two_sizes_that_disagree_are_refused_for_that_reason(size):
    with pytest.raises(ValueError, match="disagree"):
        read(f"Action: bet {size}", FLOP)


@pytest.mark.parametrize(("style", "least"), [("prose", 0.005), ("labelled", 1), ("json", 1)])
def test_reasoning_about_other_moves_never_gives_a_wrong_move(style, least):
    results = [
        (reply, outcome(reply, FREE if free else FACING), meant)
        for free, reply, meant in samples(style, 1500)
    ]
    assert [reply for reply, found, meant in results if found not in (None, meant)] == []
    assert sum(found is not None for _, found, _ in results) >= least * len(results)


@pytest.mark.parametrize(
    "reply",
    [
        "Legal actions:\n- fold", "Legal actions:\nfold", "It is your turn. Legal actions:\n1. fold",
        "You may:\nfold", "Let me list what I can do.\n- fold", "Possible moves:\n**Fold**",
        "Option 1:\nAction: fold\nThis would be too tight. Option 2: raising is", "Option 1:\nAction: fold",
        "**Option A**\nAction: fold", "Option 1. Action: fold",
        "Option 1: give up\nAction: fold\nOption 2: stay",
        "If he is tight:\nAction: fold", "For example:\nAction: fold", "Alternatively:\nAction: fold",
        "Action: fold\nBut that would be a mistake.", "Action: fold, which is too tight",
        "Scenario 1:\n<answer>fold</answer>",
    ],
)  # fmt: skip
def test_a_move_that_is_listed_or_weighed_is_refused(reply):
    assert outcome(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Option 1: fold, which is too tight.\nOption 2: call.\nAction: call", "Conclusion:\n**Call**",
        "Action: call\nOption 1 was to fold, and option 2 to raise.", "Conclusion:\n- call",
        "Legal actions:\n- fold\n- call\nI call.",
        "Action: call\nI could raise. That would be too thin.", "I choose:\ncall", "Analysis:\nI call.",
        "Since I do not have a strong hand:\nAction: call", "Action:\n- call",
        "Legal actions:\n- fold\n- call (costs 20)\nAction: call", "Action: call\nThis is too good to fold.",
    ],
)  # fmt: skip
def test_a_decision_after_the_options_is_read(reply):
    assert outcome(reply) == action("call")


def test_a_cut_off_copy_of_the_prompt_never_folds():
    prompt = pe.describe(pe.player_data(FACING, 1), pe.simulation_data(FACING), pe.legal_actions(FACING))
    assert {outcome(prompt[:end]) for end in range(len(prompt) + 1)} == {None}


@pytest.mark.parametrize(
    "state", [FACING, FREE, FLOP, hand([1000] * 3), hand([1000] * 3, "raise 35", "call")]
)
def test_shares_and_multiples_are_read_as_at_the_table(state):
    for size in (
        "pot",
        "2.5x",
        "3x",
        "1/2",
        "half pot",
        "50%",
        "33% pot",
        "1.5 pot",
        "2x pot",
        "1%",
        "99 pot",
    ):
        typed = None
        with suppress(ValueError):
            typed = parse_command(f"raise {size}", pe.legal_actions(state), pe.simulation_data(state))
        assert outcome(f"Action: bet {size}", state) == outcome(f"Action: raise {size}", state) == typed, size


@pytest.mark.parametrize(
    ("reply", "total"),
    [
        ("Action: bet pot", 90), ("Action: raise 2.5x", 75), ("I raise the pot.", 90),
        ("Action: raise pot (90)", 90), ("Action: raise 6x BB", 60),
        ("Action: raise to 3x his bet", 90), ("Action: raise 6x the big blind", 60),
        ('{"action": "raise", "amount": "3x"}', 90), ("Action: raise half the pot", 60),
    ],
)  # fmt: skip
def test_a_share_is_of_the_pot_after_calling_and_a_multiple_is_of_the_bet(reply, total):
    assert read(reply) == action(f"raise {total}")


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
