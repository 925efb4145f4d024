"""What users call to solve games, and to train the value networks that depth-limited solves ask."""
