"""Pictures of fits. Each is a Matplotlib figure that needs no screen."""

import lazy_loader

# Names load on first use, so that a command that draws nothing pays for no Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "clusters": ["plot_clusters"],
        "figures": ["NEGATIVE", "POSITIVE", "check_format", "save_figure"],
        "fit": ["plot_depths", "plot_fit", "plot_sizes"],
        "frontier": ["plot_frontier"],
        "gates": ["plot_gates"],
        "points": ["draw_points"],
        "regions": ["draw_region"],
        "gated_samples": ["sample_pages", "sample_panels"],
        "theory": ["plot_bounds", "plot_game", "plot_shattering"],
    },
)
