"""How notebooks are run, the book is built, and records are exported and verified."""
