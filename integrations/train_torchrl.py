"""Self-play with TorchRL's PPO, on a `BatchEnv` that is wrapped as one batched TorchRL env."""

import torch
from outcome import TABLE, report, weights
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.data import Binary, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value.functional import reward2go

import poker_env

UPDATES, TABLES, STEPS = 8, 256, 32


class Tables(EnvBase):
    """A row for each table, of the seat to act. The tables deal on by themselves, so `done` stays false."""

    def __init__(self, batch: poker_env.BatchEnv) -> None:
        count, actions, seats = batch.num_tables, batch.num_actions, batch.num_players
        super().__init__(batch_size=[count])
        self.batch = batch
        self.observation_spec = Composite(
            observation=Unbounded((count, batch.layout.size)),
            action_mask=Binary(actions, (count, actions), dtype=torch.bool),
            seat=Categorical(seats, (count, 1)),
            hand_done=Binary(1, (count, 1), dtype=torch.bool),
            shape=[count],
        )
        self.action_spec, self.reward_spec = Categorical(actions, (count,)), Unbounded((count, seats))

    def _seen(self, step: poker_env.Step, **more: object) -> TensorDict:
        arrays = {"observation": step.observation, "action_mask": step.action_mask.view(bool)}
        arrays |= {"seat": step.seat[:, None], "hand_done": step.hand_done[:, None]}
        return TensorDict(arrays | more, self.batch_size).update(self.full_done_spec.zero())

    def _reset(self, _: TensorDict | None) -> TensorDict:
        return self._seen(self.batch.reset())

    def _step(self, chosen: TensorDict) -> TensorDict:
        step = self.batch.step(chosen["action"].numpy())
        return self._seen(step, reward=step.rewards)

    def _set_seed(self, seed: int | None) -> None:
        self.batch.reset(seed)


def main() -> None:
    torch.manual_seed(1)
    env = Tables(poker_env.BatchEnv(TABLES, seed=1, **TABLE))
    size, actions = env.batch.layout.size, env.batch.num_actions
    actor = ProbabilisticActor(
        TensorDictModule(MLP(size, actions, num_cells=[64, 64]), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(size, 1, num_cells=[64, 64]), ["observation"])
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)

    before, losses = weights(actor), []
    for _ in range(UPDATES):
        with torch.no_grad():
            steps = env.rollout(STEPS, actor)
            # Every seat is paid when the hand ends, and each decision is credited with its own seat's reward.
            ends = steps["next", "hand_done"]
            returns = reward2go(steps["next", "reward"], ends.expand_as(steps["next", "reward"]), 1.0)
            steps["value_target"] = returns.gather(-1, steps["seat"])
            turns = critic(steps[ends[..., 0].flip(1).cumsum(1).flip(1) > 0])  # of the hands that finished
            turns["advantage"] = turns["value_target"] - turns["state_value"]
        parts = ppo(turns)
        loss = parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    report("torchrl", losses, before, weights(actor))


if __name__ == "__main__":
    main()
