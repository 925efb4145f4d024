"""Programs that follow the manual of 0.3, which shows all that earlier ones did. They passed on that release.

They use only what its pages show. Change one only together with an upgrade step in the changelog.
"""

import copy
import json
import pickle
import shlex
from operator import attrgetter
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_engine import Action, Kind
from release.outputs import make_network
from stand_ins import Dealer, Slumbot

pytestmark = pytest.mark.slow
TURN = pe.Spot(board="Kh8h3h5c", ranges=("99+, AK, 76s", "QQ-55, AQs, KQ:0.5"), pot=200, stack=300)
TREE = pe.BetTree(bets=[0.5], raises=["all-in"])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(value, members):
    """Raises unless the value has these members, which a table of the manual lists."""
    return attrgetter(*members.split())(value)


def check_or_call(legal):
    return Action(Kind.CALL if legal.can_call else Kind.CHECK)


def test_the_engine_plays_a_hand_and_replays_its_events():
    config = pe.TableConfig(5, 10)
    state = pe.new_hand(config, [1000, 1000], 0, pe.shuffled_deck(7), check_invariants=True)
    pe.apply(state, Action(Kind.RAISE, 30))
    legal = pe.legal_actions(state)
    assert legal.can_fold and not legal.can_check
    assert read(legal, "call_cost min_raise_to max_raise_to") == (20, 50, 1000)
    assert legal.allows(Action(Kind.RAISE, 50)) and pe.resample(state, 1, 1).hole(1) == state.hole(1)
    while not pe.is_terminal(state):
        pe.apply(state, check_or_call(pe.legal_actions(state)))
    assert sum(pe.payouts(state)) == state.pot == pe.pots(state)[0].amount == 60
    assert pe.replay(pe.events(state)) == state == state.copy() == pickle.loads(pickle.dumps(state))
    kinds = pe.Started, pe.Posted, pe.Dealt, pe.Acted, pe.StreetDealt, pe.PotAwarded, pe.Ended
    assert set(map(type, pe.events(state))) == set(kinds)
    assert state.history[0] == pe.Acted(0, Kind.RAISE, 30, pe.Street.PREFLOP)
    assert state.outcome == pe.Outcome.SHOWDOWN and state.to_bytes()
    read(
        state, "config num_seats button small_blind_seat big_blind_seat to_act street min_raise board stacks"
    )
    read(state, "starting_stacks bets committed dead_antes out folded all_in")
    read(config, "small_blind big_blind ante big_blind_ante variant first_street straddle rules")
    read(pe.pots(state)[0], "contenders winners shares")
    read(pe, "check_chip_conservation check_no_negative_stacks check_pot_correctness InvariantError")
    pe.check_all_invariants(state)

    posts = [*pe.forced_bets(config, [200] * 4, 0), pe.Posted(3, pe.PostKind.STRADDLE, 20)]
    assert pe.new_hand(config, [200] * 4, 0, range(52), posts=posts).current_bet == 20


def test_cards_ranges_and_equity():
    cards = pe.parse_cards("Ah Kd 7c 8c 9h")
    assert pe.evaluate("AhKd7c8c9h") == pe.evaluate_reference(cards) == 0x0CB765
    assert pe.evaluate_batch(np.array([cards], np.uint8)).tolist() == [0x0CB765]
    assert pe.card_str(pe.parse_card("10c")) == "Tc" and pe.cards_str(cards[:2]) == "Ah Kd"
    read(pe, "category_name describe_strength best_five")
    assert len(pe.parse_range("QQ+, AKs:0.5")) == 22 and pe.range_weights("QQ+, AKs:0.5").sum() == 20
    result = pe.equity(["AdAc", "KhKs"], board="2c7d9h", dead="Ts", exact=True)
    assert result.exact and result.equity[0] > 0.9 and sum(result.wins) + result.ties[0] == result.trials
    assert pe.equity([pe.range_weights("15%"), "random"], samples=1000, seed=1, progress=print).ci95[0] > 0


