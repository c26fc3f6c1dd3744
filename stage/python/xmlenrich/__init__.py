"""Join XML documents against a lookup table.

    with xmlenrich.Stage.from_table("countries.csv", "//country") as stage:
        enriched = stage.enrich("<feed>...</feed>")
        stage.enrich_file("feeds", "enriched")

Warnings go to the logger "xmlenrich".
"""
from . import _library
from ._errors import (BatchError, ConfigError, DocumentError, Error, LimitError, MissError,
                      OutputError, TableError)
from ._stage import Stage

__all__ = ["BatchError", "ConfigError", "DocumentError", "Error", "LimitError", "MissError",
           "OutputError", "Stage", "TableError"]
__version__: str = _library.version().decode()
