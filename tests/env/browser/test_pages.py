"""The three pages in Chromium, at a desktop's width and at a phone's."""

from urllib.parse import urlsplit

import pytest

import poker_engine as pe
import poker_env
from browsing import CHROMIUM, chromium, serving, table_against
from poker_env.browser.explorer import Explorer
from poker_env.display.scene import percent
from poker_env.sitting.sitting import Phase
from support import hand, stacked_deck, unavailable

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=90_000)  # a first run compiles
pytestmark = pytest.mark.slow
NAMES = ["<img src=x onerror=alert(1)>", "</script><!--", "Zoë"]
ACTIONS = "raise 30", "fold", "call", "check", "raise 40", "call", "raise 430", "call"


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        unavailable("there is no chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(params=[(1280, 800, "dark"), (375, 700, "light")], ids=["desktop", "phone"])
def page(browser, request):
    """Its test fails on an error in the console, a request to another host, or a page that is too wide."""
    width, height, theme = request.param
    context, faults = browser.new_context(viewport={"width": width, "height": height}, color_scheme=theme), []
    context.set_default_timeout(120_000)
    context.on("console", lambda message: faults.append(message.text))
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    context.on(
        "request", lambda sent: urlsplit(sent.url).hostname in (None, "127.0.0.1") or faults.append(sent.url)
    )
    yield context.new_page()
    widths = [each.evaluate("document.documentElement.scrollWidth") for each in context.pages]
    context.close()
    assert not faults and max(widths) <= width


def three_way(*actions):
    return hand([1000, 800, 500], *actions, deck=stacked_deck(["AhKh", "7c2d", "QsQd"], "Th9h2s3cJh", 0))


@pytest.fixture(scope="module")
def replayer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replayer")
    writer = poker_env.HistoryWriter(folder / "hands.phhs")
    for actions in (ACTIONS, ("fold", "fold"), ("fold", "raise 20", "fold")):
        writer.write(three_way(*actions), NAMES)
    page = poker_env.view(folder / "hands.phhs", "trained")
    page.save(folder / "page.html")
    return (folder / "page.html").as_uri(), page


def by_name(page, part):
    """Some part of each seat, in the order of NAMES."""
    return [
        page.get_by_role("group", name=name, exact=True).locator(part).all_inner_texts() for name in NAMES
    ]


def signed(number):
    return pytest.approx(number, abs=0.0051)


def numbers(locator):
    return [float(text.replace("\N{MINUS SIGN}", "-").rstrip("%")) for text in locator.all_inner_texts()]


def test_the_replayers_stacks_equities_and_chances_are_pythons(page, replayer):
    page.goto(replayer[0])
    for step in range(len(ACTIONS)):
        state = three_way(*ACTIONS[:step])
        expect(page.locator(".pot b")).to_have_text(f"{state.pot:,}")
        assert by_name(page, ".chips") == [[f"{stack:,}"] for stack in state.stacks]
        assert by_name(page, ".name") == [[name] for name in NAMES]
        own = pe.range_weights(pe.cards_str(state.hole(state.to_act)).replace(" ", ""))
        shown = numbers(page.locator(".actions").last.locator(".chance"))
        chances = 100 * own @ poker_env.strategy("trained", state)
        assert [c for c in shown if c > 1] == pytest.approx(chances[chances > 1.05], abs=0.06)
        if state.board:
            assert numbers(page.locator(".actions .value")) == signed(poker_env.grade(state).values)
            first, last = map(percent, pe.equity(["AhKh", "QsQd"], state.board).equity)
            assert by_name(page, ".equity") == [[first], [], [last]]
        page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    assert by_name(page, ".chips") == [["1,505"], ["795"], ["0"]]
    best = page.locator(".board .card:not(.faint), .winner .card:not(.faint)").all()
    assert {card.get_attribute("aria-label") for card in best} == {"Ah", "Kh", "Jh", "Th", "9h"}
    expect(page.locator(".log")).to_contain_text(f"{NAMES[0]} wins 1,005 with a flush")
    assert not page.locator("img").count()


def test_the_replayer_hides_cards_sorts_filters_and_keeps_its_place(page, replayer):
    page.goto(replayer[0])
    page.get_by_role("button", name="Hide cards").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".actions th").first).to_have_text("trained, with its range")
    assert page.locator(".seat .back").count() == 4 and not page.locator(".equity").count()
    page.get_by_label("Player").select_option(NAMES[1])
    page.get_by_label("Order").select_option("Largest win")
    expect(page.locator(".row .number")).to_contain_text(["#3 · cost", "#1", "#2 · cost"])
    page.get_by_label("Result").select_option("Lost")
    expect(page.locator(".row .net")).to_have_text(["\N{MINUS SIGN}0.5 bb"] * 2)
    page.get_by_role("listbox").press("ArrowDown")
    page.keyboard.press("Space")
    expect(page.locator(".log")).to_contain_text("wins")
    page.reload()
    expect(page.locator(".about h2")).to_have_text("Hand 2")
    expect(page.locator(".log")).to_contain_text("wins")
    paper = "getComputedStyle(document.body).backgroundColor"
    before = page.evaluate(paper)
    page.keyboard.press("t")
    assert page.evaluate(paper) != before


@pytest.fixture(scope="module")
def solution():
    spot = pe.Spot("Ks9d5c2h", ("99+, AK, 76s", "QQ-55, AQs, KQ:0.5"), 200, 300)
    return poker_env.solve(spot=spot, tree=pe.BetTree(), iterations=30)


