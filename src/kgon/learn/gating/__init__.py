"""Chains of two-column gates that single out a population among many columns.

`fitting` is the way in, and runs a `design` for each population. `local_search` chooses the pairs
and sides of a `soft_chain` among `proposals`, and places them by the `soft_loss`; `validation` sets
the price of a side and one of the `margins`; and `proof` holds each gate against the exact solvers.
"""
