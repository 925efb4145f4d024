"""Which of an agent's methods decides, and what may be concluded from its answers."""

import threading

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import CallBot, Search, TrainedAgent, make_agent
from support import CALL, CHECK, Caller, check_or_fold, raise_to

BOARD = "Ks9d5c2h7s"


def folding(masks):
    return np.eye(masks.shape[1])[masks.argmax(axis=1)]


def folds_every_hand(agent):
    return poker_env.simulate([agent, "maniac"], 4, seed=1).winnings[0] == -30


METHODS = {
    "act_tables": lambda self, observations, masks, slots, starts: masks.argmax(axis=1),
    "action_probabilities": lambda self, observations, masks: folding(masks),
    "act_batch": lambda self, observations, masks: masks.argmax(axis=1),
    "act": lambda self, me, public, legal: check_or_fold(legal),
}


@pytest.mark.parametrize("place", range(len(METHODS)))
def test_the_first_method_that_an_agent_has_decides(place):
    first, *later = list(METHODS)[place:]
    agent = type("Agent", (), {first: METHODS[first]} | {name: lambda *_: 1 / 0 for name in later})
    assert folds_every_hand(agent())


@pytest.mark.parametrize("base", [CallBot, TrainedAgent, Search])
@pytest.mark.parametrize("name", METHODS)
def test_a_method_that_a_subclass_writes_comes_before_the_built_in_ones(base, name):
    agent = type("Subclass", (base,), {name: METHODS[name]})()
    assert folds_every_hand(agent)
    folds = poker_env.strategy(agent, pe.TableOptions().new_hand(), samples=1)[:, 0]
    assert (folds == 1).all()


@pytest.mark.parametrize("name", ["call", "trained", "trained+search"])
def test_a_patched_act_is_called(name):
    agent = make_agent(name)
    agent.act = lambda me, public, legal: check_or_fold(legal)
    assert folds_every_hand(agent)


def test_a_subclass_of_search_does_not_inherit_the_promise_to_be_stateless():
    mine = type("Mine", (Search,), {})
    duplicate = [
        poker_env.match([kind("random", ()), "fold"], 4, seed=1).duplicate for kind in (Search, mine)
    ]
    assert duplicate == [True, False]


class Passing(Search):
    def act(self, *seen):
        return super().act(*seen)


@pytest.mark.parametrize("kind", [Search, Passing])
def test_a_search_plays_a_table_the_same_after_it_has_sat_at_another(kind):
    agent = kind("random", ["river"], river_iterations=40, seed=1)
    spots = (pe.Spot(BOARD, ("AA, 43s", theirs), 200, 200) for theirs in ("KQs", "86s"))
    one, other = (poker_env.BatchEnv(24, seed=1, spot=spot, bet_sizes=(1.0,)) for spot in spots)
    one.reset(), other.reset()
    first, between, again = (np.mean(batch.actions(agent) > 1) for batch in (one, other, one))
    assert first > 0.5 > between and again > 0.5


def test_any_batch_agent_may_have_its_own_bet_sizes():
    class Tiny:
        bet_sizes = (0.6,)

        def act_batch(self, observations, masks):
            assert masks.shape[1] == 4
            return np.where(masks[:, 2], 2, 1)

    class Unrelated(Caller):
        bet_sizes = (-1, 70)

    batch = poker_env.BatchEnv(1, seed=1, bet_sizes=(0.3, 0.55, 2))
    batch.reset()
    assert batch.actions(Tiny()).tolist() == [3] and batch.actions(Unrelated()).tolist() == [1]


class OneCoin:
    """It jams at all of its tables or at none, on one flip a call."""

    def __init__(self):
        self.generator, self.calls = np.random.default_rng(1), 0

    def act_batch(self, observations, masks):
        self.calls += 1
        jams = self.generator.random() < 0.1
        return np.where(jams & (masks[:, -1] > 0), masks.shape[1] - 1, masks.argmax(axis=1))


def test_every_sample_that_is_asked_for_is_taken():
    agent = OneCoin()
    agent.stateless = True  # so that it is asked itself
    jams = poker_env.strategy(agent, pe.TableOptions().new_hand(), samples=300)[:, -1]
    assert agent.calls == 300 and jams == pytest.approx(0.1, abs=0.05)


def test_a_sampled_agent_is_exact_only_if_its_samples_agree():
    spot = {"spot": pe.Spot(BOARD, ("random", "random"), 200, 200), "bet_sizes": ()}
    assert not poker_env.exploitability(OneCoin(), samples=60, **spot).exact
    assert [poker_env.exploitability(Caller(), variant="kuhn", samples=n).exact for n in (1, 2)] == [
        False,
        True,
    ]
    assert poker_env.exploitability("call", variant="kuhn", samples=1).exact


@pytest.mark.slow
def test_push_fold_gives_an_interval_when_it_had_to_sample():
    class Coin:
        generator = np.random.default_rng(1)

        def act_batch(self, observations, masks):
            return np.argmax(self.generator.random(masks.shape) * masks, axis=1)

    sampled, truth = (poker_env.push_fold_exploitability(agent) for agent in (Coin(), "random"))
    assert not sampled.exact and abs(sampled.exploitability - truth.exploitability) < sampled.ci95 < 0.05


def test_the_rivers_best_response_refuses_an_agent_that_mixes_without_saying_how():
    with pytest.raises(ValueError, match="mixes its actions"):
        poker_env.river_exploitability(
            "equity", 2, seed=1, spot=pe.Spot(BOARD, ("random",) * 2, 200, 200), bet_sizes=(), samples=2
        )


