"""`Search`: an agent that solves each street as it plays."""
