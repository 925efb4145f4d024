"""The text that PokerStars and GGPoker write, turned into PHH."""
