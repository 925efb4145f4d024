"""Our tables as OpenSpiel games, and OpenSpiel's policies as our agents. It needs the extra `openspiel`."""

from poker_env.extras import require

require("pyspiel", "openspiel", "poker_env.openspiel")

from poker_env.openspiel.agent import as_agent  # noqa: E402
from poker_env.openspiel.game import load  # noqa: E402

__all__ = ["as_agent", "load"]
