"""A language model behind any OpenAI-compatible endpoint plays a match.

python examples/language_model.py --url http://127.0.0.1:8000/v1 --model NAME

If the endpoint needs a key, put it in OPENAI_API_KEY.
"""

import argparse
import json
import os
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import poker_env
from poker_agents import TextAgent

BUSY = (429, 500, 502, 503, 504)
PAUSES = (0.5, 2, 8, 30)  # seconds before each new try


def chat(url: str, model: str):
    """A function from a prompt to the model's reply."""

    def ask(prompt: str) -> str | None:
        body = {"model": model, "messages": [{"role": "user", "content": prompt}]}
        request = Request(f"{url.rstrip('/')}/chat/completions", json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        if key := os.environ.get("OPENAI_API_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        for pause in (*PAUSES, None):
            try:
                with urlopen(request, timeout=300) as response:
                    return json.load(response)["choices"][0]["message"]["content"]
            except HTTPError as error:
                if error.code not in BUSY or pause is None:
                    raise OSError(f"{url} answered {error.code}: {error.read(300)!r}") from None
                time.sleep(pause)

    return ask


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", default="http://127.0.0.1:8000/v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--against", default="tight")
    parser.add_argument("--hands", type=int, default=100)
    parser.add_argument("--concurrency", type=int, default=4, help="requests in flight at once")
    args = parser.parse_args()

    agent = TextAgent(chat(args.url, args.model), concurrency=args.concurrency)
    result = poker_env.match([agent, args.against], hands=args.hands, seed=1)
    print(f"against {args.against}: {result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f} bb/100")
    print(f"decisions with no usable reply: {agent.failures}")
