from poker_env.running.style import Style as Style
