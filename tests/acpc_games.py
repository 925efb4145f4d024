"""The text of ACPC game files."""


def game_text(betting="nolimit", **changes):
    """Heads-up no-limit hold'em, with these changes. None leaves a key out."""
    settings = {
        "numPlayers": 2,
        "numRounds": 4,
        "stack": "20000 20000",
        "blind": "100 50",
        "firstPlayer": "2 1 1 1",
        "numSuits": 4,
        "numRanks": 13,
        "numHoleCards": 2,
        "numBoardCards": "0 3 1 1",
    } | changes
    lines = [f"{key} = {value}" for key, value in settings.items() if value is not None]
    return "\n".join(["GAMEDEF", betting, *lines, "END GAMEDEF", ""])


def ring(seats, stack=20000, small=50, big=100):
    return {
        "numPlayers": seats,
        "stack": stack and " ".join([str(stack)] * seats),
        "blind": f"{small} {big}" + " 0" * (seats - 2),
        "firstPlayer": "3 1 1 1",
    }


LIMIT = {
    "betting": "limit",
    "stack": None,
    "blind": "10 5",
    "raiseSize": "10 10 20 20",
    "maxRaises": "3 4 4 4",
}
ONE_CARD = {"betting": "limit", "stack": None, "blind": "1 1", "numRanks": 3, "numHoleCards": 1}
KUHN = ONE_CARD | {"numRounds": 1, "numSuits": 1, "numBoardCards": 0}
KUHN |= {"firstPlayer": 1, "raiseSize": 1, "maxRaises": 1}
LEDUC = ONE_CARD | {"numRounds": 2, "numSuits": 2, "numBoardCards": "0 1"}
LEDUC |= {"firstPlayer": "1 1", "raiseSize": "2 4", "maxRaises": "2 2"}
FLOP = LIMIT | {"numRounds": 2, "numBoardCards": "0 3"}
FLOP |= {"firstPlayer": "2 1", "raiseSize": "10 10", "maxRaises": "3 3"}
