"""A language model behind any OpenAI-compatible endpoint plays a match. It needs `pip install openai`.

python examples/language_model.py --url http://127.0.0.1:8000/v1 --model NAME

If the endpoint needs a key, put it in OPENAI_API_KEY.
"""

import argparse
import os

import openai

import poker_env
from poker_agents import TextAgent


def chat(url: str, model: str, timeout: float = 300, retries: int = 5):
    """A function from a prompt to the model's reply.

    The client tries again after a time-out, a dropped connection or a busy server, and heeds `Retry-After`.
    """
    key = os.environ.get("OPENAI_API_KEY") or "none"
    client = openai.OpenAI(base_url=url, api_key=key, timeout=timeout, max_retries=retries)

    def ask(prompt: str) -> str | None:
        messages = [{"role": "user", "content": prompt}]
        choice = client.chat.completions.create(model=model, messages=messages).choices[0]
        if choice.finish_reason in ("length", "content_filter"):
            return None  # a reply that was cut off has not decided, whatever its last words
        content = choice.message.content
        if isinstance(content, list):  # some hosts send parts, with the model's thinking among them
            return "".join(part["text"] for part in content if part.get("type") == "text")
        return content

    return ask


def report(result: poker_env.MatchResult) -> None:
    print(f"{result.hands} hands: {result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f} bb/100")
    print(f"decisions with no usable reply: {result.failures[0]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", default="http://127.0.0.1:8000/v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--against", default="tight")
    parser.add_argument("--hands", type=int, default=100)
    parser.add_argument("--concurrency", type=int, default=4, help="requests in flight at once")
    parser.add_argument("--timeout", type=float, default=300, help="seconds to wait for one reply")
    parser.add_argument("--journal", help="a file that keeps each finished deal: the same command carries on")
    args = parser.parse_args()

    agent = TextAgent(chat(args.url, args.model, args.timeout), concurrency=args.concurrency)
    try:  # the model sees one hand at a time, so each deal can be played from both seats
        report(
            poker_env.match([agent, args.against], args.hands, seed=1, duplicate=True, journal=args.journal)
        )
    except openai.OpenAIError as error:
        if result := getattr(error, "partial_result", None):
            report(result)
        raise SystemExit(f"{args.url} failed: {error}") from None
