"""`Search`: an agent that solves the turn and the river as it plays."""
