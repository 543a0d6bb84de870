"""Values from the JSON that a page sends."""

from typing import Any

from lipvox_hw.errors import LipvoxError


def field(message: object, name: str, kind: Any) -> Any:
    if not isinstance(message, dict) or name not in message or not isinstance(message[name], kind):
        raise LipvoxError(f"the request has no proper {name!r}; reload the page")
    return message[name]


def texts(message: object, name: str) -> list[str]:
    return [field({name: text}, name, str) for text in field(message, name, list)]
