"""Listening with a window."""

from collections import deque
from collections.abc import Generator, Iterable

from lipvox.apps.camera.viewfinder import Viewfinder
from lipvox.apps.listen.listening import Moment
from lipvox.apps.preview.scene import QUIETEST_DB, Preview, Scene

_SHOWN_WORDS = 5


def shown(moments: Iterable[Moment], viewfinder: Viewfinder | None = None) -> Generator[Moment]:
    """The same moments, each shown in a window once it has been acted on, until the user closes that."""
    words: deque[str] = deque(maxlen=_SHOWN_WORDS)
    with Preview("lipvox") as preview:
        for moment in moments:
            yield moment
            words.extendleft(heard.label for heard in moment.commands)
            if viewfinder:
                viewfinder.advance(moment.time)
            if not preview.update(
                moment.time, scene_of(moment, words), viewfinder.view if viewfinder else None
            ):
                return


def scene_of(moment: Moment, words: deque[str]) -> Scene:
    status = moment.status()
    if not status:
        return Scene(moment.picture, None, QUIETEST_DB, QUIETEST_DB, "the board is lost", words)
    mouth = status.mouth if moment.picture else None
    note = f"sound {status.weight:.0%}, lips {1 - status.weight:.0%}" if mouth else "sound alone"
    note += {None: "", True: "   awake", False: "   waiting for the wake word"}[moment.awake]
    return Scene(moment.picture, mouth, status.level_db, status.noise_db, note, words)
