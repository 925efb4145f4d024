"""Agents that read a hand as text and reply in words."""

from poker_agents.text.agent import TextAgent
from poker_agents.text.replies import parse_action

__all__ = ["TextAgent", "parse_action"]
