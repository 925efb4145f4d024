"""The algorithm `range-gradient`: a policy gradient that follows whole ranges through a tree of the betting.

An update draws boards and holdings (`deals`), grows a part of each betting tree (`trees`), works out what
every action is worth to every holding (`values`), and takes one step (`learner`).
"""