def test_states_and_hands_branch():
    deck = pe.make_deck(["AsAh", None], board="Kc7d2h", button=0, seed=1)
    root = pe.TableOptions(stack=50).new_hand(button=0, deck=deck)
    children = [root.child(action) for action in pe.menu(root, bet_sizes=(1.0,)).values()]
    assert len({pe.info_key(child, seat=1) for child in children}) == 4
    assert pe.observe(root, seat=0, observation="tokens")["cards"][0] == pe.parse_card("Ah") + 1
    assert pe.Hands.of([root]).state(0) == root

    hands = pe.Hands.deal(64, seed=1, variant="leduc")
    children, parents, actions = hands.expand()
    while not children.done.all():
        children.apply(np.ones(len(children), int))
    values = np.zeros(hands.action_mask().shape)
    values[parents, actions] = children.rewards[np.arange(len(children)), hands.seat[parents]]
    some = hands[:8]
    some.resample(1)
    assert values.any() and (some.info_keys() == hands.info_keys()[:8]).all()
    assert (some.observation("tokens")["cards"] == hands.observation("tokens")["cards"][:8]).all()
    read(hands, "with_cards nearest hole_cards board in_hand")


@pytest.mark.parametrize("observation", ["flat", "tokens", "box", "structured", "text"])
def test_the_pettingzoo_loop(observation):
    env, won = poker_env.env(num_players=6, observation=observation), 0
    env.reset(seed=1)
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        mask, won = (info if observation == "box" else seen)["action_mask"], won + reward
        assert {"seat", "masked_action"} <= info.keys()
        env.step(None if terminated or truncated else env.action_space(agent).sample(mask))
    assert won == pytest.approx(0, abs=1e-3)


def test_a_hand_is_set_up_and_looked_at():
    env = poker_env.env(render_mode="ansi", episode="game", add_blind=5, max_hands=3)
    env.reset(options={"hole": ["AsAh", None], "board": "Kc7d2h", "button": 0, "stacks": [500, 900]})
    env.step(Action(Kind.RAISE, 37))
    env.reset(options={"state": env.hand})
    assert copy.deepcopy(env).legal_actions().call_cost == 27 and env.render() and len(env.state())
    vector = env.last()[0]["observation"]
    assert vector[env.layout["hole_cards"]].sum() == 2
    assert poker_env.ObservationLayout.of_size(len(vector)).fields == env.layout.fields
    read(env, "layout.size layout.player_block layout.simulation_block options.big_blind previous_hand")

    private, public = env.player_data("player_0"), env.simulation_data()
    read(private, "seat hole_cards suited pocket_pair strength category")
    read(public, "num_players bet_sizes variant")
    read(public.game_data, "chips non_out_players out players wins chip_wins chip_win_amounts")
    read(public.round_data, "small_blind big_blind big_blind_bet add_blind ante big_blind_ante dealer pot")
    read(public.round_data, "small_blind_seat big_blind_seat players_in_round all_in_players folded all_in")
    read(
        public.round_data, "community_cards outcome bet_round total_bets history shown_cards payouts straddle"
    )
    assert read(public.bet_round_data, "to_act current_bet min_raise bets") == (1, 37, 27, (37, 10))


def test_a_batch_steps_and_shows_its_tables():
    batch = poker_env.BatchEnv(8, num_players=3, seed=1, observation=pe.Tokens(length=64), threads=1)
    batch.reset()
    step = batch.step([5] * 8)
    tokens = step.observation
    assert tokens["actions"].shape == (8, 64) and tokens["amounts"][0, 0] == 3.5
    assert pe.Tokens.split(tokens["actions"][0, 0]) == (pe.Street.PREFLOP, 0, Kind.RAISE)
    assert tokens["actions"].max() < pe.Tokens.vocabulary
    assert batch.hand(0) == batch.hands().state(0) and batch.simulation_data(0).round_data.pot == 50
    assert batch.player_data(0, 1).seat == 1 and batch.players.shape == (8, 3)
    step = batch.step(batch.actions(["tight", "call", "random"]))
    read(step, "action_mask seat rewards done hand_done truncated masked")


def test_gymnasiums_envs():
    pool = poker_env.Pool(["tight", "call"], weights=[1, 3])
    env = gymnasium.make("poker_env:Holdem-v0", num_players=6, opponents=pool)
    _, info = env.reset(seed=1)
    assert len(info["opponents"]) == len(info["opponent_indices"]) == 5
    assert (env.unwrapped.action_masks() == info["action_mask"]).all()
    env.unwrapped.set_opponents("maniac")
    env.step(env.action_space.sample(info["action_mask"]))

    for name in ("Holdem", "Kuhn", "Leduc", "FlopHoldem", "LimitHoldem"):
        envs = gymnasium.make_vec(f"poker_env:{name}-v0", 4, opponents="call", autoreset_mode="same-step")
        _, infos = envs.reset(seed=1)
        assert envs.step(infos["action_mask"].argmax(axis=1))[1].shape == (4,)


