"""The model on disk that made a run."""

from wordlathe_engine.engine import precision_for
from wordlathe_engine.models.library import Library
from wordlathe_engine.models.model import Model
from wordlathe_engine.progress import finish
from wordlathe_engine.tasks.run import Run


def model_of(library: Library, run: Run) -> Model:
    return finish(library.prepare(run.model, precision_for(run.compute_type), fetch=False))
