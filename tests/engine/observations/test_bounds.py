import numpy as np
import pytest

import poker_engine as pe
from poker_engine.observations.observers import FLAT, TO_ACT
from poker_engine.tables.from_views import tables_from_views
from poker_engine.tables.tables import FIRST_ROW


@pytest.mark.parametrize("variant", ["no-limit", "limit", "flop", "leduc", "kuhn"])
def test_cards_that_views_do_not_show_write_nothing_past_an_observation(variant):
    options = pe.TableOptions(variant=variant)
    state = options.new_hand()
    while state.to_act >= 0:
        views = pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)
        tables, out = tables_from_views(*views, options), np.full((20, options.layout.size), 7, np.float32)
        tables.call(FLAT.write, FIRST_ROW, TO_ACT, out[:1])
        assert np.all(out[1:] == 7) and np.all(out[0] != 7)
        state = state.child(pe.menu(state)[1])
