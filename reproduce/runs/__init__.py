"""How a run becomes a record: planning, computing, storing and reading."""
