"""`stock.py MODEL FOLDER`: int8 in the shapes that CTranslate2's own converter writes, without PyTorch."""

import sys
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))
from engine.convert.real_models import fetch
from engine.convert.running import converted
from wordlathe_engine.models.convert import export
from wordlathe_engine.models.convert.conditioning import Unchanged

with patch.object(export, "conditioning_for", return_value=Unchanged()):
    converted(fetch(sys.argv[1]), Path(sys.argv[2]), "int8")
