"""The methods of the book's tables, by name."""

#: LMMK under each reading of its impostors.
READINGS = {"LMMK": "all", "LMMK (nearest)": "nearest"}
