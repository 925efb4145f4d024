"""TRL's GRPO teaches a small language model push or fold, with each reply's exact cost as the reward.

It is sized for one CPU core: a reply is one word, the prompt is cut down to the cards and the choice, and
only the top layers learn. With a GPU, use `GRPOTrainer` and the rows' own prompts, as docs/text_rl.md does.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

# Or TRL reports each run, and `datasets` each file that it loads.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0")

import numpy as np
import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

import poker_env
from poker_env.running.intervals import ratio_half_width

PROMPTS, GROUP = 16, 32  # in each step, and the replies to each


def data_set(folder: Path, split: str, count: int):
    path = str(folder / f"{split}.jsonl")
    flags = "--push-fold", "--seed", "1", "--split", split, "--out", path
    subprocess.run([sys.executable, "-m", "poker_env", "decisions", str(count), *flags], check=True)
    return load_dataset("json", data_files=path, split="train").map(short_prompt)


def way_to_play(row) -> str:
    return "call" if "Action: call" in row["replies"] else "raise"  # the only raise is all-in


def short_prompt(row):
    return {"prompt": f"Poker hand: {row['cards']}\nDo you fold or {way_to_play(row)}?\nAction:"}


def next_token(model, tokenizer, prompt_ids, any_word: bool) -> torch.Tensor:
    """The log-probabilities `[prompts, vocabulary]` of a reply: any word, or one that the prompt offers."""
    padded = tokenizer.pad({"input_ids": prompt_ids}, padding_side="left", return_tensors="pt")
    logits = model(**padded.to(model.device), logits_to_keep=1, use_cache=False).logits[:, -1]
    if not any_word:
        barred, actions = torch.full_like(logits, -1e9), set(tokenizer.encode(" fold call raise"))
        for row, prompt in zip(barred, prompt_ids, strict=True):
            row[list(actions.intersection(prompt))] = 0
        logits = logits + barred
    return logits.log_softmax(-1)


class OneWordTrainer(GRPOTrainer):
    """`GRPOTrainer` reads a prompt twice for each reply. If a reply is one token, once a group is enough.

    The pass that samples also gives the gradient, so each batch must be used for just one update.
    """

    def __init__(self, *arguments, any_word: bool = True, **keywords):
        super().__init__(*arguments, **keywords)
        self.any_word = any_word

    def _generate_single_turn(self, prompt_ids, images, num_generations):
        prompts = prompt_ids[::num_generations]
        self.places = {tuple(prompt): place for place, prompt in enumerate(prompts)}
        with torch.enable_grad():
            self.logps = next_token(self.model, self.processing_class, prompts, self.any_word)
        words = torch.multinomial(self.logps.detach().exp(), num_generations, replacement=True)
        return words.reshape(-1, 1).tolist(), None, None

    def _get_per_token_logps_and_entropies(self, model, input_ids, attention_mask, logits_to_keep, **_):
        prompts = (ids[mask == 1][:-1].tolist() for ids, mask in zip(input_ids, attention_mask, strict=True))
        places = [self.places[tuple(prompt)] for prompt in prompts]
        entropies = -(self.logps.exp() * self.logps).sum(-1)
        return self.logps[places, input_ids[:, -1]][:, None], entropies[places, None], None


@torch.no_grad()
def measure(name: str, model, tokenizer, rows, any_word: bool) -> np.ndarray:
    """Prints what the likeliest replies cost, and what sampled ones do. Returns the latter, for each row."""
    likeliest, sampled, generator = [], [], torch.Generator().manual_seed(1)
    for batch in rows.iter(PROMPTS):
        chances = next_token(model, tokenizer, tokenizer(batch["prompt"]).input_ids, any_word).exp().cpu()
        words = torch.multinomial(chances, GROUP, replacement=True, generator=generator)
        likeliest += [[tokenizer.decode(word)] for word in chances.argmax(-1)]
        sampled += [tokenizer.batch_decode(group[:, None]) for group in words]
    score(f"{name}, likeliest", rows, likeliest)
    return score(f"{name}, sampled", rows, sampled)


def score(name: str, rows, replies: list[list[str]]) -> np.ndarray:
    """Each row's mean cost. A refused reply folds, as it does at a table."""
    costs = [
        [poker_env.reply_cost(row, reply) for reply in group]
        for row, group in zip(rows, replies, strict=True)
    ]
    refused = np.isnan(costs := np.array(costs, float))
    means = np.where(refused, [[poker_env.reply_cost(row, "fold")] for row in rows], costs).mean(axis=1)
    print(f"{name}: costs {with_interval(rows, means)}, with {refused.mean():.1%} refused", flush=True)
    return means


def with_interval(rows, costs: np.ndarray) -> str:
    """Rows that differ only in their suits are not independent, so the 95% interval counts them as one."""
    kinds = [way_to_play(row) + "".join(sorted(re.sub("[cdhs ]", "", row["cards"]))) for row in rows]
    kind = np.unique(kinds, return_inverse=True)[1]
    half_width = ratio_half_width(np.bincount(kind, costs), np.bincount(kind))
    return f"{costs.mean():.3f} ± {half_width:.3f} big blinds over {kind.max() + 1} kinds of decision"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=80)
    parser.add_argument("--layers", type=int, default=8, help="how many of the top layers learn")
    parser.add_argument("--any-word", action="store_true", help="do not hold replies to the two on offer")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("runs/trl"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    train, test = data_set(args.out, "train", args.steps * PROMPTS), data_set(args.out, "test", 320)

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32).requires_grad_(False)
    model.model.layers[-args.layers :].requires_grad_(True)
    score("always fold", test, [["fold"]] * len(test))
    score("never fold", test, [[way_to_play(row)] for row in test])
    before = measure("before", model, tokenizer, test, args.any_word)

    config = GRPOConfig(
        args.out,
        scale_rewards="none",
        num_generations=GROUP,
        per_device_train_batch_size=PROMPTS * GROUP,
        max_completion_length=1,
        max_steps=args.steps,
        learning_rate=2e-5,
        warmup_steps=5,
        entropy_coef=0.3,  # or it settles on one action before it has looked at its cards
        gradient_checkpointing=False,
        bf16=False,
        use_cpu=not torch.cuda.is_available(),
        seed=args.seed,
        save_steps=40,
        save_total_limit=1,
        report_to="none",
    )
    OneWordTrainer(
        model, poker_env.reply_rewards, config, train, processing_class=tokenizer, any_word=args.any_word
    ).train()
    after = measure("after", model.eval(), tokenizer, test, args.any_word)
    print(f"sampled, after less before: {with_interval(test, after - before)}")


if __name__ == "__main__":
    main()
