"""Short rules in many columns, placed to do well on new rows and not to be optimal in training.

`scope` says which fits these are, and `fitting` is the way in to the `search`. A `design` is the
smooth fitter's work on some `rows`; `validation` tests it on other rows to choose its length and
its terms; `floors` moves the winner if need be; and `rounding` gives it short numbers.
"""
