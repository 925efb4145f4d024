from poker_env.running.seating import start_sessions as start_sessions
