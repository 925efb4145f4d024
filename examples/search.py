"""A small search: try each action on copies of the hand whose hidden cards are dealt anew."""

import poker_engine as pe


def check_or_call(state: pe.State) -> pe.Action:
    return pe.Action(pe.Kind.CALL if pe.legal_actions(state).can_call else pe.Kind.CHECK)


def value(state: pe.State, action: pe.Action, samples: int) -> float:
    """The seat's mean result if it plays `action`, and everyone then checks or calls."""
    seat, total = state.to_act, 0
    for seed in range(samples):
        world = pe.resample(state, seat, seed)  # the real hidden cards have no part in this copy
        pe.apply(world, action)
        while not pe.is_terminal(world):
            pe.apply(world, check_or_call(world))
        total += pe.payouts(world)[seat] - world.committed[seat]
    return total / samples


def search(state: pe.State, samples: int = 30) -> pe.Action:
    legal = pe.legal_actions(state)
    actions = [check_or_call(state), pe.Action(pe.Kind.FOLD)]
    if legal.can_raise:
        total = min(max(state.current_bet + state.pot, legal.min_raise_to), legal.max_raise_to)
        actions.append(pe.Action(pe.Kind.RAISE, total))
    return max(actions, key=lambda action: value(state, action, samples))


if __name__ == "__main__":
    hands, won = 100, 0
    for number in range(hands):
        state = pe.new_hand(pe.TableConfig(5, 10), [1000, 1000], number % 2, pe.shuffled_deck(1000 + number))
        while not pe.is_terminal(state):
            pe.apply(state, search(state) if state.to_act == 0 else check_or_call(state))
        won += pe.payouts(state)[0] - state.committed[0]
    print(f"against call: {100 * won / 10 / hands:+.0f} bb/100 over {hands} hands")
