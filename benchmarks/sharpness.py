"""How far AIVAT narrows a match's interval, and how long LBR takes to reach ± 10 bb/100."""

import time

import poker_agents
import poker_engine as pe
import poker_env

PLAIN = {"duplicate": False, "all_in_ev": False}
PLAIN_HANDS, AIVAT_HANDS, LBR_HANDS = 1_000_000, 10_000, 6000


class Unread:
    """Plays as `tight`, but states no strategy, as a person or a language model would not."""

    name, stateless = "tight, unread", True

    def __init__(self) -> None:
        self._bot = poker_agents.make_agent("tight")

    def act(self, me: pe.PlayerData, public: pe.SimulationData, legal: pe.LegalActions) -> pe.Action:
        return self._bot.act(me, public, legal)


def aivat() -> None:
    plain = poker_env.match(["trained", "tight"], PLAIN_HANDS, seed=1, **PLAIN)
    print(f"plain play: {plain.bb_per_100[0]:+.1f} ± {plain.ci95[0]:.1f} over {plain.hands:,} hands")
    for other in ("tight", Unread()):
        started = time.process_time()
        sharp = poker_env.match(["trained", other], AIVAT_HANDS, seed=1, aivat=True, duplicate=False)
        seconds = time.process_time() - started
        gain = plain.ci95[0] ** 2 * plain.hands / (sharp.ci95[0] ** 2 * sharp.hands)
        print(
            f"AIVAT against {sharp.agents[1]}: {sharp.bb_per_100[0]:+.1f} ± {sharp.ci95[0]:.1f}, "
            f"variance divided by {gain:.1f}, {1000 * seconds / sharp.hands:.0f} ms of CPU a hand"
        )


def lbr() -> None:
    poker_env.local_best_response("trained", 300, seed=0)  # compiles
    started = time.perf_counter()
    result = poker_env.local_best_response("trained", LBR_HANDS, seed=1, threads=2)
    minutes = (time.perf_counter() - started) / 60
    print(
        f"LBR on two threads: {result.bb_per_100:+.1f} ± {result.ci95:.1f} in {minutes:.1f} minutes, "
        f"so ± 10 takes {minutes * (result.ci95 / 10) ** 2:.1f}"
    )


if __name__ == "__main__":
    aivat()
    lbr()
