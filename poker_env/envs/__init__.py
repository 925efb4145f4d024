"""The environments. Import them from `poker_env`."""
