"""Rows are plain data with no hidden card, and a reply costs what `grade` says."""

import json

import pytest

import poker_engine as pe
import poker_env
from poker_agents import TrainedAgent
from poker_env import decisions, reply_cost, reply_rewards


@pytest.fixture(scope="module")
def rows():
    return decisions(32, seed=1, per_solve=8, threads=1)


def test_rows_are_plain_json_with_the_same_types_and_cover_every_street(rows):
    assert json.loads(json.dumps(rows, allow_nan=False)) == rows
    assert len({tuple((key, type(value)) for key, value in row.items()) for row in rows}) == 1
    assert {row["street"] for row in rows} == {"preflop", "flop", "turn", "river"}
    assert len({row["prompt"] for row in rows}) == 32


def test_a_seed_gives_the_same_rows_at_any_count_and_threads():
    few, more = (decisions(n, seed=2, street="river", per_solve=4, threads=n // 6) for n in (6, 12))
    assert few == more[:6]


def test_a_row_names_no_card_but_the_seats_own_and_the_board(rows):
    names = [pe.card_str(card) for card in range(52)]
    for row in rows:
        words = json.dumps(row).replace("\\n", " ").replace('"', " ").split()
        assert {word for word in words if word in names} == {*row["cards"].split(), *row["board"].split()}


def test_each_listed_reply_has_its_cost_and_the_best_has_none(rows):
    for row in rows:
        assert [reply_cost(row, f"I think so.\n{reply}") for reply in row["replies"]] == row["costs"]
        assert reply_cost(row, row["best"]) == 0
        assert reply_cost(row, "Poker is a game of skill.") is reply_cost(row, None) is None


def test_a_row_has_the_values_of_grade_and_any_amount_has_a_cost(rows):
    row = next(row for row in rows if row["street"] == "river" and "any total" in row["prompt"])
    amount = 1 + int(row["replies"][-1].split()[-1]) // 2 * 2 - 2
    hand = json.loads(row["hand"])
    holes = [row["cards"] if seat == hand["seat"] else None for seat in (0, 1)]
    state = pe.TableOptions().new_hand(hand["button"], pe.make_deck(holes, row["board"], hand["button"], 5))
    for played in hand["actions"]:
        state = state.child(pe.Action(*played))
    graded = poker_env.grade(state, policy=TrainedAgent())
    assert [graded.cost(each) for each in graded.actions] == pytest.approx(row["costs"], abs=1e-3)
    assert reply_cost(row, f"Action: raise to {amount}") == pytest.approx(
        graded.cost(pe.Action(pe.Kind.RAISE, amount))
    )


def test_a_refused_reply_gets_a_lower_reward_than_any_legal_one(rows):
    row = rows[0]
    replies = [*row["replies"], "Action: all-in", [{"role": "assistant", "content": row["best"]}], "No idea."]
    columns = {key: [value] * len(replies) for key, value in row.items()}
    *legal, chat, refused = reply_rewards(
        completions=replies, prompts=columns.pop("prompt"), trainer_state=None, **columns
    )
    assert legal[:-1] == [-cost for cost in row["costs"]] and chat == 0 and refused < min(legal)


def test_sure_folds_are_drawn_a_tenth_as_often_as_they_arise(monkeypatch):
    def folds():
        rows = decisions(200, seed=1, variant="leduc", per_solve=1, threads=1)
        return sum(row["best"] == "Action: fold" and row["chances"][0] > 0.99 for row in rows)

    few = folds()
    monkeypatch.setattr("poker_env.grading.decisions._SURE_FOLDS_KEPT", 1)
    assert few < folds() / 3


def test_the_splits_share_no_decision_whatever_the_seeds():
    train, test = (
        {row["prompt"] for row in decisions(300, seed=seed, variant="leduc", split=split)}
        for seed, split in ((1, "train"), (2, "test"))
    )
    assert train and test and not train & test


@pytest.mark.parametrize(
    "table",
    [
        {"num_players": 6, "ante": 1, "stack_range": (200, 900)},
        {"spot": pe.Spot("Ks9d5c2h7s", ("TT+, AK, 86s", "99+, KQ"), 201, 400)},
        {"variant": "limit", "policy": "call"},
    ],
)
def test_rows_of_any_table_can_be_read_back(table):
    for row in decisions(6, seed=1, street="river", per_solve=3, **table):
        assert [reply_cost(row, reply) for reply in row["replies"]] == row["costs"]


def test_a_row_never_makes_us_import_its_policy(rows):
    row = next(row for row in rows if row["street"] == "river")
    theirs = row | {"hand": row["hand"].replace('"trained"', '"this:Agent"')}
    with pytest.raises(ValueError, match="needs that as policy="):
        reply_cost(theirs, "Action: raise to 777")


@pytest.mark.parametrize(
    "damage",
    [{"hand": "{"}, {"hand": "[]"}, {"hand": None}, {"cards": "Zz"}, {"costs": [1]}, {"board": "2c 2d 2h"}],
)
def test_a_damaged_row_is_refused(rows, damage):
    with pytest.raises(ValueError, match="is damaged"):
        reply_cost(rows[0] | damage, "Action: fold")
    with pytest.raises(ValueError, match="has no 'hand'"):
        reply_cost({"prompt": ""}, "Action: fold")


def test_the_command_writes_json_lines_and_overwrites_nothing_else(poker, tmp_path):
    out = tmp_path / "rows.jsonl"
    assert "Wrote 20 decisions" in poker("decisions", 20, "--variant", "leduc", "--seed", 1, "--out", out)
    assert [*map(json.loads, out.read_text().splitlines())] == decisions(20, seed=1, variant="leduc")
    assert "can be graded" in poker(
        "decisions", "--variant", "leduc", "--street", "river", "--out", out, status=2
    )
    assert len(out.read_text().splitlines()) == 20
    out.write_text("my notes")
    assert "not a data set" in poker("decisions", "--variant", "leduc", "--out", out, status=2)
