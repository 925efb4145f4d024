"""The suite may connect only to this machine. No connection is tried to show it."""

import socket


def test_the_suite_allows_only_loopback(pytestconfig):
    assert pytestconfig.getoption("--allow-hosts").split(",") == ["127.0.0.1", "::1"]
    assert socket.socket.connect.__module__ == "pytest_socket"
