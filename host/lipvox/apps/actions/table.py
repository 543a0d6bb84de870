"""The actions file: which program each word runs."""

import os
import re
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lipvox.apps.listen.vocabulary import Commands
from lipvox.data.words import normalise_word, quoted
from lipvox.storage import PathLike, read_text
from lipvox.urls import masked
from lipvox_hw.errors import LipvoxError

ANY_WORD = "*"

_PLACEHOLDER = re.compile(r"\{(label|index|confidence|speaker|intent|slots\.\w+)\}")
#: What looks like a placeholder, and is not a shell's ${name}, curl's %{name} or a template's {{name}}.
_BRACED = re.compile(
    r"(?<![$%{])\{[^\W\d]\w*\}|\{(?i:\s*(?:label|index|confidence|speaker|intent|slots?\.\w+)\s*)\}"
)
_NUMBER = re.compile(r"-[\d.]+")
_LEAST_SECONDS = {"timeout": 0.01, "cooldown": 0}
_MOST_SECONDS = 86_400
_MISREAD_PATH = re.compile(r"[A-Za-z]:(\\.*)?[\b\t\n\f\r]")
_BACKSLASH_ADVICE = "put a path with backslashes in single quotes"


@dataclass(frozen=True)
class Action:
    command: tuple[str, ...]  #: the program and its arguments
    folder: Path  #: where it runs: that of the actions file
    timeout: float = 10.0  #: seconds until the program is killed
    cooldown: float = 1.0  #: seconds for which the same word then does nothing

    def filled(self, values: Mapping[str, str]) -> list[str]:
        """The command with values in place of {label} and the like. An argument stays one argument."""
        program, *arguments = self.command
        return [program, *(_PLACEHOLDER.sub(lambda found: values.get(found[1], ""), a) for a in arguments)]


def intent_key(intent: str) -> str:
    """Where an intent's action is among those of the words, none of which holds a tab."""
    return f"\t{intent}"


def read_actions(path: PathLike, commands: Commands) -> dict[str, Action]:
    """Each word's action. All that can be checked is checked now, not when the word is first heard."""
    settings = _settings(_toml(path), ("actions", "intents", *_LEAST_SECONDS), str(path))
    table, intents = settings.pop("actions", {}), settings.pop("intents", {})
    if not (table or intents) or not isinstance(table, dict) or not isinstance(intents, dict):
        raise LipvoxError(
            f'{path}: no actions; under [actions], write lines such as: stop = ["echo", "hello"]'
        )
    usual = _timed(Action((), Path(path).absolute().parent), settings, str(path))
    actions, places = {}, {}
    for kind, key, entry in [
        (k, *item) for k, t in (("word", table), ("intent", intents)) for item in t.items()
    ]:
        if key in _LEAST_SECONDS and isinstance(entry, int | float):
            raise LipvoxError(f"{path}: put the {key} for all words above [actions]")
        word = (_word if kind == "word" else _intent)(key, commands, str(path))
        where = places[word] = f"{path}, {kind} {word.strip()!r}"
        if word in actions:
            raise LipvoxError(f"{where}: has two actions; keep one")
        entry = _settings(
            entry if isinstance(entry, dict) else {"run": entry}, ("run", *_LEAST_SECONDS), where
        )
        command = _command(entry.pop("run", None), usual.folder, where)
        actions[word] = _timed(replace(usual, command=command), entry, where)
    slots = {  # a negative number is what its author meant the program to get
        f"slots.{name}": sorted(value for value in values if not _NUMBER.fullmatch(value))
        for name, values in commands.tags.slots.items()
    }
    for word, action in actions.items():
        is_shared = word == ANY_WORD or word.startswith(intent_key(""))
        labels = [label for label in commands.labels if label not in actions] if is_shared else [word]
        _check_arguments(action, {"label": labels, "speaker": commands.speakers, **slots}, places[word])
    return actions


