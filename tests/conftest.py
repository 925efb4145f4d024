import io
import signal

import pytest
from hypothesis import HealthCheck, settings

from poker_env.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def own_cache_folder(tmp_path_factory):
    """`poker review` keeps its grades there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path_factory.getbasetemp())
        yield


@pytest.fixture
def poker(capsys, monkeypatch):
    """Runs a command, and returns what it printed."""

    def poker(*arguments, typed="", status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as exit:
            code = exit.code
        output = capsys.readouterr()
        assert code == status, output
        return output.err if status == 2 else output.out

    return poker
