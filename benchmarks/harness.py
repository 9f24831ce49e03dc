"""Register a benchmark, and time things in it."""

import time

import kgon

CASES = {}


def case(function):
    """Register a function that returns or yields (input, measured) rows of text."""
    CASES[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function


def timed(function, *arguments, **options):
    """The result of a call, and its seconds."""
    began = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - began


def solve(family, points, weights, **options):
    """A solution and its seconds. A first run of at most a second loads and compiles kernels."""
    options = {"gap": 0, "time_limit": 60} | options
    kgon.maximize(family, points, weights, **options | {"time_limit": 1})
    return timed(kgon.maximize, family, points, weights, **options)


def fastest(family, points, weights):
    """The quickest of three runs of `solve`, for those too short to time once."""
    return min((solve(family, points, weights) for _ in range(3)), key=lambda run: run[1])


def verdict(solution, seconds):
    proof = "optimal" if solution.optimal else f"gap {solution.gap:.2%}"
    return f"{seconds:.3g} s, value {solution.value:,.0f}, {proof}"
