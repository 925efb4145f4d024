"""The algorithm `deep-cfr`."""