def test_stable_baselines_trains_a_model_that_plays():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    from poker_env.sb3 import HoldemVecEnv

    env = HoldemVecEnv(8, opponents="tight", seed=1)
    sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=8, n_epochs=1).learn(64).save("model.zip")
    assert isinstance(poker_agents.make_agent("model.zip"), poker_agents.SB3Agent)
    assert poker_env.simulate(["model.zip", "call"], 10).hands == 10


def test_a_language_model_plays_and_learns():
    state = pe.new_hand(pe.TableConfig(5, 10), [1000, 1000], 0, pe.make_deck(["7c2d", "AhKd"], seed=1))
    pe.apply(state, Action(Kind.RAISE, 30))
    private, public, legal = pe.player_data(state, 1), pe.simulation_data(state), pe.legal_actions(state)
    assert "- raise to 50 (or any total for this round from 50 to 1000)" in pe.describe(
        private, public, legal
    )
    assert poker_agents.parse_action("Too good to fold. **Raise to 90**", public, legal) == Action(
        Kind.RAISE, 90
    )
    assert poker_agents.Human(ask=lambda situation, problem: "3x").act(private, public, legal).amount == 90
    with pytest.raises(poker_agents.Quit):
        poker_agents.Human(ask=lambda situation, problem: "quit").act(private, public, legal)

    agent = poker_agents.TextAgent(lambda prompt: "Action: call", retries=2, concurrency=2)
    assert "Ah Kd" in agent.prompt(private, public, legal)
    assert poker_env.match([agent, "tight"], hands=8, seed=1).failures[0] == agent.failures == 0

    env = gymnasium.make("poker_env:Holdem-v0", observation="text", opponents="call")
    env.reset(seed=1)
    assert not env.step("I like my hand.\nAction: raise to 60")[-1]["masked_action"]
    assert env.step("Poker is a game of skill.")[-1]["reply_error"]
    batch = poker_env.BatchEnv(2, observation="text", seed=1)
    batch.reset()
    assert batch.step(["Action: call", "?"]).reply_error[1]
    envs = gymnasium.make_vec("poker_env:Holdem-v0", 4, observation="text", opponents="tight")
    assert len(set(envs.reset(seed=[1, 1, 2, 2])[0])) == 2


class Acts:
    def act(self, player_data, simulation_data, legal_actions):
        return check_or_call(legal_actions)


class ActsInBatches:
    name, bet_sizes = "batches", (0.5,)

    def act_batch(self, observations, action_masks):
        return np.ones(len(action_masks), int)


class ActsAtTables:
    def act_tables(self, observations, action_masks, slots, starts):
        return np.ones(len(slots), int)


class StatesItsStrategy:
    observation, stateless = "tokens", True

    def check_table(self, options):
        assert options.num_players == 2

    def action_probabilities(self, observations, action_masks):
        return np.eye(action_masks.shape[1])[np.ones(len(observations["cards"]), int)]


class Remembers(Acts):
    def start_session(self):
        self.won = []

    def end_hand(self, player_data, simulation_data, reward):
        self.won.append(reward)


@pytest.mark.parametrize(
    "agent",
    [
        Acts(),
        ActsInBatches(),
        ActsAtTables(),
        StatesItsStrategy,
        poker_agents.CallBot(),
        poker_env.Pool(["call", Acts()], weights=[1, 3]),
        "poker_agents:Pool(['call', 'call'], [1, 3])",
    ],
)
def test_each_style_of_agent_plays(agent):
    ours, theirs = (poker_env.simulate([each, "maniac"], hands=20, seed=1) for each in (agent, "call"))
    assert read(ours, "hands winnings decisions wins") == read(theirs, "hands winnings decisions wins")


def test_an_agent_remembers_a_session():
    agent = Remembers()
    result = poker_env.simulate([agent, "fold"], hands=20, seed=1, episode="session", max_hands=20)
    assert 10 * sum(agent.won) == pytest.approx(result.winnings[0]) and read(result, "ci95 warning")
    read(poker_agents, "RandomBot FoldBot ManiacBot TightBot EquityBot Agent BatchAgent Policy")
    assert isinstance(poker_agents.make_agent("trained(trim=0)").trained_for, poker_agents.TrainedFor)


