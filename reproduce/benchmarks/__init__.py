"""What a task is, and how a method is tuned and scored on it."""
