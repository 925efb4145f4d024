from poker_engine.solver.all_ins import win_chances as win_chances