def test_matches_and_round_robins():
    settings = {"duplicate": True, "all_in_ev": False, "threads": 1, "keep_deals": True, "seed": 1}
    poker_env.match(["maniac", "fold"], 20, journal="match.jsonl", history="match.phhs", **settings)
    result = poker_env.match(["maniac", "fold"], 40, journal="match.jsonl", history="match.phhs", **settings)
    assert result.bb_per_100 == [75, -75] and result.deal_results.shape == (20, 2)
    read(result, "ci95 vpip pfr aggression warning duplicate failures")
    assert poker_env.match(["tight", "call"], 4, aivat=True).hands == 4

    table = poker_env.round_robin(["maniac", "fold"], 20, seed=1, journal="pairs")
    assert table.nash_weights[0] == pytest.approx(1, abs=1e-3) and read(table, "ratings warning")

    class Stops(Acts):
        def end_hand(self, player_data, simulation_data, reward):
            if next(hands) == 30:
                raise KeyboardInterrupt

    hands = iter(range(100))
    with pytest.raises(KeyboardInterrupt) as stopped:
        poker_env.match([Stops(), "call"], 100, duplicate=False)
    assert 0 < stopped.value.partial_result.hands <= 31 and poker_env.FewLargePotsWarning


def test_the_measures_of_an_agent():
    result = poker_env.exploitability("random", variant="leduc")
    assert round(result.exploitability, 6) == 2.373611 and result.exact and len(result.best_response) == 2
    lbr = poker_env.local_best_response("fold", 4, seed=1, first_street="flop", lbr_sizes=[1], aivat=False)
    assert lbr.bb_per_100 > 0

    state = pe.TableOptions().new_hand()
    assert poker_env.strategy("trained", state).shape == (len(pe.HOLE_PAIRS), 9)
    held = poker_env.ranges("trained", state.child(Action(Kind.RAISE, 30)))
    assert held.sum(axis=1) == pytest.approx([1, 1]) and poker_env.push_fold_exploitability

    search = poker_agents.Search("trained", streets=("river",), river_iterations=5, river_tree=TREE, seed=1)
    read(poker_env.search_gain(search, spots=2, seed=1, stack=100), "bb_per_100 ci95 hands")
    read(
        poker_env.river_exploitability("trained", spots=2, seed=1, stack=100), "bb_per_100 ci95 share_of_pot"
    )
    assert isinstance(poker_agents.make_agent("trained+search(turn_iterations=5)"), poker_agents.Search)


def test_a_spot_is_solved_read_locked_and_saved():
    solution = poker_env.solve(spot=TURN, tree=TREE, target=0.2, threads=1, progress=lambda count, gap: None)
    assert solution.exploitability <= 0.2 and solution.iterations and not solution.interrupted
    root, node = solution.at(), solution.at("check").at("bet 50%, call", cards="7s")
    assert (root.weights[0] * root.values[0]).sum() == pytest.approx(solution.values[0])
    assert node.strategy.shape == node.action_values.shape == (1326, len(node.actions))
    read(node, "player line board pot ranges equities")
    by_street = pe.BetTree(bets={"river": [0.5, 1], ("river", 1): [1, "all-in"]}, raises=[[1], []], cap=2)
    assert poker_env.solve(spot=node.spot(), tree=by_street, iterations=2).iterations == 2

    for lock in ({"check": np.tile([1.0, 0.0], (1326, 1))}, {1: "call"}):
        assert poker_env.solve(spot=TURN, tree=TREE, lock=lock, iterations=30).values[0] > solution.values[0]
    solution.save("turn.safetensors")
    assert poker_env.match(["turn.safetensors", "call"], 20, spot=TURN, seed=1).hands == 20
    assert poker_env.exploitability(solution).exploitability <= 0.2
    assert not solution.nearest(pe.TableOptions(spot=TURN).new_hand()).line


