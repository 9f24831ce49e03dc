"""Learning theory: VC dimension, shattering, sample sizes, error bounds and the rectangle game."""

import lazy_loader

# Names load on first use, so that a report pays only for its bounds.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "bounds": [
            *("holdout_bound", "holdout_sample_size"),
            *("rectangle_bound", "rectangle_failure_bound", "rectangle_sample_size"),
            *("realizable_bound", "realizable_sample_size", "blumer_sample_size"),
            *("agnostic_bound", "agnostic_sample_size", "excess_bound", "vapnik_bound"),
        ],
        "capacity": ["VCDimension", "growth", "log_growth", "sauer_bound", "vc_dimension"],
        "convex": ["largest_convex_subset", "vc_dimension_on"],
        "examples": ["example_points"],
        "fitted": ["Guarantee", "fitted_bound"],
        "game": ["Game", "rectangle_game", "tightest_box"],
        "shattering": ["Shattering", "labellings", "shatters"],
    },
)
