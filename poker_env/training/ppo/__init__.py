"""The algorithm `ppo`."""
