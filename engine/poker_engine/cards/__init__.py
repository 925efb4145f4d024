"""Cards: their text, hand strengths, ranges and equity."""
