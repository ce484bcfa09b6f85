"""The short functions that measure the claims and targets which no general rule covers."""
