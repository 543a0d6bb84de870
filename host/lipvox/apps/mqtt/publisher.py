"""Publishing each command at once, or never."""

import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from typing import Any, Self

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from lipvox.apps.listen.vocabulary import Commands
from lipvox.apps.mqtt.broker import PASSWORD_VARIABLE, Broker
from lipvox.decoder.results import Heard
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

#: A command that cannot be sent within this time is dropped.
FRESH_SECONDS = 2.0
_START_SECONDS, _KEEPALIVE_SECONDS, _LONGEST_RETRY_SECONDS = 6.0, 15, 4
#: The event type of a sentence without an intent. A grammar may have too many sentences to list.
_ANY_SENTENCE = "command"


class Publisher:
    """A context manager. It reconnects for as long as it lives."""

    def __init__(self, broker: Broker, commands: Commands) -> None:
        self._broker, self._commands = broker, commands
        self._status, self._id = f"{broker.topic}/status", sha256(broker.topic.encode()).hexdigest()[:12]
        self._sender, self._tried = ThreadPoolExecutor(1, "mqtt"), threading.Event()
        self._fault: str | None = None
        self._refused = self._leaving = False
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(broker.user, broker.password if broker.user else None)
        if broker.is_secure:
            client.tls_set()
        client.will_set(self._status, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_SECONDS)
        client.on_connect = self._connected
        client.on_disconnect = lambda *_: self._lost("is lost")
        client.on_connect_fail = lambda *_: self._lost(
            "cannot be reached" + ", or its certificate is not trusted" * broker.is_secure
        )

    def __enter__(self) -> Self:
        self._client.connect_async(self._broker.host, self._broker.port, _KEEPALIVE_SECONDS)
        self._client.loop_start()
        if not self._tried.wait(_START_SECONDS):
            self._lost("does not answer")
        if self._refused:
            self.__exit__()
            raise LipvoxError(
                f"{self._fault}; check the user in the URL, and {PASSWORD_VARIABLE} or its file"
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._sender.shutdown()
        self._leaving = True
        self._confirmed("offline", time.monotonic() + FRESH_SECONDS)
        self._client.disconnect()
        self._client.loop_stop()

    def announce(self, commands: Commands) -> None:
        """Tell Home Assistant which events there are."""
        self._commands = commands
        words = [label for label in commands.labels if label != commands.wake]
        entity = {
            "name": "Command",
            "unique_id": f"lipvox_{self._id}",
            "state_topic": f"{self._broker.topic}/command",
            "availability_topic": self._status,
            "event_types": [*dict.fromkeys([*commands.tags.intents, _ANY_SENTENCE])]
            if commands.has_grammar
            else words,
            "icon": "mdi:microphone-message",
            "device": {
                "identifiers": [f"lipvox_{self._id}"],
                "name": self._broker.topic.replace("/", " "),
                "sw_version": version("lipvox"),
            },
        }
        self._client.publish(f"homeassistant/event/lipvox_{self._id}/config", _json(entity), retain=True)

    def publish(self, heard: Heard) -> None:
        """Returns at once."""
        kind = (heard.intent or _ANY_SENTENCE) if self._commands.has_grammar else heard.label
        message = _json({"event_type": kind} | heard.as_json(stamped=True))
        self._sender.submit(self._send, heard.label, message, time.monotonic() + FRESH_SECONDS)

    def _send(self, label: str, message: str, deadline: float) -> None:
        # A link that has died unnoticed, or a frozen broker, would pass the command on when it recovers.
        # So the broker must answer first. At QoS 0, neither end keeps the command to send it again.
        topic = f"{self._broker.topic}/command"
        if not self._confirmed("online", deadline) or self._client.publish(topic, message).rc:
            log.warning("%r is not published: %s does not answer", label, self._broker)

    def _confirmed(self, status: str, deadline: float) -> bool:
        if self._client.is_connected() and time.monotonic() < deadline:
            with suppress(RuntimeError, ValueError):  # paho's ways of saying that the link has just gone
                sent = self._client.publish(self._status, status, qos=1, retain=True)
                sent.wait_for_publish(max(deadline - time.monotonic(), 0))
                return sent.is_published() and time.monotonic() < deadline
        return False

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        if reason.is_failure:
            self._refused = not self._tried.is_set() and reason != "Server unavailable"
            return self._lost(f"refuses the connection ({str(reason).lower()})")
        self.announce(self._commands)  # a broker that was restarted may have kept nothing
        client.publish(self._status, "online", retain=True)
        if self._fault:
            log.warning("%s is back", self._broker)
        self._fault = None
        self._tried.set()

    def _lost(self, how: str) -> None:
        if not self._fault and not self._leaving:
            self._fault = f"{self._broker} {how}"
            if not self._refused:
                log.warning("%s; commands are not published until it is back", self._fault)
        self._tried.set()


def _json(fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False)
