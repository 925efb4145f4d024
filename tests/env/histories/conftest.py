import pytest

import poker_env


@pytest.fixture
def read(tmp_path):
    def read(content, name="hands.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(poker_env.read_hands(tmp_path / name))

    return read
