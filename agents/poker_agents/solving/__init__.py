"""Solving a game: `solve`, the `Solution` that it returns, and the games that are small enough."""
