"""Agents that are networks: their inputs, their files, and running them with numpy."""
