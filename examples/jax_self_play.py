"""Self-play policy gradient in Leduc, with all of training in one `lax.scan`. It needs the extra `jax`."""

import argparse

import jax
import jax.numpy as jnp

import poker_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--updates", type=int, default=1000)
args = parser.parse_args()

TABLES, STEPS, HIDDEN, LEARNING_RATE, ENTROPY = 256, 16, 64, 0.2, 0.2
env = poker_env.jax.make(TABLES, variant="leduc")


def log_policy(weights, step):
    logits = jax.nn.relu(step.observation @ weights[0]) @ weights[1]
    return jax.nn.log_softmax(jnp.where(step.action_mask, logits, -1e9))


def play(weights, carry, keys, against_random=False):
    """Returns the new carry, and for each key the step before, the actions and the step after."""

    def advance(carry, key):
        state, step = carry
        logits = log_policy(weights, step)
        if against_random:  # in seat 1
            logits = jnp.where(step.seat[:, None] == 0, logits, jnp.log(step.action_mask))
        actions = jax.random.categorical(key, logits)
        state, after = env.step(state, actions)
        return (state, after), (step, actions, after)

    return jax.lax.scan(advance, carry, keys)


def loss(weights, steps, actions, afters):
    def look_back(later, after):
        """Every decision of a hand gets that hand's rewards. A hand that did not finish is left out."""
        found = jnp.where(after.done[:, None], after.rewards, later[0]), after.done | later[1]
        return found, found

    unknown = jnp.zeros((TABLES, 2)), jnp.zeros(TABLES, bool)
    rewards, finished = jax.lax.scan(look_back, unknown, afters, reverse=True)[1]
    returns = jnp.take_along_axis(rewards, steps.seat[..., None], -1)[..., 0]
    log_chances = log_policy(weights, steps)
    chosen = jnp.take_along_axis(log_chances, actions[..., None], -1)[..., 0]
    entropy = -(jnp.exp(log_chances) * log_chances).sum(-1)
    return -(finished * (returns * chosen + ENTROPY * entropy)).mean()


def update(carry, keys):
    weights, tables = carry
    tables, experience = play(weights, tables, keys)
    gradients = jax.grad(loss)(weights, *experience)
    return (jax.tree.map(lambda old, slope: old - LEARNING_RATE * slope, weights, gradients), tables), None


@jax.jit
def against_random(weights):
    afters = play(weights, env.reset(2), jax.random.split(jax.random.key(2), 400), against_random=True)[1][2]
    return afters.rewards[..., 0].sum() / afters.done.sum()


first = jax.random.normal(jax.random.key(0), (env.layout.size, HIDDEN)) / 3
weights = first, jnp.zeros((HIDDEN, env.num_actions))
print(f"before: {against_random(weights):+.2f} antes a hand against random play")
keys = jax.random.split(jax.random.key(1), (args.updates, STEPS))
(weights, _), _ = jax.lax.scan(update, (weights, env.reset(1)), keys)
print(f"after: {against_random(weights):+.2f} antes a hand against random play")
