"""Hugging Face checkpoints to CTranslate2 models, without PyTorch.

A family reads config.json into a blueprint, which names tensors and holds no numbers. The exporter walks the
blueprint, conditions each block for int8 and streams it to model.bin. Importing this package is cheap: NumPy
and CTranslate2 load when they are first needed.
"""

from wordlathe_engine.models.convert.architecture import Architecture, describe
from wordlathe_engine.models.convert.conversion import RECIPE_VERSION, convert
from wordlathe_engine.models.convert.quality import Quality

__all__ = ["RECIPE_VERSION", "Architecture", "Quality", "convert", "describe"]
