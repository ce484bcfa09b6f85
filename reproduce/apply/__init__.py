"""The methods applied to users' own files: what ``select``, ``fit`` and ``predict`` do."""

from reproduce.apply.fitting import fit_model
from reproduce.apply.loading import load_samples
from reproduce.apply.model import Model
from reproduce.apply.saving import load_model, save_model
from reproduce.apply.selection import Selection, select
from reproduce.readers import Request, Samples, Schema

__all__ = [
    "Model",
    "Request",
    "Samples",
    "Schema",
    "Selection",
    "fit_model",
    "load_model",
    "load_samples",
    "save_model",
    "select",
]
