"""Heads-up games as a public betting tree that is walked with whole ranges: CFR and best responses.

`tree` is the betting without cards, and `boards` the cards without betting. A `Game` pairs the two,
`walk` carries ranges down it and values back up, and `cfr` repeats that walk.
"""
