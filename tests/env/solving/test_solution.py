import json
import pickle
import zlib

import numpy as np
import pytest
from safetensors.numpy import load_file

import poker_engine as pe
import poker_env
from poker_agents import make_agent
from poker_agents.loading import seat
from poker_agents.neural.tensor_files import metadata_of, write_tensors
from poker_engine.cards.ranges import range_weights
from poker_engine.tables.hands import tables_of
from poker_env import exploitability, solve
from support import ROOT, raise_to

SPOTS = json.loads((ROOT / "tests" / "data" / "spots.json").read_text())["spots"]
RIVER = {
    "spot": pe.Spot("QdQh8c4s2d", ("88+, AK, 65s", "TT-22, AQ:0.5, KJs"), 200, 900),
    "bet_sizes": (0.5, 1.0),
}
# Diamonds and spades are alike on this board and in these ranges.
TURN = {"spot": pe.Spot("Kh8h3h5c", ("AA, KQ, 76s", "QQ-99, AJs:0.5, 64s"), 100, 150), "bet_sizes": (0.5,)}
FLOP = {"spot": pe.Spot("Td9d6d", ("AA, 87s", "KQs, 66"), 100, 100), "tree": pe.BetTree(["all-in"])}


@pytest.fixture(scope="module")
def river():
    return solve(**RIVER, target=0.02)


@pytest.mark.parametrize(("variant", "value"), [("kuhn", -1 / 18), ("leduc", -0.085606)])
def test_the_small_games_have_their_published_values(variant, value):
    solution = solve(variant=variant, target=1e-4)
    assert 0 < solution.exploitability <= 1e-4
    assert solution.values == pytest.approx((value, -value), abs=2e-4)


@pytest.mark.parametrize(
    ("row", "target"),
    [(SPOTS[0], 0.003), (SPOTS[1], 0.003), pytest.param(SPOTS[2], 0.4, marks=pytest.mark.slow)],
    ids=lambda row: row["name"] if isinstance(row, dict) else "",
)
def test_another_solver_finds_the_same_values(row, target):
    spot = pe.Spot(row["board"], row["ranges"], row["pot"], row["stack"])
    solution = solve(spot=spot, bet_sizes=row["bet_sizes"], target=target)
    low, high = row["first_player_chips"]
    assert solution.decision_nodes == row["decision_nodes"]
    slack = 0.5 * (target > 0.1)  # the turn is solved only roughly, to keep the test short
    assert low - slack <= spot.pot / 2 + 10 * solution.values[0] <= high + slack


@pytest.mark.slow
def test_a_flop_has_the_value_that_another_solver_finds():
    row = SPOTS[3]
    spot = pe.Spot(row["board"], row["ranges"], row["pot"], row["stack"])
    solution = solve(spot=spot, tree=pe.BetTree(row["bets"], row["raises"]))
    low, high = row["first_player_chips"]
    assert solution.exploitability <= 0.1 and low <= spot.pot / 2 + 10 * solution.values[0] <= high


def test_ranges_that_all_but_block_each_other_are_solved_in_double_precision():
    spot = pe.Spot("Ks9d5c2h7s", ("AsAh, QcQd:0.00000001", "AsKd, 3c3d:0.00000001"), 20, 50)
    solution = solve(spot=spot)
    assert solution.exploitability == pytest.approx(exploitability(solution).exploitability, abs=1e-5)
    assert solution.exploitability <= 0.01


def test_ranges_in_kuhn_change_its_value_and_are_saved(tmp_path):
    solve(variant="kuhn", ranges=[[0, 0, 1], [1, 1, 0]]).save(tmp_path / "kuhn")
    loaded = make_agent(tmp_path / "kuhn")
    assert loaded.values[0] == pytest.approx(1, abs=0.002)
    assert loaded.at().ranges.tolist() == [[0, 0, 1], [0.5, 0.5, 0]]


