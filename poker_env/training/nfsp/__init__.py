"""The algorithm `nfsp`."""
