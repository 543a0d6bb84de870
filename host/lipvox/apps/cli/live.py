"""The commands that use a microphone and a camera."""

import os
import signal
import sys
from contextlib import ExitStack, closing
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from lipvox.apps.cli.alone import AloneOption, follow_alone
from lipvox.apps.cli.options import (
    BoardOption,
    InputOption,
    JsonOption,
    ModelArgument,
    SensitivityOption,
    StreamChoice,
    StreamsOption,
    WakeOption,
    WakeSecondsOption,
)
from lipvox.apps.cli.output import print_json

if TYPE_CHECKING:
    from lipvox.decoder.results import Candidate, Heard
    from lipvox.media.sources import Source

MicrophoneOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A number or part of a name, as `devices` lists them.")
]
CameraOption = Annotated[str, typer.Option(metavar="NAME", help="A number, a device or a stream's URL.")]
NoCameraOption = Annotated[bool, typer.Option("--no-camera", help="Leave the camera off.")]
PreviewOption = Annotated[bool, typer.Option(help="Show the picture, lips, level and words in a window.")]
NeedLipsOption = Annotated[
    bool, typer.Option("--need-lips", help="Count a command only from a visibly speaking mouth.")
]


def record(
    folder: Annotated[Path, typer.Argument(help="Where each word gets its sub-folder of takes.")],
    words: Annotated[list[str], typer.Argument(help="The words; quote any with spaces.")],
    takes: Annotated[int, typer.Option(min=1, help="How many takes each word should end up with.")] = 5,
    input_file: InputOption = None,
    microphone: MicrophoneOption = None,
    camera: CameraOption = "0",
    no_camera: NoCameraOption = False,
    preview: PreviewOption = False,
    board: Annotated[
        str | None,
        typer.Option("--board", metavar="BOARD", help="The port of `--microphone board`. [default: auto]"),
    ] = None,
    finder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The mouth finder: close-up for a camera on the mouth alone."),
    ] = None,
    pretrained: Annotated[
        bool, typer.Option(help="Find the mouth with the pretrained models, which are fetched once.")
    ] = True,
) -> None:
    """Record takes of your words. Run it again to resume."""
    from lipvox.apps.record import display, recording

    stop_cleanly_on_signals()
    if microphone == "board":
        from lipvox.alone.microphone import BoardMicrophone

        played = _source(input_file, None, None, paced=False) if input_file else None
        source: Source = BoardMicrophone(board or "auto", played)
    elif board:
        raise typer.BadParameter("--board needs --microphone board")
    else:
        source = _source(input_file, microphone, None if no_camera else camera, paced=preview, insist=True)
    finder = finder or ("mesh" if pretrained else "tracker")
    with closing(recording.record(folder, words, source, takes, finder)) as events:
        for saved in display.prompted(events, takes, window=preview):
            typer.echo(saved.path)


def listen(
    model: ModelArgument,
    board: BoardOption = "cpu",
    alone: AloneOption = False,
    input_file: InputOption = None,
    microphone: MicrophoneOption = None,
    camera: CameraOption = "0",
    no_camera: NoCameraOption = False,
    streams: StreamsOption = StreamChoice.both,
    rest_camera: Annotated[
        bool, typer.Option("--rest-camera", help="Close the camera while the sound is clean.")
    ] = False,
    need_lips: NeedLipsOption = False,
    wake: WakeOption = None,
    wake_seconds: WakeSecondsOption = 3.0,
    sensitivity: SensitivityOption = None,
    actions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="TOML that gives each word a program to run.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report the actions but run none.")] = False,
    mqtt: Annotated[
        str | None, typer.Option(metavar="URL", help="Publish to mqtt://[USER@]HOST[:PORT][/TOPIC].")
    ] = None,
    mqtt_password_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of the variable LIPVOX_MQTT_PASSWORD.")
    ] = None,
    rejected: Annotated[bool, typer.Option("--rejected", help="Print near misses too.")] = False,
    preview: PreviewOption = False,
    as_json: JsonOption = False,
) -> None:
    """Listen for commands, print each at once, and run its action."""
    from lipvox.apps.listen.dispatch import Dispatcher
    from lipvox.apps.listen.listening import ListenSettings, follow
    from lipvox.apps.listen.watching import ModelFile
    from lipvox.decoder.sensitivity import Sensitivity

    if dry_run and (mqtt or not actions):
        raise typer.BadParameter("--dry-run needs --actions, and would not hold back --mqtt")
    if mqtt_password_file and not mqtt:
        raise typer.BadParameter("--mqtt-password-file needs --mqtt")
    if alone and (need_lips or rest_camera or preview or rejected or streams == StreamChoice.video):
        raise typer.BadParameter("--alone gives commands by sound, without lips, preview or near misses")
    stop_cleanly_on_signals()
    file = ModelFile(model)
    source = _source(input_file, microphone, None if no_camera or alone else camera, paced=preview)
    settings = ListenSettings(
        board,
        Sensitivity.parse(sensitivity),
        wake,
        wake_seconds,
        need_lips=need_lips,
        rest_camera=rest_camera,
        pictures=preview,
        streams=streams,
    )
    with ExitStack() as running:
        dispatcher = Dispatcher(running, file.model, wake, actions, dry_run=dry_run)
        if mqtt:
            dispatcher.publish_to(mqtt, mqtt_password_file)
        if alone:
            moments = follow_alone(
                file.model, source if input_file or microphone or board == "cpu" else None, settings
            )
        else:
            moments = follow(file, source, settings, dispatcher.check)
        running.enter_context(closing(moments))
        if preview:
            from lipvox.apps.listen.showing import shown

            moments = running.enter_context(closing(shown(moments)))
        for moment in moments:
            dispatcher.dispatch(moment)
            misses = {each.heard: each for each in moment.rejected if rejected}
            for heard in sorted([*misses, *moment.commands], key=lambda heard: heard.start):
                if heard in misses:
                    _print_near_miss(misses[heard], as_json)
                elif as_json:
                    _print_json(heard)
                else:
                    _print_line(heard, heard.label, *filter(None, [heard.speaker]))