def test_a_river_result_is_not_exact_if_bets_had_to_be_rounded():
    class Odd:
        def act(self, me, public, legal):
            return raise_to(37) if legal.can_check and legal.can_raise else CALL if legal.can_call else CHECK

    table = {"spot": pe.Spot(BOARD, ("AA", "KQs"), 200, 200), "bet_sizes": (), "seed": 1, "samples": 2}
    assert not poker_env.river_exploitability(Odd(), 2, **table).exact
    assert poker_env.river_exploitability("call", 2, **table).exact


class RaisesPairs:
    """It mostly raises with a pocket pair, and mostly calls without. It reads either observation."""

    stateless = True

    def __init__(self, observation):
        self.observation = observation

    def action_probabilities(self, observations, masks):
        if self.observation == "flat":
            pair = observations[:, pe.ObservationLayout()["pocket_pair"].start] > 0
        else:
            ranks = (observations["cards"][:, :2] - 1) // 4
            pair = ranks[:, 0] == ranks[:, 1]
            assert self.observation == "tokens" or observations["actions"].shape[1] == 3
        return np.where(np.arange(masks.shape[1]) > 1, 0.1 + 5 * pair[:, None], 1.0)


def gym_rewards(agent):
    env = poker_env.HoldemVectorEnv(8, opponents=agent)
    env.reset(seed=1)
    return [env.step(np.ones(8, int))[1].tolist() for _ in range(8)]


SMALL = {"spot": pe.Spot(BOARD, ("TT+, AK", "99+, KQ"), 200, 200), "bet_sizes": (1.0,)}
MEASURES = {
    "match": lambda agent: poker_env.match([agent, "trained"], 50, seed=1).bb_per_100,
    "simulate": lambda agent: poker_env.simulate([poker_env.Pool([agent]), "tight"], 50, seed=1).winnings,
    "gym": gym_rewards,
    "aivat": lambda agent: poker_env.match([agent, "call"], 4, seed=1, aivat=True, **SMALL).bb_per_100,
    "lbr": lambda agent: poker_env.local_best_response(agent, 4, seed=1, **SMALL).bb_per_100,
    "exploitability": lambda agent: poker_env.exploitability(agent, **SMALL).best_response,
    "strategy": lambda agent: poker_env.strategy(agent, pe.TableOptions().new_hand()).tolist(),
    "search": lambda agent: poker_env.match(
        [Search(agent, ["river"], river_iterations=5), "call"], 4, seed=1
    ),
}


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_an_agent_is_given_the_observation_that_it_declares_everywhere(measure):
    flat, tokens, short = (measure(RaisesPairs(each)) for each in ("flat", "tokens", pe.Tokens(3)))
    assert flat == tokens == short


def test_an_unknown_observation_is_refused_but_an_array_of_that_name_is_the_agents_own():
    with pytest.raises(ValueError, match=r"RaisesPairs: observation must be one of .* got 'token'"):
        poker_env.match([RaisesPairs("token"), "call"], 4)
    keeps_one = type("Keeps", (), {"observation": np.zeros(3), "act_batch": METHODS["act_batch"]})
    assert folds_every_hand(keeps_one())


class CountsItsTurns:
    """Notes, for each real decision, how many it has made in that hand."""

    def __init__(self):
        self.memory, self.counts = {}, []

    def act_tables(self, observations, masks, slots, starts):
        for slot, start in zip(slots.tolist(), starts, strict=True):
            self.memory[slot] = 1 if start else self.memory[slot] + 1
            self.counts.append(self.memory[slot])
        return np.ones(len(slots), int)


class CountsInAct:
    def __init__(self):
        self.counts = []

    def act(self, me, public, legal):
        first = all(acted.seat != me.seat for acted in public.round_data.history)
        self.counts.append(1 if first else self.counts[-1] + 1 if self.counts else 0)
        return CALL if legal.can_call else CHECK


@pytest.mark.slow
@pytest.mark.parametrize("kind", [CountsItsTurns, CountsInAct])
def test_a_measure_never_touches_the_memory_of_the_agent_in_play(kind):
    agent = kind()
    poker_env.local_best_response(agent, 4, seed=1, first_street="river", lbr_sizes=(), aivat=False)
    starts = [place for place, count in enumerate(agent.counts) if count == 1]
    hands = np.split(agent.counts, starts[1:])
    assert len(hands) == 4 and all(len(hand) >= 4 and (np.diff(hand) == 1).all() for hand in hands)


def test_an_agent_in_play_that_cannot_be_copied_is_not_asked_about_other_hands():
    agent = Caller()
    agent.lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot be copied .* stateless = True"):
        poker_env.local_best_response(agent, 4, seed=1, **SMALL)
    assert poker_env.exploitability(agent, variant="kuhn").exploitability == pytest.approx(1 / 3)


def test_a_recurrent_policy_is_read_with_its_memory_of_the_hand():
    class FoldsItsSecondTurn(CountsItsTurns):
        def act_tables(self, observations, masks, slots, starts):
            super().act_tables(observations, masks, slots, starts)
            return np.where([self.memory[slot] == 2 for slot in slots.tolist()], masks.argmax(axis=1), 1)

    first = pe.TableOptions(variant="kuhn").new_hand()
    facing_a_bet = first.child(pe.menu(first)[2])
    checked = first.child(CHECK)
    again = checked.child(pe.menu(checked)[2])
    folds = [
        poker_env.strategy(FoldsItsSecondTurn(), state)[:, 0].tolist() for state in (facing_a_bet, again)
    ]
    assert folds == [[0, 0, 0], [1, 1, 1]]