def test_a_notebook_shows_hands_and_a_node(page, replayer, solution):
    page.set_content(replayer[1]._repr_html_() + poker_env.view(solution.at("check"))._repr_html_())
    hands, node = (page.locator("iframe").nth(place).content_frame for place in (0, 1))
    hands.get_by_role("button", name="Forward").click()
    expect(hands.locator(".pot b")).to_have_text("45")
    node.get_by_role("button", name="bet 100").click()
    expect(node.locator(".where")).to_contain_text("Pot 300")
    node.get_by_role("button", name="call").click()
    expect(node.get_by_role("alert")).to_contain_text("poker view SOLUTION")


def test_the_explorers_chances_and_values_are_pythons_and_its_address_reloads(page, solution):
    explorer = Explorer(solution.at(), NAMES[0])
    routes = {"node": explorer.node, "summary": explorer.summary}
    with serving(lambda: explorer.page(served=True).html, routes) as address:
        page.goto(address)
        expect(page.locator("header p")).to_have_text(NAMES[0])
        page.get_by_role("button", name="bet 100").click()
        expect(page.locator(".stop.current")).to_contain_text("call")
        page.keyboard.press("2")
        expect(page.locator(".next-cards tbody tr")).to_have_count(48)
        node = solution.at("bet 100, call", "Ah")
        row = numbers(page.locator(".next-cards tbody tr:nth-child(2) td + td"))
        assert row[-2:] == [
            pytest.approx(100 * node.weights[0] @ node.equities[0], abs=0.06),
            signed(node.weights[0] @ node.values[0]),
        ]
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator(".cell")).to_have_count(169)
        assert page.url == f"{address}#bet-100/call/Ah"

        page.reload()
        page.locator(".cell", has_text="KK").click()
        page.keyboard.press("ArrowUp")  # to AKs
        shares = 100 * node.weights[0] @ node.strategy
        assert numbers(page.locator(".actions .chance")) == pytest.approx(shares, abs=0.06)
        places = [pe.range_weights(cards).argmax() for cards in ("AdKd", "AcKc")]
        assert numbers(page.locator(".combinations .value")) == signed(node.action_values[places].ravel())
        chances = 100 * node.strategy[places].ravel()
        assert numbers(page.locator(".combinations .chance")) == pytest.approx(chances, abs=0.06)
        page.keyboard.press("p")
        page.keyboard.press("v")
        queens = pe.range_weights("QQ") * node.weights[1]
        shown = numbers(page.locator(".cell", has_text="QQ").locator(".number"))
        assert shown == pytest.approx([queens @ node.values[1] / queens.sum()], abs=0.051)
        assert page.locator(".chart polyline").count() == 2

        page.go_back()
        expect(page.locator(".next-cards tbody tr")).to_have_count(48)
        page.goto(f"{address}#bet-7")
        expect(page.get_by_role("alert")).to_contain_text("no 'bet-7'")


def test_the_table_plays_a_hand_and_a_closed_tab_loses_nothing(page, tmp_path):
    history = str(tmp_path / "mine.phhs")
    sitting, table = table_against("call", "call", names=NAMES[:2], history=history, hands=2)

    def my_turn(street):
        expect(page.locator(".log dt").last if street else page.locator("#stay")).to_contain_text(street)
        expect(page.locator("#stay")).to_be_visible()
        page.wait_for_timeout(350)
        assert sitting.phase is Phase.YOUR_TURN
        assert page.locator(".chips").all_inner_texts() == [f"{stack:,}" for stack in sitting.state.stacks]

    with serving(table.html, table.routes) as address:
        page.goto(address)
        my_turn("")
        assert page.locator(".name").all_inner_texts() == ["You", *NAMES[:2]]
        assert page.locator(".seat .back").count() == 4
        page.keyboard.press("s")
        page.keyboard.type("11\n")
        expect(page.locator(".problem")).to_contain_text("11 is too small")
        page.get_by_label("Size").fill("3x")
        page.locator("#raise").dblclick()
        my_turn("Flop")
        assert [a.amount for a in sitting.state.history if a.seat == 0] == [30]

        closed, page = page, page.context.new_page()
        closed.close()
        page.goto(address)
        my_turn("Flop")
        page.keyboard.press("h")
        expect(page.locator(".cell")).to_have_count(169)
        likeliest = 100 * max(sitting.adviser.choices(sitting.state).values())
        assert max(numbers(page.locator(".actions .chance"))) == pytest.approx(likeliest, abs=0.06)
        page.keyboard.press("f")
        expect(page.locator("#fold")).to_have_text("Fold anyway?")
        page.get_by_label("Total").press("End")
        expect(page.locator("#raise")).to_have_text("All-in 970")
        page.keyboard.press("r")
        expect(page.locator(".news")).to_contain_text("Your net for this hand")
        (saved,) = poker_env.read_hands(history)
        expect(page.locator(".results td").nth(1)).to_have_text(f"{saved.net[saved.players.index('You')]:+,}")

        page.keyboard.press("l")
        expect(page.locator("dialog .played")).to_be_visible()
        page.keyboard.press("End")
        expect(page.locator("dialog")).to_contain_text("You, beside trained")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Leave").click()
        page.get_by_role("button", name="Leave now").click()
        expect(page.locator(".farewell")).to_contain_text("Seed: 1")