def test_lines_that_agree_in_their_last_twelve_actions_are_told_apart():
    spot, tree = (
        pe.Spot("Ks9d5c2h", ("AA", "QQ"), 20, 400),
        pe.BetTree([0.01], [0.01], {"turn": 1, "river": 13}),
    )
    raises = ", ".join(f"raise {10 * count}" for count in range(1, 13))
    lines = [f"{turn}, {raises}" for turn in ("bet 10, call", "check, bet 10, call")]
    locks = {line: np.eye(3)[[choice] * 1326] for choice, line in enumerate(lines)}
    solution, hands = solve(spot=spot, tree=tree, lock=locks, iterations=1), []
    for choice, line in enumerate(lines):
        state = solution.options.new_hand(0, pe.make_deck(["QsQh", "AsAh"], "Ks9d5c2h7s"))
        for action in solution.at(line, "7s").line:
            state = state.child(action)
        hands.append(state)
        assert poker_env.strategy(solution, state)[range_weights("AsAh").argmax(), choice] == 1
        views = pe.player_data(state, 1), pe.simulation_data(state), pe.legal_actions(state)
        assert solution.act(*views).kind is (pe.Kind.FOLD, pe.Kind.CALL)[choice]
    assert np.array_equal(*map(pe.observe, hands))


def test_a_bet_on_a_street_where_the_tree_has_none_is_called():
    solution = solve(spot=TURN["spot"], tree=pe.BetTree({"turn": [1]}), iterations=2)
    state = solution.options.new_hand()
    for action in (pe.Action(pe.Kind.CHECK), pe.Action(pe.Kind.CHECK), raise_to(50)):
        state = state.child(action)
    assert poker_env.strategy(solution, state)[:, 1].sum() == 1081


def test_a_flat_observation_of_a_flop_solutions_river_is_refused():
    solution, hands = solve(**FLOP, iterations=2), pe.Hands.deal(4, seed=1, spot=FLOP["spot"], bet_sizes=())
    for _ in range(4):
        stated = solution.action_probabilities(hands.observation(), hands.action_mask())
        assert np.array_equal(
            stated, seat(solution, hands.options).probabilities(tables_of(hands), np.arange(4))
        )
        hands.apply([1] * 4)
    with pytest.raises(ValueError, match="which card came on the turn"):
        solution.action_probabilities(hands.observation(), hands.action_mask())


def test_a_solution_plays_the_amounts_of_multiples_and_geometric_sizes(tmp_path):
    solve(spot=TURN["spot"], tree=pe.BetTree([0.2, "e"], ["2.5x"]), iterations=3).save(tmp_path / "x")
    solution = make_agent(tmp_path / "x")
    for line in ("", "bet 20", "bet 20, raise 50"):
        node, agent = solution.at(line), seat(solution, solution.options)
        menu = {action: index for index, action in agent.menu(node.state).items()}
        played = agent.strategy(node.state)[:, [menu[action] for action in node.actions]]
        assert played == pytest.approx(node.strategy)
    assert [action.amount for action in solution.at("bet 20").actions] == [0, 0, 50]


def test_a_file_is_under_a_third_of_four_bytes_a_weight(tmp_path):
    spot = pe.Spot("Ks9d5c2h7s", ("random", "random"), 200, 900)
    for iterations in (3, 100):
        solve(spot=spot, bet_sizes=(0.5, 1), iterations=iterations).save(tmp_path / "river")
        assert (tmp_path / "river").stat().st_size < 4 * 92 * 1081 / 3


def test_the_nuts_or_air_against_a_bluff_catcher_is_played_as_theory_says():
    spot = pe.Spot("Ks9d5c2h7s", ("8h6h, 4h3h", "AcKd"), 100, 100)
    solution = solve(spot=spot, bet_sizes=(), target=1e-4)
    nuts, air, catcher = (range_weights(hand).argmax() for hand in ("8h6h", "4h3h", "AcKd"))
    assert solution.at().strategy[[nuts, air], 1] == pytest.approx([1, 0.5], abs=0.01)
    assert solution.at("all-in").strategy[catcher] == pytest.approx([0.5, 0.5], abs=0.01)
    assert solution.values[0] == pytest.approx(2.5, abs=1e-3)


