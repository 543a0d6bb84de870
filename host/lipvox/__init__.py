"""An offline command recogniser that reads lips. The names below are its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lipvox.apps.evaluate.figures import Evaluation as Evaluation
    from lipvox.apps.evaluate.takes import evaluate as evaluate
    from lipvox.apps.inspect.inspection import inspect as inspect
    from lipvox.apps.listen.listening import listen as listen
    from lipvox.data.reading import read_takes as read_takes
    from lipvox.data.takes import Take as Take
    from lipvox.decoder.listener import Listener as Listener
    from lipvox.decoder.recogniser import Recogniser as Recogniser
    from lipvox.decoder.results import Heard as Heard
    from lipvox.decoder.results import Result as Result
    from lipvox.decoder.sensitivity import Sensitivity as Sensitivity
    from lipvox.model.model import Model as Model
    from lipvox.scorer.opening import open_board as open_board
    from lipvox.training.editing import add as add
    from lipvox.training.editing import add_pronounced as add_pronounced
    from lipvox.training.editing import remove as remove
    from lipvox.training.options import Options as Options
    from lipvox.training.trainer import train as train
    from lipvox_hw.errors import LipvoxError as LipvoxError

# Each is imported when first used, so that the command line starts at once.
_HOMES = {
    "Evaluation": "lipvox.apps.evaluate.figures",
    "Heard": "lipvox.decoder.results",
    "LipvoxError": "lipvox_hw.errors",
    "Listener": "lipvox.decoder.listener",
    "Model": "lipvox.model.model",
    "Options": "lipvox.training.options",
    "Recogniser": "lipvox.decoder.recogniser",
    "Result": "lipvox.decoder.results",
    "Sensitivity": "lipvox.decoder.sensitivity",
    "Take": "lipvox.data.takes",
    "add": "lipvox.training.editing",
    "add_pronounced": "lipvox.training.editing",
    "evaluate": "lipvox.apps.evaluate.takes",
    "inspect": "lipvox.apps.inspect.inspection",
    "listen": "lipvox.apps.listen.listening",
    "open_board": "lipvox.scorer.opening",
    "read_takes": "lipvox.data.reading",
    "remove": "lipvox.training.editing",
    "train": "lipvox.training.trainer",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'lipvox' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
