"""Agents at tables: who is asked what, and how long runs are cut into jobs."""
