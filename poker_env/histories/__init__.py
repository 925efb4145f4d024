"""Hand histories in PHH. Import these from `poker_env`."""
