from poker_agents.ranges import Line as Line
