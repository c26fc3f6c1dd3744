"""Join XML documents against a lookup table.

    with xmlenrich.Stage("countries.xml") as stage:
        enriched = stage.enrich(b"<feed>...</feed>")

Warnings go to the logger "xmlenrich".
"""
from . import _library
from ._errors import ConfigError, DocumentError, Error, LimitError, MissError, TableError
from ._stage import Stage

__all__ = ["ConfigError", "DocumentError", "Error", "LimitError", "MissError", "Stage",
           "TableError"]
__version__: str = _library.version().decode()
