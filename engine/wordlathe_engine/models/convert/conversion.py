"""One conversion, from a checkpoint's folder to a CTranslate2 model's."""

import os
from pathlib import Path

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.convert import fallback
from wordlathe_engine.models.convert.blueprint import Blueprint
from wordlathe_engine.models.convert.config import FETCH_AGAIN, Config
from wordlathe_engine.models.convert.families import read_blueprint
from wordlathe_engine.models.convert.vocabulary import Vocabulary
from wordlathe_engine.models.model import Precision
from wordlathe_engine.progress import Progress, Report

# Raise this when a checkpoint would convert to a model that behaves differently.
RECIPE_VERSION = 1


def convert(source: Path, target: Path, precision: Precision, report: Report) -> None:
    """Write model.bin, config.json and the vocabulary into the empty folder `target`.

    After a failure `target` may hold a part of them, and is the caller's to remove.
    """
    report(Progress("Converting"))
    config = Config(read_optional_object(source / "config.json"))
    if not config.values:
        raise WordlatheError(f"{source} has no config.json that describes a model.", FETCH_AGAIN)
    blueprint = read_blueprint(config)
    try:
        if blueprint:
            _convert(blueprint, config, source, target, precision == "int8", report)
        else:
            fallback.convert(config, source, target, precision)
    except OSError as error:
        raise WordlatheError(
            f"Cannot convert the model into {target}: {error.strerror or error}.",
            "Check that the disk has room and that the folder is writable.",
        ) from error
    except MemoryError as error:
        raise WordlatheError(
            "There is not enough memory to convert this model.",
            "Close other programs or choose a smaller model.",
        ) from error


def _convert(
    blueprint: Blueprint, config: Config, source: Path, target: Path, int8: bool, report: Report
) -> None:
    from wordlathe_engine.models.convert.checkpoint import Checkpoint
    from wordlathe_engine.models.convert.conditioning import Unchanged
    from wordlathe_engine.models.convert.export import Exporter, conditioning_for, tensors_in

    checkpoint = Checkpoint(source)
    checkpoint.check(list(tensors_in(blueprint)), blueprint.spare_tensors)
    vocabulary = Vocabulary(source, config, blueprint.head.weight.shape[0])
    vocabulary.write(target, blueprint.encoder is not None, blueprint.epsilon)
    conditioning = conditioning_for(blueprint, checkpoint) if int8 else Unchanged()
    with (target / "model.bin").open("wb") as stream:
        Exporter(blueprint, checkpoint, stream, int8, conditioning).run(report)
        stream.flush()
        os.fsync(stream.fileno())  # Some file systems report a full disk only now.
