"""What the tests and the benchmark of the pages share: a server on a thread, and Chromium."""

import base64
import gzip
import json
import re
import shutil
import threading
from contextlib import closing, contextmanager

import poker_engine as pe
from poker_agents.loading import seat_all
from poker_env.browser.server import Server
from poker_env.browser.table import BrowserTable
from poker_env.sitting.sitting import Sitting

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_OFF = "gpu", "quic", "background-networking", "component-update", "sync"
_QUIET = ["--no-first-run", *(f"--disable-{feature}" for feature in _OFF)]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=CHROMIUM, args=_QUIET) as browser,
    ):
        yield browser


@contextmanager
def serving(page, routes):
    """The address of a server for this page."""
    with closing(Server()) as server:
        thread = threading.Thread(target=server.run, args=(page, routes))
        thread.start()
        try:
            yield server.address
        finally:
            server.stop()
            thread.join()


def table_against(*opponents, names=None, seed=1, history=None, hands=None, judge_ahead=None, **options):
    """A sitting, and its table with no pauses."""
    table = pe.TableOptions(len(opponents) + 1, **options)
    names = ["You", *(names or (f"{name} {seat}" for seat, name in enumerate(opponents, 1)))]
    sitting = Sitting(table, seat_all(opponents, table), names, seed, history, hands, judge_ahead)
    return sitting, BrowserTable(sitting, 0, lambda: None)


def data_in(html):
    return json.loads(gzip.decompress(base64.b64decode(re.search('id="data">(.*?)<', html)[1])))