@pytest.mark.parametrize(
    "table",
    [
        {"variant": "leduc"},
        RIVER,
        TURN,
        {"spot": pe.Spot("Kh8h3h5h", ("JJ+, A5s", "AK, 76s"), 75, 40), "bet_sizes": ()},
        {"spot": TURN["spot"], "tree": pe.BetTree({"turn": [0.3], ("river", 1): [1]}, [[0.5], []], cap=3)},
        pytest.param(FLOP, marks=pytest.mark.slow),
        pytest.param({"push_fold": True, "ante": 1}, marks=pytest.mark.slow),
    ],
    ids=["leduc", "river", "turn", "three suits alike", "tree", "flop", "push/fold"],
)
def test_a_solution_is_as_exploitable_as_it_says_before_and_after_saving(table, tmp_path):
    solution = solve(**table, iterations=40)
    solution.save(tmp_path / "solved.safetensors")
    loaded = make_agent(tmp_path / "solved.safetensors")
    assert exploitability(solution).exploitability == pytest.approx(solution.exploitability, abs=1e-6)
    measured = exploitability(pickle.loads(pickle.dumps(loaded)), **table).exploitability
    assert measured == pytest.approx(solution.exploitability, abs=5e-4)
    assert loaded.at().strategy == pytest.approx(solution.at().strategy, abs=1e-3)
    assert loaded.tree == solution.tree
    assert (loaded.values, loaded.iterations, loaded.exploitability) == (
        solution.values,
        40,
        solution.exploitability,
    )


@pytest.mark.parametrize(("board", "sizes"), [("Ks9d5c2h7s", (0.33, 0.5, 1.0, 2.0)), ("Kh8h3h5c", ())])
def test_threads_change_nothing(board, sizes, tmp_path):
    spot = pe.Spot(board, ("random", "random"), 100, 900)
    for threads in (1, 3):
        solve(spot=spot, bet_sizes=sizes, iterations=4, threads=threads).save(tmp_path / str(threads))
    assert metadata_of(tmp_path / "1") == metadata_of(tmp_path / "3")  # the checksum covers the strategy


def test_a_solution_wins_its_value_at_a_real_table(river):
    batch = poker_env.BatchEnv(20_000, **RIVER)
    batch.reset(seed=1)
    hands, agent = batch.hands(), make_agent(river)
    first = hands.seat
    while not hands.done.all():
        indices, live = np.zeros(len(hands), int), ~hands.done
        indices[live] = agent.act_batch(hands.observation()[live], hands.action_mask()[live])
        hands.apply(indices)
    won = hands.rewards[np.arange(len(hands)), first]
    assert won.mean() == pytest.approx(river.values[0], abs=5 * won.std() / len(won) ** 0.5)


@pytest.mark.parametrize("opponent", ["random", "maniac", "trained"])  # the last bets sizes outside the tree
def test_a_solution_does_not_lose_a_match(river, opponent):
    result = poker_env.match([river, opponent], 4000, seed=1, strict=True, **RIVER)
    assert result.bb_per_100[0] > -result.ci95[0]


def test_a_solution_acts_from_views_too():
    solution, options = solve(variant="kuhn"), pe.TableOptions(variant="kuhn")
    for card, kind in (("Ks", pe.Kind.CALL), ("Js", pe.Kind.FOLD)):
        state = options.new_hand(0, pe.make_deck([card, "Qs"], variant="kuhn")).child(raise_to(1))
        assert (
            solution.act(pe.player_data(state, 0), pe.simulation_data(state), pe.legal_actions(state)).kind
            is kind
        )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "solved for spot=Spot"),
        ({"variant": "leduc"}, "variant='no-limit', and this table has variant='leduc'"),
        (RIVER | {"big_blind": 20}, "big_blind=10"),
        (TURN, "this table has spot=Spot"),
    ],
)
def test_a_solution_refuses_other_tables(river, table, message):
    with pytest.raises(ValueError, match=message):
        poker_env.match([river, "call"], 10, **table)


def test_a_solution_keeps_its_bet_sizes_at_a_table_with_others(river):
    own, default = (
        poker_env.simulate([river, "call"], 200, seed=1, **table).winnings
        for table in (RIVER, {"spot": RIVER["spot"]})
    )
    assert own == default
    wider = exploitability(river, bet_sizes=(0.25, 0.5, 1.0)).exploitability
    assert wider > river.exploitability


