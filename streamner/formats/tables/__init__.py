"""CSV and TSV, as spreadsheets, scripts and people write them."""

from streamner.formats.tables.header import Header, Layout, MisplacedHeader
from streamner.formats.tables.lines import BadRow
from streamner.formats.tables.table import Rows, Table

__all__ = ["BadRow", "Header", "Layout", "MisplacedHeader", "Rows", "Table"]
