"""Matches against opponents from outside: an ACPC dealer, or Slumbot."""