def test_a_model_values_the_leaves_of_a_depth_limit():
    def even(leaves):
        read(leaves, "boards pots stacks lines reach")
        return np.zeros(leaves.ranges.shape)

    solution = poker_env.solve(spot=TURN, tree=TREE, until="river", leaf_values=even, iterations=3)
    rivers = [solution.at("check, check", cards=card).spot() for card in ("7s", "Ah")]
    assert poker_env.spot_values(rivers, tree=TREE, iterations=3).shape == (2, 2, 1326)
    assert poker_env.solve_spots(rivers, bet_sizes=[1], iterations=3)[0].player == 0

    def exact(leaves):
        assert isinstance(leaves, poker_env.Leaves)
        return poker_env.spot_values(leaves, variant="leduc", iterations=2)

    assert poker_env.solve(variant="leduc", until="flop", leaf_values=exact, iterations=2).iterations == 2


def test_histories_are_written_read_reviewed_and_learned_from():
    poker_env.simulate(["tight"] * 3, hands=10, seed=1, history="hands.phhs")
    hands = list(poker_env.read_hands("hands.phhs"))
    assert all(hand.error is None and hand.finishing_stacks == hand.recorded_stacks for hand in hands)
    read(hands[0], "fields players net as_recorded rake added notes")
    poker_env.HistoryWriter("one.phhs").write(hands[0].state, ["a", "b", "c"])
    assert [hand.state.board for hand in poker_env.read_hands("one.phhs")] == [hands[0].state.board]
    assert poker_env.review("hands.phhs", "tight", "trained").other is None

    Path("match.log").write_text(
        "# name/game/hands/seed demo holdem.nolimit.2p.reverse_blinds.game 1 7\n"
        "STATE:0:r250c/cr400f:Kd9d|7s7c/Ah8c2d:-250|250:otter|quill\n"
    )
    assert [hand.net for hand in poker_env.read_hands("match.log")] == [[-250, 250]]

    choices = {"num_players": 4, "bet_sizes": (1.0,), "max_hands": 5, "skip_bad": True, "player": "tight"}
    data = poker_env.load_dataset("hands.phhs", observation="flat", variant="no-limit", **choices)
    assert data.observations.shape == (len(data), data.options.layout.size)
    read(data, "action_masks actions rewards hands seats other_stakes")
    data = poker_env.collect(["random", "random"], hands=10, seed=1, observation="tokens", variant="leduc")
    assert data.probabilities[np.arange(len(data)), data.actions].all() and -1 in data.next_rows()
    assert set(data.players) == {0, 1}


def test_outside_opponents():
    pytest.importorskip("pyspiel")
    with Slumbot() as server:
        result = poker_env.play_slumbot("tight", server.url, 4, history="slumbot.phhs")
    assert result.winnings == server.results and poker_env.RemoteError
    read(result, "hands resumed raw_bb_per_100 raw_ci95 bb_per_100 ci95 baseline_bb_per_100 baseline_ci95")
    read(result, "dropped cut_short failures warning started")
    with Dealer(range(4)) as dealer:
        assert poker_env.play_acpc("tight", *dealer.address, journal="acpc.journal").hands == 4


def test_openspiel_solves_our_game():
    pyspiel = pytest.importorskip("pyspiel")
    solver = pyspiel.CFRSolver(game := poker_env.openspiel.load(variant="kuhn"))
    solver.evaluate_and_update_policy()
    agent = poker_env.openspiel.as_agent(solver.average_policy(), game=game)
    ours = poker_env.exploitability(agent, variant="kuhn").exploitability
    assert ours == pytest.approx(pyspiel.exploitability(game, solver.average_policy()))


def test_a_users_network_and_a_league_are_trained_and_plotted():
    pytest.importorskip("torch")
    from poker_env.training import TrainConfig, plot_curves, read_curves, train

    config = TrainConfig(algorithm="nfsp", network=make_network, observation="flat", steps=500, tables=64)
    policy = train("runs/own", config, variant="kuhn")
    assert poker_agents.TrainedAgent(policy, network=make_network, trim=0.025)
    assert (
        poker_env.simulate([f"release.outputs:make_network@{policy}", "call"], 4, variant="kuhn").hands == 4
    )

    config = TrainConfig(steps=2000, tables=64, keep_every=1000, eval_hands=0, hidden=(8,), seed=1)
    train("runs/league", config, against=poker_env.Pool(["self", "random"], [3, 1]), variant="kuhn")
    poker_agents.Checkpoint.load(min(Path("runs/league/checkpoints").iterdir())).save("copy.safetensors")
    assert poker_agents.TrainedAgent(poker_agents.Checkpoint.load("copy.safetensors"))

    steps, exploitability = read_curves("runs/own")["exploitability"][-1]
    plot_curves({"nfsp": ["runs/own"], "again": "runs/own"}, "figure.pdf", x="cpu")
    assert steps >= 500 and exploitability > 0 and Path("figure.pdf").exists()
    batch = poker_env.BatchEnv(4)
    assert poker_agents.features(batch.reset().observation, version=2).shape == (4, 128)
    assert len(poker_agents.critic_features(batch.hands())) == 4


