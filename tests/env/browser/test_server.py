"""The server's guards, and the commands that start it."""

import json
import re
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

import poker_env
from browsing import data_in, serving


def request(address, method="GET", name="", form=None, path=None, **headers):
    """The status and the body. A header that is None is left out."""
    url = urlsplit(address)
    headers = {"Host": url.netloc, "Origin": f"http://{url.netloc}" if method == "POST" else None} | headers
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection = HTTPConnection(url.hostname, url.port, timeout=200)
    sent = {name: value for name, value in headers.items() if value}
    connection.request(method, path or url.path + name, urlencode(form or {}), sent)
    response = connection.getresponse()
    return response.status, response.read().decode()


@pytest.fixture(scope="module")
def echo():
    asked = []
    with serving(lambda: "the page", {"echo": lambda form: asked.append(form) or form}) as address:
        yield address, asked


def test_a_request_with_the_secret_is_answered_on_loopback(echo):
    address, _ = echo
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", address)
    assert request(address) == (200, "the page")
    assert request(address, "POST", "echo", {"a": "b"}) == (200, '{"a":"b"}')


def test_a_request_without_the_secret_or_from_elsewhere_is_refused_and_does_nothing(echo):
    address, asked = echo
    asked.clear()
    secret, port = urlsplit(address).path.strip("/"), urlsplit(address).port
    faults = [
        *({"path": path} for path in ("/", "/echo", f"/{secret[:-1]}/", f"/{secret}x/echo", "/%C3%A9/")),
        *({"Host": host} for host in (f"elsewhere.test:{port}", "127.0.0.1", f"127.0.0.1:{port}0")),
        *({"Origin": origin} for origin in ("http://elsewhere.test", "null", f"http://127.0.0.1:{port}0")),
    ]
    for fault in faults:
        for method, name in (("GET", ""), ("POST", "echo")):
            status, body = request(address, method, name, **fault)
            assert status == 403 and secret not in body, fault
    assert request(address, "POST", "echo", Origin=None)[0] == 403
    assert [request(address, *wrong)[0] for wrong in (("GET", "echo"), ("POST", "other"))] == [404, 404]
    assert request(address, "POST", "echo", {"a": "b" * 20_000})[0] == 413
    assert not asked


def test_a_port_in_use_is_a_clear_error(poker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for command in (["play", "--browser"], ["view", "hands.phhs"]):
            assert f"port {port} is in use" in poker(*command, "--port", port, status=2)
    assert "0 to 65" in poker("play", "--browser", "--port", 70_000, status=2)
    assert "for --browser" in poker("play", "--no-open", status=2)
    assert not list(tmp_path.iterdir())


def test_only_a_server_needs_the_extra(poker, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "werkzeug", None)
    poker_env.simulate(["call"] * 2, 2, seed=1, history=tmp_path / "h.phhs")
    assert "Saved" in poker("view", tmp_path / "h.phhs", "--out", tmp_path / "h.html")
    assert "extra 'web'" in poker("play", "--browser", status=2)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends Ctrl-C as a signal")
@pytest.mark.parametrize("leaving", ["the button", "Ctrl-C"])
def test_the_command_saves_each_hand_as_it_ends_and_leaves_with_the_totals(tmp_path, leaving):
    flags = ["--browser", "--no-open", "--players", "2", "--opponents", "call", "--seed", "1"]
    command = [sys.executable, "-m", "poker_env.play", *flags]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[1]
            now = data_in(request(address)[1])
            while now["phase"] != "result":
                form = {"moment": now["moment"], "typed": "fold"}
                now = json.loads(request(address, "POST", "act" if now["turn"] else "advance", form)[1])
            (hand,) = poker_env.read_hands(tmp_path / now["history"])
            assert hand.net[hand.players.index("You")] == int(now["results"]["totals"][0][1]) < 0
            if leaving == "Ctrl-C":
                process.send_signal(signal.SIGINT)
            else:
                assert "Seed: 1" in request(address, "POST", "leave")[1]
            out = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == 0 and "Totals after 1 finished hand" in out and now["history"] in out
