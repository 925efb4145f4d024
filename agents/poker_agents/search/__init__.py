"""Agents built on the solver, and asking any agent about whole ranges."""
