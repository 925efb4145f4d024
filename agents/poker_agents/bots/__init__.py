"""The baseline bots."""