_SPOT = '--board Ks9d5c2h7s --pot 200 --stack 300 --ranges "99+, AK" QQ-55'
_TRAIN = "train --steps 200 --hidden 8 --threads 1 --eval-hands 0 --exact-points 0"
COMMANDS = {
    "cards": """
        eval "AhKd 7c8c9h"
        equity "QQ+, AKs:0.5" 15% random --board 2c7d9h --dead Ts --samples 1e3
    """,
    "play": """
        play --players 2 --opponents tight --stakes 25/50 --seed 42 --hands 1 --delay 0 --history mine.phhs
        play --bots 2 --opponents tight maniac --game --add-blind 5 --straddle 20
        play --opponents call --push-fold --stack-range 50 100
    """,
    "histories": f"""
        sim tight random --players 9 --stakes 25/50 --ante 5 --check --hands 5 --history hands.phhs
        sim random call {_SPOT} --hands 10
        sim random call --variant leduc --session --hands 10
        replay hands.phhs --hand 3
        replay hands.phhs --to again.phhs
        review hands.phhs --player tight --agent trained --decisions 3
    """,
    "matches": """
        match tight "random(seed=1)" --players 6 --hands 12 --seed 1 --threads 1 --duplicate --journal j.jsonl
        match tight call --hands 4 --no-duplicate --no-all-in-ev --history match.phhs
        match tight call --aivat --hands 4
        match tight call maniac --round-robin --hands 4
        match call --lbr --lbr-sizes 0.25 3 --lbr-from river --no-aivat --hands 4
        match random --exploitability --variant kuhn
        match trained --river --spots 2 --stack 100 --seed 1
        match "trained+search(streets=['river'], river_iterations=2)" --search-gain --spots 2 --stack 100
    """,
    "solving": f"""
        solve {_SPOT} --bets river=0.5,1 river:1=1,all-in --raises all-in --cap 2 --out river.safetensors
        chart river.safetensors --line check --show ev
        chart river.safetensors --line "bet 50%" --range
        chart tight --players 6 --seat co
        chart trained --line "raise 2.5bb, call, check" --board Ks9d5c --show equity
    """,
    "training": f"""
        {_TRAIN} --tables 16 --variant kuhn --optimiser soap --learning-rate 3e-3 --gae-lambda 0.3 \
            --entropy 0.04 --final-entropy 0.002 --entropy-decay 2 --averaging 0.1 --magnet 0.1 \
            --barrier 0.001 --critic-hidden 8 --minibatch 64 --rollout 8 --exact-points 2 --out a
        train --resume a
        {_TRAIN} --tables 16 --variant kuhn --start-from a --against self call --against-weights 2 1 \
            --keep-every 1e2 --out b
        {_TRAIN} --tables 16 --network sequence --stack-range 50 500 --short-share 0.5 --out c
        {_TRAIN} --tables 16 --variant kuhn --algorithm deep-cfr --traversals 64 --reservoir-size 100 --out d
        {_TRAIN} --algorithm range-gradient --traversals 2 --draw-tables --players 3 --out e
        plot mine=a --x cpu --out figure.png
    """,
}


@pytest.mark.parametrize("topic", COMMANDS)
def test_the_commands_take_the_manuals_flags(poker, topic):
    if topic == "training":
        pytest.importorskip("torch")
    for line in COMMANDS[topic].strip().splitlines():
        assert poker(*shlex.split(line), typed="\n" * 5), line


def test_a_replay_prints_a_line_of_json_for_each_hand(poker):
    poker("sim", "--hands", 2, "--history", "hands.phhs", "--json")
    lines = map(json.loads, poker("replay", "hands.phhs", "--json").splitlines())
    assert [(line["hand"], len(line["finishing_stacks"]) > 1) for line in lines] == [("1", True), ("2", True)]
