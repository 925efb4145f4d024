"""One hand, played from Python."""
