"""Pictures of fits. Each is a Matplotlib figure that needs no screen."""

import lazy_loader

_NAMES = {
    "clusters": ["plot_clusters"],
    "figures": ["NEGATIVE", "POSITIVE", "check_format", "save_figure"],
    "fit": ["plot_fit", "plot_sizes"],
    "frontier": ["plot_frontier"],
    "gates": ["plot_gates"],
    "points": ["draw_points"],
    "regions": ["draw_region"],
}
# Names load on first use, so that a command that draws nothing pays for no Matplotlib.
__getattr__, __dir__, _ = lazy_loader.attach(__name__, ["fit", "gated_samples", "theory"], _NAMES)
__all__ = sorted(name for names in _NAMES.values() for name in names)
