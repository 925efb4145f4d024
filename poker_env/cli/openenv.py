"""`poker openenv`."""

from argparse import Namespace

from poker_env.cli.common import table_options
from poker_env.openenv import serve


def run_openenv(args: Namespace) -> None:
    opponents = args.opponents
    serve(
        opponents[0] if len(opponents) == 1 else opponents,
        port=args.port,
        ready=lambda address: print(f"Serving at {address}. Ctrl-C stops it.", flush=True),
        max_clients=args.max_clients,
        all_in_ev=args.all_in_ev,
        num_players=len(opponents) + 1 if args.players is None else args.players,
        **table_options(args),
    )
