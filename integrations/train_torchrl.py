"""Self-play with TorchRL's PPO, through its PettingZoo wrapper."""

import torch
from outcome import TABLE, report, weights
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value.functional import reward2go

import poker_env

UPDATES, STEPS = 8, 256
VECTOR = ("observation", "observation")


def main() -> None:
    torch.manual_seed(1)
    table = poker_env.env(**TABLE)
    env = PettingZooWrapper(
        table, use_mask=True, categorical_actions=True, group_map={"players": table.possible_agents}, seed=1
    )
    size, actions = table.layout.size, table.options.num_actions
    actor = ProbabilisticActor(
        TensorDictModule(MLP(size, actions, num_cells=[64, 64]), [VECTOR], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(size, 1, num_cells=[64, 64]), [VECTOR])
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)

    def policy(step: TensorDict) -> TensorDict:
        actor(step["players"])
        return step

    before, losses = weights(actor), []
    for _ in range(UPDATES):
        with torch.no_grad():
            steps = env.rollout(STEPS, policy, break_when_any_done=False)
            steps = steps[: int(steps["next", "done"].nonzero()[-1, 0]) + 1]  # whole hands
            # Every player has a row at every step, and is paid at the end. `mask` marks the one who acted.
            players, after = steps["players"], steps["next", "players"]
            players["value_target"] = reward2go(after["reward"], after["done"], 1.0, time_dim=0)
            turns = critic(players[players["mask"]])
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
