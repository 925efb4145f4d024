"""A real, small language model as a `TextAgent`: how often it gives a usable reply, and how it fares."""

import argparse
from collections import Counter

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import poker_env
from poker_agents import TextAgent

PLAYED, REPLIES = Counter(), Counter()


class Counting(TextAgent):
    """Keeps its counts outside itself, where the copies that play duplicate deals share them."""

    def act(self, player_data, simulation_data, legal_actions):
        action = super().act(player_data, simulation_data, legal_actions)
        PLAYED[action.kind.name.lower()] += 1
        return action


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google/flan-t5-small")
    parser.add_argument("--hands", type=int, default=30)
    args = parser.parse_args()
    tokenizer, model = (
        AutoTokenizer.from_pretrained(args.model),
        AutoModelForSeq2SeqLM.from_pretrained(args.model),
    )

    def ask(prompt: str) -> str:
        tokens = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=16, do_sample=False)
        reply = tokenizer.decode(tokens[0], skip_special_tokens=True)
        REPLIES[reply] += 1
        return reply

    agent = Counting(ask)
    result = poker_env.match([agent, "call"], hands=args.hands, seed=1)
    print(f"{PLAYED.total()} decisions, {REPLIES.total()} requests, {agent.failures} with no usable reply")
    print(f"played: {dict(PLAYED)}")
    print(f"commonest replies: {REPLIES.most_common(5)}")
    print(f"against call: {result.bb_per_100[0]:+.0f} ± {result.ci95[0]:.0f} bb/100")


if __name__ == "__main__":
    main()