def camera(
    model: ModelArgument,
    board: BoardOption = "cpu",
    input_file: InputOption = None,
    microphone: MicrophoneOption = None,
    camera: CameraOption = "0",
    no_camera: NoCameraOption = False,
    move: Annotated[
        list[str] | None, typer.Option(metavar="WORD=MOVE", help="Give a move to a word of another name.")
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0.05, max=60, help="How long a move lasts unless stopped.")
    ] = 1.0,
    visca: Annotated[
        str | None, typer.Option(metavar="URL", help="Move a real camera on this port or pyserial URL.")
    ] = None,
    visca_address: Annotated[int, typer.Option(min=1, max=7, help="Its place in the chain.")] = 1,
    visca_baud: Annotated[int, typer.Option(min=1, help="Its port's speed.")] = 9600,
    need_lips: NeedLipsOption = False,
    wake: WakeOption = None,
    wake_seconds: WakeSecondsOption = 3.0,
    sensitivity: SensitivityOption = None,
    preview: Annotated[
        bool | None, typer.Option(help="Show the picture.", show_default="on a desktop, without --visca")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Pan, tilt and zoom by voice: left, right, up, down, zoom in, zoom out, stop, home."""
    from lipvox.apps.camera.moves import CameraMove, assign_moves
    from lipvox.apps.camera.viewfinder import Viewfinder
    from lipvox.apps.camera.visca import ViscaCamera
    from lipvox.apps.listen.listening import ListenSettings, follow
    from lipvox.apps.listen.showing import shown
    from lipvox.apps.listen.vocabulary import Commands
    from lipvox.apps.preview.window import has_desktop
    from lipvox.decoder.sensitivity import Sensitivity
    from lipvox.model.model import Model

    stop_cleanly_on_signals()
    loaded = Model.load(model)
    moves = assign_moves(Commands(loaded, wake), move or [])
    if preview is None:
        preview = not visca and (has_desktop() or not input_file)
    source = _source(input_file, microphone, None if no_camera else camera, paced=preview or bool(visca))
    stops = [word for word in moves if moves[word] is CameraMove.STOP]
    settings = ListenSettings(
        board, Sensitivity.parse(sensitivity), wake, wake_seconds, stops, need_lips, pictures=preview
    )
    with ExitStack() as running:
        moments = running.enter_context(closing(follow(loaded, source, settings)))
        viewfinder = Viewfinder(seconds)
        if preview:
            moments = running.enter_context(closing(shown(moments, None if visca else viewfinder)))
        head: ViscaCamera | Viewfinder = viewfinder
        if visca:  # entered last, so that it is the first thing to stop
            head = running.enter_context(
                closing(ViscaCamera(visca, seconds, address=visca_address, baud=visca_baud))
            )
        for moment in moments:
            for heard in moment.commands:
                if heard.label not in moves:
                    continue
                head.move(moves[heard.label])
                if as_json:
                    _print_json(heard, move=moves[heard.label])
                else:
                    typer.echo(moves[heard.label])


def devices() -> None:
    """List the microphones and cameras."""
    from lipvox.media.camera import list_cameras
    from lipvox.media.microphone import list_microphones

    for kind, found in (("camera", list_cameras), ("microphone", list_microphones)):
        lines = [f"--{kind} {number}\t{name}" for number, name in sorted(found().items())]
        typer.echo("\n".join(lines) or f"no {kind} found", err=not lines)


def _source(
    file: Path | None, microphone: str | None, camera: str | None, *, paced: bool, insist: bool = False
) -> Source:
    from lipvox.media.devices import Devices
    from lipvox.media.pcm import Pipe
    from lipvox.media.sources import Playback

    if file == Path("-"):  # `record` must check all of a pipe's takes before it files any
        return Pipe(cast(BufferedReader, sys.stdin.buffer), live=not insist)
    if file:
        return Playback(file, paced=paced, pictures=camera is not None)
    # While sounddevice looks for a lost microphone, it sends whatever is written to descriptor 2 nowhere.
    sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
    return Devices(microphone, camera, insist=insist)


def stop_cleanly_on_signals() -> None:
    """A service manager's stop and a closed terminal must halt a moving camera as Ctrl-C does."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)


def _print_json(heard: Heard, **more: object) -> None:
    print_json(heard.as_json(stamped=True) | more)


def _print_line(heard: Heard, *columns: str) -> None:
    print(f"{heard.start:.2f}", *columns, sep="\t", flush=True)


def _print_near_miss(candidate: Candidate, as_json: bool) -> None:
    """Never where a script looks for a command."""
    heard = candidate.heard
    if as_json:
        nothing = dict[str, object](label=None, index=None, intent=None, speaker=None, slots={}, words=[])
        rivals = [word._asdict() for word in candidate.alternatives]
        _print_json(heard, **nothing, best=heard.label, reason=candidate.reason, alternatives=rivals)
    else:
        _print_line(heard, "(no match)", f"{heard.label}: {candidate.reason}, {heard.confidence:.2f}")