def _word(key: str, commands: Commands, where: str) -> str:
    word = normalise_word(key)
    if word == ANY_WORD or (word == commands.wake and commands.is_whole(word)):
        return word
    return commands.named(key, where)


def _intent(key: str, commands: Commands, where: str) -> str:
    if normalise_word(key) not in commands.tags.intents:
        known = ", ".join(commands.tags.intents) or "none: train with a grammar that has tags"
        raise LipvoxError(f"{where}: the model has no intent {quoted(key)}; it has {known}")
    return intent_key(normalise_word(key))


def _check_arguments(action: Action, values: Mapping[str, Sequence[str]], where: str) -> None:
    for place, argument in enumerate(action.command[1:], start=1):
        if typo := next((text for text in _BRACED.findall(argument) if not _PLACEHOLDER.match(text)), None):
            raise LipvoxError(
                f"{where}: {quoted(typo)} is none of {{label}}, {{index}}, {{confidence}}, {{speaker}}, "
                "{intent} and {slots.NAME}; if the program needs the braces, put a space after the first"
            )
        for name in _PLACEHOLDER.findall(argument):
            if name.startswith("slots.") and name not in values:
                raise LipvoxError(f"{where}: no tag of the model's grammar fills {{{name}}}")
        first = _PLACEHOLDER.match(argument) if "--" not in action.command[:place] else None
        if dashed := first and [value for value in values.get(first[1], ()) if value.startswith("-")]:
            raise LipvoxError(
                f"{where}: the program would take {dashed[0]!r} for an option; "
                f'put "--" before {first[0]}, or give the word an action of its own'
            )


def _toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = 'put any word with spaces or letters beyond a to z in straight quotes, as in "turn on"'
        if re.search(r"hex|Unescaped|Unicode", str(error)):
            advice = _BACKSLASH_ADVICE
        number = re.search(r"\(at line (\d+),", str(error))
        line = masked("".join(text.split("\n")[int(number[1]) - 1 :][:1]))[:60] if number else ""
        shown = f" in {line!r}" if line else ""  # which brings unseen characters to light
        raise LipvoxError(f"{path}: not TOML: {str(error).lower()[:200]}{shown}; {advice}") from None


def _settings(table: dict[str, Any], names: Sequence[str], where: str) -> dict[str, Any]:
    settings = {}
    for key, value in table.items():
        name = re.sub(r"[-_ ]", "", key.lower())
        if name not in names or name in settings:
            raise LipvoxError(
                f"{where}: unexpected setting {quoted(key)}; the settings here are {', '.join(names)}"
            )
        settings[name] = value
    return settings


def _timed(action: Action, settings: dict[str, Any], where: str) -> Action:
    for name, seconds in settings.items():
        if type(seconds) not in (int, float) or not _LEAST_SECONDS[name] <= seconds <= _MOST_SECONDS:
            bounds = f"from {_LEAST_SECONDS[name]} to {_MOST_SECONDS}"
            raise LipvoxError(f"{where}: {name} must be seconds {bounds}, without quotes")
    return replace(action, **settings)


def _command(run: object, folder: Path, where: str) -> tuple[str, ...]:
    if not run or not isinstance(run, list) or not all(isinstance(part, str) for part in run):
        raise LipvoxError(f'{where}: give a list of the program and each argument, such as ["echo", "1"]')
    program, *arguments = run
    if any("\0" in part or _MISREAD_PATH.match(part) for part in run):
        raise LipvoxError(f"{where}: a backslash was read as an escape; {_BACKSLASH_ADVICE}")
    has_folder = "/" in program or os.sep in program
    found = shutil.which(folder / os.path.expanduser(program) if has_folder else program)  # noqa: PTH111
    if not found:
        raise LipvoxError(f"{where}: there is no program {quoted(program)} that can be run; no shell is used")
    if Path(found).suffix.lower() in (".bat", ".cmd") and any(map(_PLACEHOLDER.search, arguments)):
        raise LipvoxError(f"{where}: a batch file would read a word as commands; give it fixed arguments")
    return str(Path(found).absolute()), *arguments
