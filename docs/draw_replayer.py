"""Make replayer.png. Usage: python docs/draw_replayer.py (it needs the dev extra, and chromium)."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

import poker_env

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import chromium

with tempfile.TemporaryDirectory() as folder, chromium() as browser:
    hands, file = Path(folder, "hands.phhs"), Path(folder, "page.html")
    poker_env.simulate(["trained"] * 6, 300, seed=3, history=hands)
    pots = sorted(poker_env.read_hands(hands), key=lambda hand: min(hand.net))[:12]
    poker_env.view(pots, "trained", worst=12).save(file)
    page = browser.new_page(viewport={"width": 1440, "height": 862}, color_scheme="dark")
    page.goto(file.as_uri())
    for row in page.locator(".row").all():  # the first in which the seat faces a bet on the flop
        row.click()
        for _ in range(6):
            if found := page.locator(".slot").count() == 2 and page.locator(".bet").count():
                break
            page.keyboard.press("d")
        if found:
            break
    page.locator("h1").click()
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
picture.quantize(256, Image.Quantize.FASTOCTREE).save(Path(__file__).with_name("replayer.png"), optimize=True)
