"""What a task is, and how a method is tuned and scored on it."""

from reproduce.benchmarks.loading import load_protocol, load_task
from reproduce.benchmarks.methods import book_method
from reproduce.benchmarks.scoring import evaluate
from reproduce.benchmarks.task import Protocol, Task

__all__ = ["Protocol", "Task", "book_method", "evaluate", "load_protocol", "load_task"]
