"""Hand histories: PHH, and the text of PokerStars and GGPoker. Import these from `poker_env`."""
