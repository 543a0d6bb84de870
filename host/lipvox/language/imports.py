"""Which rule a name means, among a grammar and those that it imports."""

import os
import re
from pathlib import Path

from lipvox import limits
from lipvox.language import jsgf
from lipvox.storage import read_text
from lipvox_hw.errors import LipvoxError

#: A rule's grammar, and its name there.
Rule = tuple[jsgf.Grammar, str]

_TITLE = re.compile(r"[\w$-]+(\.[\w$-]+)*")


class Rules:
    """The grammar of `text`, with all that it imports from files in `folder`. Every name is checked."""

    def __init__(self, text: str, name: str, folder: Path | None) -> None:
        self._folder, self._characters = folder, 0
        self._unchecked: list[jsgf.Grammar] = []
        self.main = self._parsed(text, name)
        self._by_title = {self.main.title: self.main}
        self._meanings: dict[jsgf.Reference, Rule] = {}
        while self._unchecked:
            grammar = self._unchecked.pop()
            imported = [self._imported(reference) for reference in dict.fromkeys(grammar.imports)]
            limits.GRAMMAR_STEPS.check(len(imported) * len(grammar.references), grammar.name)
            self._meanings |= {reference: _meaning(reference, imported) for reference in grammar.references}

    def __getitem__(self, reference: jsgf.Reference) -> Rule:
        return self._meanings.get(reference, (reference.grammar, reference.rule))

    def _parsed(self, text: str, name: str) -> jsgf.Grammar:
        self._characters += len(text)
        limits.GRAMMAR_CHARACTERS.check(self._characters, name)
        self._unchecked.append(jsgf.parse(text, name))
        return self._unchecked[-1]

    def _imported(self, reference: jsgf.Reference) -> Rule:
        title, _, rule = reference.rule.rpartition(".")
        if not _TITLE.fullmatch(title):
            raise refusal(reference, "write an import as <grammar.rule> or <grammar.*>")
        if title not in self._by_title:
            stems = title, title.replace(".", "/"), title.rpartition(".")[2]
            names = (f"{stem}.{suffix}" for stem in stems for suffix in ("jsgf", "gram"))
            path = self._folder and next(filter(os.path.isfile, map(self._folder.joinpath, names)), None)
            if not path:
                raise refusal(reference, f"there is no {title}.jsgf or {title}.gram beside the grammar")
            self._by_title[title] = self._parsed(read_text(path), str(path))
            self._by_title[title].title = title
        if rule != "*" and rule not in self._by_title[title].public:
            raise refusal(reference, f"{self._by_title[title].name} has no public rule <{rule}>")
        return self._by_title[title], rule


def refusal(reference: jsgf.Reference, problem: str) -> LipvoxError:
    return LipvoxError(f"{reference.grammar.name}, line {reference.line}: {problem}")


def _meaning(reference: jsgf.Reference, imported: list[Rule]) -> Rule:
    """A grammar's own rules hide imported ones, unless the name says whose is meant."""
    own = reference.grammar
    if reference.rule in own.rules:
        return own, reference.rule
    title, _, rule = reference.rule.rpartition(".")
    holders = {
        other for other, wanted in imported if rule in other.public and (title or wanted in ("*", rule))
    }
    holders |= {own} if rule in own.rules else set()
    found = [holder for holder in holders if not title or f".{holder.title}".endswith(f".{title}")]
    if not found:
        raise refusal(reference, f"the rule <{reference.rule}> is not defined")
    if found[1:]:
        names = " or ".join(sorted(f"<{holder.title}.{rule}>" for holder in found))
        raise refusal(reference, f"<{reference.rule}> could be {names}; write one of those")
    return found[0], rule
