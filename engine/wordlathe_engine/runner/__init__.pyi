from . import tuning
from .launch import head_start
from .tuning import Measured

__all__ = ["Measured", "head_start", "tuning"]