def test_a_solution_refuses_observations_of_another_game(river):
    for table, message in (
        ({"variant": "kuhn"}, "observations of kuhn"),
        (RIVER | {"spot": TURN["spot"]}, "board"),
    ):
        hands = pe.Hands.deal(2, seed=1, **table)
        with pytest.raises(ValueError, match=message):
            river.action_probabilities(hands.observation(), hands.action_mask())


def test_a_damaged_or_newer_file_is_refused(river, tmp_path):
    path = tmp_path / "solved.safetensors"
    river.save(path)
    good, tensors, metadata = path.read_bytes(), load_file(path), metadata_of(path)
    del metadata["sha256"]
    for content, message in ((good[:-400] + bytes(400), "checksum"), (good[:-400], "truncated")):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            make_agent(path)
    name = "round.0.player.1"
    for changed, more, message in (
        ({}, {"format_version": "4"}, "version 4"),
        ({name: np.frombuffer(zlib.compress(bytes(8)), np.uint8)}, {}, "its game needs"),
        ({name: ~tensors[name]}, {}, "cannot be decompressed"),
        ({}, {"format_version": "1"}, "its game needs float32"),
        ({}, {"table_options": "{}"}, "too large to solve"),
    ):
        write_tensors(path, tensors | changed, metadata | more)
        with pytest.raises(ValueError, match=message):
            make_agent(path)


def test_ctrl_c_keeps_what_was_found():
    heard = []

    def progress(iterations, gap):
        heard.append(gap)
        if iterations == 25:
            raise KeyboardInterrupt

    with pytest.warns(RuntimeWarning, match="interrupted after 25 iterations"):
        solution = solve(variant="leduc", target=1e-6, progress=progress)
    assert solution.interrupted and heard[0] is None and heard[-1] > solution.exploitability
    assert solution.exploitability == solve(variant="leduc", iterations=25).exploitability


@pytest.mark.parametrize(("board", "stack"), [("Ks9d5c", 900), ("Ks9d5c2h", 10**6), ("Ks9d5c2h7s", 10**9)])
def test_a_tree_that_cannot_fit_is_refused_with_its_size(board, stack):
    with pytest.raises(
        MemoryError, match=r"(about|over) [\d,]{9,} decisions would take [\d,.]+ GB.*river: use fewer"
    ):
        solve(spot=pe.Spot(board, ("random", "random"), 20, stack))


@pytest.mark.parametrize(
    ("sizes", "message"), [((1e-6,), "over 1,000 actions"), ((1e-6, 0.01, 0.02), r"over [\d,]+ decisions")]
)
def test_tiny_bets_from_a_deep_stack_are_refused_at_once(sizes, message):
    with pytest.raises(MemoryError, match=message):
        solve(spot=pe.Spot("Ks9d5c2h7s", ("AA", "KK"), 20, 10**9), bet_sizes=sizes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a spot, push_fold, or the variant kuhn or leduc"),
        ({"variant": "flop"}, "flop is too large"),
        (RIVER | {"tree": pe.BetTree()}, "a tree or bet_sizes, not both"),
        ({"variant": "leduc", "tree": pe.BetTree()}, "a tree is for a spot"),
        ({"spot": RIVER["spot"], "tree": [0.5]}, "must be of type BetTree"),
        (
            {"spot": RIVER["spot"], "tree": pe.BetTree({"turn": [1]})},
            "empty: nobody may bet from the river on",
        ),
        (RIVER | {"ranges": np.ones((2, 1326))}, "a spot has its own"),
        ({"variant": "kuhn", "ranges": np.ones((2, 6))}, r"shape \(2, 3\)"),
        ({"variant": "kuhn", "ranges": [[1, 0, 0], [1, 0, 0]]}, "cannot be dealt together"),
        ({"push_fold": True, "stack": (50, 100)}, "equal stacks"),
        ({"variant": "kuhn", "target": float("nan")}, "finite"),
        ({"variant": "kuhn", "target": -1}, "not negative"),
        ({"variant": "kuhn", "target": 0}, "target of 0"),
        ({"variant": "kuhn", "target": "1"}, "must be a number"),
        ({"variant": "kuhn", "iterations": 0}, "iterations"),
        ({"variant": "kuhn", "threads": 0}, "threads"),
        ({"varient": "kuhn"}, "did you mean 'variant'"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solve(**options)
