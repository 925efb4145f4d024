"""Results in a notebook."""

import re
from html import unescape

import poker_agents
import poker_engine as pe
import poker_env

NAME = "<img src=x onerror=alert(1)>"


class Named(poker_agents.CallBot):
    name = NAME


def rows_of(result):
    html = result._repr_html_()
    assert "<img" not in html
    rows = re.findall("<tr>(.*?)</tr>", html)
    return [[unescape(cell) for cell in re.findall("<t[dh].*?>(.*?)</t[dh]>", row)] for row in rows]


def test_a_match_a_round_robin_and_a_review_are_tables_in_which_names_stay_text(tmp_path):
    agent = Named()
    agent.name = NAME
    result = poker_env.match([agent, "tight"], 40, seed=1, history=tmp_path / "h.phhs")
    assert rows_of(result)[1][:2] == [NAME, f"{result.bb_per_100[0]:+,.1f} ± {result.ci95[0]:,.1f}"]

    robin = poker_env.round_robin([agent, "tight", "fold"], 40, seed=1)
    assert rows_of(robin)[0][1] == f"against {NAME}"
    assert rows_of(robin)[2][1:3] == [f"{robin.bb_per_100[1][0]:+,.1f} ± {robin.ci95[1][0]:,.1f}", ""]

    review = poker_env.review(tmp_path / "h.phhs", NAME, "tight", grades=False)
    preflop, spot = review.streets[0], review.differences[0]
    assert rows_of(review)[1][1] == f"{preflop.player[0]:.0%} ({preflop.agent[0]:.0%})"
    assert [spot.hand, spot.position, spot.cards, spot.board, spot.played, "0%"] in rows_of(review)


def test_a_solution_and_its_nodes_are_grids():
    spot = pe.Spot("Ks9d5c2h7s", ("AA, 43s", "KQs"), 200, 300)
    solution = poker_env.solve(spot=spot, tree=pe.BetTree(), iterations=50)
    root, html = solution.at(), solution._repr_html_()
    tips = {label: tip for tip, label in re.findall(r'title="(.*?)".*?>(\w+)<', html)}
    assert len(tips) == 169 and {label for label, tip in tips.items() if tip} == {"AA", "43s"}
    assert f"bet 100 {root.weights[0] @ root.strategy[:, 1]:.1%}" in html and "exploitability" in html
    assert "nobody to act" in solution.at("check, check")._repr_html_()
    assert re.findall(r">(\ws)<", poker_env.solve(variant="kuhn")._repr_html_()) == ["Js", "Qs", "Ks"]
