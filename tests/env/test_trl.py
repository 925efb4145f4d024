"""TRL and `datasets` are large, so `make trl` runs these in an environment of its own. None downloads."""

import json
import runpy

import pytest

import poker_env
from support import ROOT

pytest.importorskip("trl", reason="TRL is not installed here: `make trl` runs these tests")

import torch
from datasets import Dataset, load_dataset
from transformers import ByT5Tokenizer, LlamaConfig, LlamaForCausalLM
from trl import GRPOConfig, GRPOTrainer


@pytest.fixture(autouse=True)
def nothing_reports_home(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)


def tiny_trainer(kind, rewards, rows, folder, tokens):
    torch.manual_seed(1)
    tokenizer = ByT5Tokenizer(extra_ids=0)
    tokenizer.chat_template = "{{ messages[0].content }}"
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes))
    config = GRPOConfig(
        folder,
        scale_rewards="none",
        num_generations=4,
        max_completion_length=tokens,
        max_steps=1,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
    )
    return kind(model, rewards, config, rows, processing_class=tokenizer)


def test_datasets_loads_a_file_of_every_street_as_it_is(poker, tmp_path):
    path = tmp_path / "decisions.jsonl"
    poker("decisions", 3000, "--per-solve", 200, "--seed", 1, "--out", path)
    # It takes the columns' types from the first chunk, which here has no board.
    loaded = load_dataset("json", data_files=str(path), split="train", cache_dir=tmp_path, chunksize=2**14)
    assert loaded.to_list() == [json.loads(line) for line in path.read_text().splitlines()]
    assert set(loaded["street"]) == {"preflop", "flop", "turn", "river"}
    columns = loaded[::10]
    assert poker_env.reply_rewards(columns["best"], **columns) == [0] * 300


@pytest.mark.parametrize("chat", [False, True])
def test_the_trainer_gives_the_reward_function_what_it_needs(chat, tmp_path):
    rows = Dataset.from_list(poker_env.decisions(2, seed=1, push_fold=True, stack=100))
    if chat:
        rows = rows.map(lambda row: {"prompt": [{"role": "user", "content": row["prompt"]}]})
    trainer = tiny_trainer(GRPOTrainer, poker_env.reply_rewards, rows, tmp_path, tokens=2)
    trainer.train()
    refused = poker_env.reply_rewards(["", ""], **rows[:])  # two letters are no action
    assert trainer.state.log_history[-1]["reward"] == pytest.approx(sum(refused) / 2)


def test_the_scripts_shared_pass_has_the_gradient_of_trls_own(tmp_path):
    shared = runpy.run_path(ROOT / "integrations" / "train_trl.py")["OneWordTrainer"]
    trainer = tiny_trainer(shared, poker_env.reply_rewards, Dataset.from_dict({"prompt": [""]}), tmp_path, 1)
    prompts = [[5, 6, 7]] * 4 + [[8, 9]] * 4
    words = trainer._generate_single_turn(prompts, None, 4)[0]
    ids = torch.tensor([[0, *prompt, *word][-4:] for prompt, word in zip(prompts, words, strict=True)]).flip(
        0
    )
    mask, found = (ids.cumsum(1) > 0).long(), []
    for kind in (shared, GRPOTrainer):
        logps, entropies, _ = kind._get_per_token_logps_and_entropies(
            trainer, trainer.model, ids, mask, 1, compute_entropy=True
        )
        loss = (logps[:, 0] * torch.arange(8)).sum() + entropies.sum()
        found.append([logps, entropies, *torch.autograd.grad(loss, list(trainer.model.parameters()))])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)
