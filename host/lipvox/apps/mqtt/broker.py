"""Where commands are published, as a URL gives it."""

import os
import re
import socket
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lipvox.storage import read_text
from lipvox.urls import masked
from lipvox_hw.errors import LipvoxError

PASSWORD_VARIABLE = "LIPVOX_MQTT_PASSWORD"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_TOPIC = re.compile(r"[^$+#\x00-\x1f][^+#\x00-\x1f]{0,199}")


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    is_secure: bool
    topic: str  #: under which `command` and `status` are published
    user: str | None
    password: str | None = field(repr=False)

    @staticmethod
    def of(url: str, password_file: Path | None = None) -> Broker:
        try:
            parts = urlsplit(url)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port or _PORTS[parts.scheme]
            if not host or parts.scheme not in _PORTS or set(url) & set("?#"):
                raise ValueError
        except ValueError, KeyError:
            shown = masked(url if "://" in url else url.rpartition("@")[2])
            raise LipvoxError(
                f"--mqtt {shown!r:.100}: write mqtt://[USER@]HOST[:PORT][/TOPIC], or mqtts:// for TLS"
            ) from None
        if parts.password is not None:
            raise LipvoxError(
                "--mqtt: other users could read a password in the URL; "
                f"put it in {PASSWORD_VARIABLE}, or in a file named by --mqtt-password-file"
            )
        if password_file and not parts.username:
            raise LipvoxError("--mqtt: a password needs a user, as in mqtt://USER@HOST")
        topic = unquote(parts.path).strip("/") or f"lipvox/{socket.gethostname().partition('.')[0]}"
        if not _TOPIC.fullmatch(topic):
            raise LipvoxError(
                f"--mqtt: {topic!r:.60} is no topic; use up to 200 characters, without + # or $"
            )
        password = read_text(password_file).rstrip("\n") if password_file else os.getenv(PASSWORD_VARIABLE)
        user = unquote(parts.username) if parts.username else None
        return Broker(host, port, parts.scheme == "mqtts", topic, user, password)

    def __str__(self) -> str:
        return f"the broker at {self.host}:{self.port}"
