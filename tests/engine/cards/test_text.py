import pytest

import poker_engine as pe


def plain_shuffle(seed):
    def draw(bound):
        nonlocal seed
        while True:
            z = seed = (seed + 0x9E3779B97F4A7C15) % 2**64
            z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
            product = ((z ^ z >> 31) >> 32) * bound
            if product % 2**32 >= 2**32 % bound:
                return product >> 32

    deck = list(range(52))
    for i in range(51):
        j = i + draw(52 - i)
        deck[i], deck[j] = deck[j], deck[i]
    return deck


def test_shuffle_check_values():
    assert pe.shuffled_deck(0)[:5].tolist() == [45, 23, 3, 50, 9]
    assert pe.shuffled_deck(7)[:5].tolist() == [20, 1, 47, 31, 25]


# The last seed's first output is 0, which Lemire's method must reject.
@pytest.mark.parametrize("seed", [1, 12345, 2**63, 2**64 - 1, 2**64 - 0x9E3779B97F4A7C15])
def test_shuffle_follows_its_specification(seed):
    assert pe.shuffled_deck(seed).tolist() == plain_shuffle(seed)


def test_every_card_survives_text():
    assert [pe.parse_card(pe.card_str(card)) for card in range(52)] == list(range(52))
    assert (pe.card_str(0), pe.card_str(51)) == ("2c", "As")


@pytest.mark.parametrize("text", ["AhTc", "ah tc", "AH,10C", " A♥ , 10♣ ", "A♡T♧", "A♥\ufe0f\tT♣\ufe0f"])
def test_cards_are_read_as_people_type_them(text):
    assert pe.parse_cards(text) == [50, 32]


@pytest.mark.parametrize("text", ["A", "Ax", "1h", "AhK", "AhAh", "hA", "??"])
def test_bad_card_text_is_refused(text):
    with pytest.raises(ValueError, match="card"):
        pe.parse_cards(text)
