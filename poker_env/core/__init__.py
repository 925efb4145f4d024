"""The machinery under every env: arrays of tables, the agents seated at them, and threads. Internal."""
