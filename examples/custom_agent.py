"""An agent of your own. Run this file, or: poker play --opponents examples.custom_agent:PairPlayer"""

import poker_env
from poker_engine import Action, Kind, LegalActions, PlayerData, SimulationData


class PairPlayer:
    """Bets the pot with a pair or better, calls small bets with anything, and gives up otherwise."""

    def act(self, me: PlayerData, table: SimulationData, legal: LegalActions) -> Action:
        pot = table.round_data.pot
        if me.category > 0 and legal.can_raise and legal.call_cost < pot / 4:
            total = table.bet_round_data.current_bet + pot + legal.call_cost
            return Action(Kind.RAISE, min(max(total, legal.min_raise_to), legal.max_raise_to))
        if legal.can_check:
            return Action(Kind.CHECK)
        return Action(Kind.CALL if me.category > 0 or legal.call_cost <= pot / 3 else Kind.FOLD)


if __name__ == "__main__":
    result = poker_env.match([PairPlayer(), "call"], hands=2000, seed=1)
    print(f"against call: {result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f} bb/100")
