"""OpenEnv: the text env as an environment, its server and its client. They need the extra `openenv`."""
# mypy: allow-subclassing-any

import copy
import socket
import uuid
from collections.abc import Callable
from typing import Any

from poker_engine.validation import whole
from poker_env import __version__
from poker_env.envs.gym import HoldemGymEnv
from poker_env.envs.learner import Opponents
from poker_env.extras import require

require("openenv", "openenv", "poker_env.openenv")

import uvicorn  # noqa: E402
from openenv.core.client_types import StepResult  # noqa: E402
from openenv.core.env_client import EnvClient  # noqa: E402
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app  # noqa: E402
from openenv.core.env_server.types import EnvironmentMetadata  # noqa: E402
from starlette.responses import PlainTextResponse  # noqa: E402

__all__ = ["HoldemAction", "HoldemClient", "HoldemEnvironment", "HoldemObservation", "create_app", "serve"]

_NAME, _LOOPBACK = "poker", "127.0.0.1"


class HoldemAction(Action):
    """A model's reply to the latest observation. None counts as an empty reply."""

    reply: str | None


class HoldemObservation(Observation):
    """What the learner's seat sees. `reward` is the big blinds that it has won since the last step."""

    text: str
    #: The reply was refused, so it checked or folded.
    refused: bool = False
    #: Why it was refused, or "".
    reply_error: str = ""
    #: The episode is `done` because it reached `max_hands`.
    truncated: bool = False


class HoldemEnvironment(Environment):
    """One learner against `opponents`, in text. Other keywords are those of `HoldemGymEnv`.

    A reset is never `done`. If the hand is over before the learner's turn, the text says so, and the next
    step pays for it without reading the reply.
    """

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, opponents: Opponents = "random", **options: Any) -> None:
        super().__init__()
        self._env = HoldemGymEnv(observation="text", opponents=opponents, **options)
        self._state = State()

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **unknown: Any
    ) -> HoldemObservation:
        """Start an episode. One seed gives the same cards, and the opponents the same random numbers."""
        if unknown:  # the server drops a keyword that is not in the signature, and says nothing
            raise TypeError(f"reset takes seed and episode_id, got {next(iter(unknown))!r:.80}")
        state = State(episode_id=str(uuid.uuid4()) if episode_id is None else episode_id)
        text, _ = self._env.reset(seed=seed)
        self._state = state
        return HoldemObservation(text=text)

    def step(self, action: HoldemAction, timeout_s: float | None = None, **_: Any) -> HoldemObservation:
        """Play a reply, and then the opponents, up to the learner's next turn or the episode's end."""
        text, reward, terminated, truncated, info = self._env.step(action.reply)
        self._state.step_count += 1
        return HoldemObservation(
            text=text,
            reward=reward,
            done=terminated or truncated,
            truncated=truncated,
            refused=info["masked_action"],
            reply_error=info["reply_error"],
        )

    @property
    def state(self) -> State:
        """The episode's id and its steps. A client can ask for it, so it has no card and no seed."""
        return self._state.model_copy()

    def get_metadata(self) -> EnvironmentMetadata:
        description = "Poker against agents. Read the text, and reply with an action, such as 'Action: call'."
        return EnvironmentMetadata(name=_NAME, description=description, version=__version__)


class HoldemClient(EnvClient):
    """`HoldemClient("http://127.0.0.1:8000")` has a table of its own. `step` also takes a bare reply."""

    def _step_payload(self, action: HoldemAction | str | None) -> Any:
        return (action if isinstance(action, HoldemAction) else HoldemAction(reply=action)).model_dump()

    def _parse_result(self, payload: dict[str, Any]) -> StepResult:
        outcome = {"reward": payload["reward"], "done": payload["done"]}
        return StepResult(HoldemObservation(**payload["observation"], **outcome), **outcome)

    def _parse_state(self, payload: dict[str, Any]) -> State:
        return State(**payload)


def _refusing_web_pages(app: Any) -> Any:
    """A browser lets any page open a WebSocket to loopback, but always names that page's origin."""

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        from_a_page = b"origin" in dict(scope.get("headers", ()))
        answer = PlainTextResponse("Web pages may not play.", 403) if from_a_page else app
        await answer(scope, receive, send)

    return guarded


def create_app(opponents: Opponents = "random", *, max_clients: int = 256, **options: Any) -> Any:
    """The ASGI app, for a server of your own. Each client gets a table, and its own copy of `opponents`.

    Other keywords are those of `HoldemEnvironment`. It has no web interface, so gradio reports to nobody.
    """

    def environment() -> HoldemEnvironment:
        return HoldemEnvironment(copy.deepcopy(opponents), **options)

    environment()  # a client would not be told what is wrong with the arguments
    max_clients = whole("max_clients", max_clients, 1)
    app = create_fastapi_app(environment, HoldemAction, HoldemObservation, max_clients, env_name=_NAME)
    app.add_middleware(_refusing_web_pages)
    return app


def serve(
    opponents: Opponents = "random",
    *,
    port: int = 8000,
    ready: Callable[[str], object] | None = None,
    **options: Any,
) -> None:
    """Serve `create_app(opponents, **options)` on 127.0.0.1 until Ctrl-C. Port 0 takes a free one.

    `ready` is given the address, once clients can connect.
    """
    with socket.create_server((_LOOPBACK, whole("port", port, 0, 65_535))) as listening:
        config = uvicorn.Config(create_app(opponents, **options), log_level="warning")
        if ready:
            ready(f"http://{_LOOPBACK}:{listening.getsockname()[1]}")
        uvicorn.Server(config).run([listening])
