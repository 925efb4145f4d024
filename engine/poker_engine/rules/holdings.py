"""The 1,326 pairs of hole cards, in the order that every range uses."""

from itertools import combinations

import numpy as np

#: uint8 `[1326, 2]`, with the higher card first.
HOLE_PAIRS = np.array([(high, low) for low, high in combinations(range(52), 2)], np.uint8)
HOLE_PAIRS.flags.writeable = False
