import sys

import pytest

from poker_env.running.journal import Journal

MATCH = {"agents": ("tight", "call"), "stack": 1000}
ENTRIES = [{"deal": 0, "won": 0.1 + 0.2}, {"deal": 1, "won": -3}]


@pytest.fixture
def path(tmp_path):
    with Journal(tmp_path / "a.journal", MATCH, {"seed": 5}) as journal:
        for entry in ENTRIES:
            journal.add(entry)
    return journal.path


def test_a_journal_gives_back_its_entries_and_its_first_choices(path):
    with Journal(path, MATCH, {"seed": 6}) as journal:
        assert (journal.entries, journal.settings["seed"]) == (ENTRIES, 5)


def test_a_crash_at_any_byte_loses_only_the_line_being_written(path):
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with Journal(path, MATCH, {"seed": 5}) as journal:
            assert len(journal.entries) == max(whole[: size + 1].count(b"\n") - 1, 0)
            for entry in ENTRIES[len(journal.entries) :]:
                journal.add(entry)
        assert path.read_bytes() == whole


def test_a_journal_that_an_editor_saved_reads_the_same(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    with Journal(path, MATCH) as journal:
        assert journal.entries == ENTRIES


@pytest.mark.parametrize(
    ("change", "match", "cause"),
    [
        (lambda data: data + b'{"de', MATCH | {"stack": 200}, "whose stack is 1000 and not 200"),
        (lambda data: data, MATCH | {"seed": 6}, "whose seed is 5 and not 6"),
        (lambda data: data.replace(b'{"deal": 0', b"?"), MATCH, "line 2 .* is damaged"),
        (lambda data: b"my notes", MATCH, "not the journal of a match"),
        (lambda data: b'{"step": 1}\n{"st', MATCH, "not the journal of a match"),
    ],
)
def test_any_other_file_is_refused_and_left_as_it_is(path, change, match, cause):
    path.write_bytes(before := change(path.read_bytes()))
    with pytest.raises(ValueError, match=cause):
        Journal(path, match)
    assert path.read_bytes() == before


def test_two_matches_cannot_share_a_journal(path):
    with Journal(path, MATCH), pytest.raises(ValueError, match="still running"):
        Journal(path, MATCH)


def test_a_journal_is_locked_on_windows_too(path, monkeypatch):
    """The lock library has chosen this system's own way by now. Our code must ask it on any system."""
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setitem(sys.modules, "fcntl", None)
    with Journal(path, MATCH), pytest.raises(ValueError, match="still running"):
        Journal(path, MATCH)
