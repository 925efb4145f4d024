"""What each decision costs: in a hand, in a review, over an agent's play, and as a data set."""
