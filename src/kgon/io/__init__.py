"""Files: tables, FCS and workspaces in; models and their exports out."""

import lazy_loader

# Names load on first use, so that reading a model pays for no DuckDB.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "export.flowjo": ["to_workspace"],
        "export.gatingml": ["to_gatingml"],
        "export.geojson": ["to_geojson"],
        "export.sql": ["to_sql"],
        "export.vertices": ["to_vertices"],
        "fcs.sample": ["read_fcs"],
        "models": ["Model", "Transforms", "load_model", "save_model", "to_model"],
        "workspaces.workspace": ["read_workspace"],
    },
)
