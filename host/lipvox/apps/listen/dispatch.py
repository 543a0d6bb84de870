"""Handing each command to the programs and the broker that wait for it."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from lipvox.apps.actions.runner import ActionRunner
from lipvox.apps.actions.table import Action, read_actions
from lipvox.apps.listen.listening import Moment
from lipvox.apps.listen.vocabulary import Commands
from lipvox.model.model import Model

if TYPE_CHECKING:
    from lipvox.apps.mqtt.publisher import Publisher


class Dispatcher:
    """What it starts ends with `running`."""

    def __init__(
        self, running: ExitStack, model: Model, wake: str | None, actions: Path | None, *, dry_run: bool
    ) -> None:
        self._running, self._model, self._wake, self._file = running, model, wake, actions
        self._publisher: Publisher | None = None
        self._checked: dict[str, Action] = {}
        self.check(model)
        self._runner = running.enter_context(ActionRunner(self._checked, dry_run=dry_run))

    def publish_to(self, url: str, password_file: Path | None) -> None:
        from lipvox.apps.mqtt.broker import Broker
        from lipvox.apps.mqtt.publisher import Publisher

        publisher = Publisher(Broker.of(url, password_file), Commands(self._model, self._wake))
        self._publisher = self._running.enter_context(publisher)

    def check(self, model: Model) -> None:
        """Refuse a model that the actions do not fit."""
        if self._file:
            self._checked = read_actions(self._file, Commands(model, self._wake))

    def dispatch(self, moment: Moment) -> None:
        if moment.model and moment.model is not self._model:
            self._model, self._runner.actions = moment.model, self._checked
            if self._publisher:
                self._publisher.announce(Commands(self._model, self._wake))
        for heard in sorted([*moment.wakings, *moment.commands], key=lambda heard: heard.start):
            self._runner.submit(heard, is_command=heard in moment.commands)
            if self._publisher and heard in moment.commands:
                self._publisher.publish(heard)
