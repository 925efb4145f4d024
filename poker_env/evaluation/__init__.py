"""How good an agent is. Import these from `poker_env`."""
