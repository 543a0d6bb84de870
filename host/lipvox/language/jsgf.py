"""The syntax of the JSpeech Grammar Format (W3C Note, 5 June 2000)."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lipvox import limits
from lipvox.data.words import checked_word, normalise_word, quoted
from lipvox.language.tags import INTENT, OPEN, SLOT
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reference:
    rule: str
    line: int
    grammar: Grammar = field(repr=False)  #: in which it is written


@dataclass(frozen=True)
class Series:
    parts: tuple[Expansion, ...] = ()


@dataclass(frozen=True)
class Choice:
    parts: tuple[Expansion, ...] = ()


@dataclass(frozen=True)
class Repeat:
    """Once or more."""

    part: Expansion


class Tag(NamedTuple):
    kind: str
    name: str
    value: str


@dataclass(frozen=True)
class Tagged:
    part: Expansion
    tags: tuple[Tag, ...]


Expansion = str | Reference | Series | Choice | Repeat | Tagged

_SPECIAL_RULES: dict[str, Expansion] = {"NULL": Series(), "VOID": Choice()}


@dataclass(eq=False)
class Grammar:
    name: str  #: what messages call it
    title: str = ""  #: what it calls itself
    rules: dict[str, Expansion] = field(default_factory=lambda: dict(_SPECIAL_RULES))
    sentences: list[Expansion] = field(default_factory=list)  #: the public rules and bare expansions
    references: list[Reference] = field(default_factory=list)
    imports: list[Reference] = field(default_factory=list)
    public: set[str] = field(default_factory=set)


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    tags: list[str]  #: those that follow it


_TOKEN = re.compile(
    r"""(?P<skip> \s+ | //[^\n]* | /\*.*?\*/ | \#JSGF[^;\n]*;? )
      | \{(?P<tag> (?:\\.|[^\\}])*+ )\}
      | <(?P<rule> [^<>\n]+ )>
      | "(?P<quoted> (?:\\.|[^\\"\n])*+ )"
      | /\s*(?P<weight> (?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)? )f?\s*/
      | (?P<sign> [;=|*+()\[\]] )
      | (?P<word> [^\s;=|*+()\[\]<>{}"/\#“”]+ )
      | (?P<stray> . )""",
    re.VERBOSE | re.DOTALL,
)
_STRAYS = {
    "/": "'/' starts no closed comment or weight",
    "#": "comments start with //, not #",
    "“": 'use straight quotation marks (")',
    **{sign: f"{sign!r} is never closed" for sign in '"<{'},
}
_TAG = re.compile(r"(?P<slot>\w+) ?= ?(?P<value>[^;=]*)|(?P<intent>\w[\w .-]*)")
_CLOSERS = {"(": ")", "[": "]"}


def parse(text: str, name: str) -> Grammar:
    return _Parser(text, name).grammar()


def _tokens(text: str, name: str) -> Iterator[_Token]:
    line = last_line = 1
    tags: list[str] = []
    yield _Token("start", "", line, tags)
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "stray":
            raise LipvoxError(f"{name}, line {line}: {_STRAYS.get(match[0], f'unexpected {match[0]!r}')}")
        if kind == "tag":
            tags.append(match[kind])
        elif kind != "skip" and (kind != "word" or normalise_word(match[0])):
            yield _Token(match[0] if kind == "sign" else kind, match[kind], line, tags := [])
            last_line = line
        line += match[0].count("\n")
    yield from [_Token("end", "", last_line, [])] * 3  # enough to look ahead


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._tokens = list(_tokens(text, name))[::-1]
        self._grammar = Grammar(name)
        self._line = 1  # of the last token taken
        self._tags: list[str] = []  # after it
        self._bare = False

    def grammar(self) -> Grammar:
        if any(token.kind == "weight" for token in self._tokens):
            log.warning("%s: weights are ignored, except that 0 rules an alternative out", self._name)
        tokens, has_rules = self._tokens[::-1], any(token.kind == "=" for token in self._tokens)
        self._take()
        if has_rules and self._starts("grammar", "word"):
            self._take()
            self._grammar.title = self._name_in(self._take())
            self._end_statement()
        while self._peek().kind != "end":
            if not self._accept(";"):
                self._statement(has_rules)
        if unused := next((token for token in tokens if token.tags), None):
            log.warning(
                "%s, line %d: the tag %s is ignored; write {intent}, {slot=value} or {slot=} after words",
                *(self._name, unused.line, quoted(unused.tags[0])),
            )
        return self._grammar

    def _statement(self, has_rules: bool) -> None:
        if has_rules and self._starts("import", "rule"):
            self._take()
            self._grammar.imports.append(self._reference(self._take()))
            return self._end_statement()
        public = self._starts("public", "rule") and self._peek(2).kind == "="
        if public:
            self._take()
        self._bare = not (self._peek().kind == "rule" and self._peek(1).kind == "=")
        if self._bare:
            self._grammar.sentences.append(self._choice(0))
        else:
            rule = self._name_in(self._take())
            if rule in self._grammar.rules:
                raise self._error(f"the rule <{rule}> is already defined")
            if public:
                self._grammar.public.add(rule)
                self._grammar.sentences.append(Reference(rule, self._line, self._grammar))
            self._take()
            self._grammar.rules[rule] = self._choice(0)
        self._end_statement()

    def _end_statement(self) -> None:
        token = self._peek()
        if token.kind == "=":
            raise self._error("unexpected '='; is the ';' before this rule missing?", token.line)
        if token.kind != "end" and not self._accept(";"):
            raise self._error(f"expected ';' but found {quoted(token.text)}", token.line)

    def _choice(self, depth: int) -> Expansion:
        limits.GRAMMAR_DEPTH.check(depth, f"{self._name}, line {self._line}")
        parts = []
        while True:
            weight = float(self._take().text) if self._peek().kind == "weight" else 1.0
            series = self._series(depth)
            parts += [series] * (weight > 0)
            if not self._accept("|"):
                return Choice(tuple(parts))

    def _series(self, depth: int) -> Expansion:
        parts = [self._item(depth)]
        while self._peek().kind in ("word", "quoted", "rule", *_CLOSERS):
            # A list with one sentence a line would otherwise be read as one long sentence.
            if self._bare and not depth and self._peek().line > self._line:
                raise self._error("end the line with ';', or put brackets around a sentence that goes on")
            parts.append(self._item(depth))
        return Series(tuple(parts))

    def _item(self, depth: int) -> Expansion:
        token = self._take()
        item: Expansion
        if token.kind in _CLOSERS:
            item = self._choice(depth + 1)
            if not self._accept(_CLOSERS[token.kind]):
                raise self._error(f"{token.text!r} is never closed", token.line)
            if token.kind == "[":
                item = Choice((item, Series()))
        elif token.kind == "rule":
            item = self._reference(token)
            self._grammar.references.append(item)
        elif token.kind in ("word", "quoted"):
            text = re.sub(r"\\(.)", r"\1", token.text) if token.kind == "quoted" else token.text
            item = checked_word(text, f"{self._name}, line {token.line}")
        else:
            found = quoted(token.text) if token.text else "the end"
            raise self._error(f"expected a word, rule or group but found {found}")
        item = self._tagged(item)
        if self._accept("*"):
            return self._tagged(Choice((Repeat(item), Series())))
        return self._tagged(Repeat(item)) if self._accept("+") else item

    def _tagged(self, item: Expansion) -> Expansion:
        """Takes up the tags after the last token. Others' notations, such as scripts, are left there."""
        tags, others = [], []
        for written in self._tags:
            text = normalise_word(re.sub(r"\\(.)", r"\1", written))
            found = _TAG.fullmatch(text) if len(text) <= limits.WORD_CHARACTERS.most else None
            if not found:
                others.append(written)
            elif found["intent"]:
                tags.append(Tag(INTENT, text, ""))
            else:
                tags.append(Tag(SLOT if found["value"] else OPEN, found["slot"], found["value"]))
        self._tags[:] = others
        return Tagged(item, tuple(tags)) if tags else item

    def _reference(self, rule: _Token) -> Reference:
        return Reference(self._name_in(rule), rule.line, self._grammar)

    def _name_in(self, rule: _Token) -> str:
        return checked_word(rule.text, f"{self._name}, line {rule.line}")

    def _peek(self, ahead: int = 0) -> _Token:
        return self._tokens[-1 - ahead]

    def _take(self) -> _Token:
        self._line, self._tags = self._peek().line, self._peek().tags
        return self._tokens.pop()

    def _accept(self, kind: str) -> bool:
        return self._peek().kind == kind and bool(self._take())

    def _starts(self, keyword: str, following: str) -> bool:
        return self._peek()[:2] == ("word", keyword) and self._peek(1).kind == following

    def _error(self, problem: str, line: int | None = None) -> LipvoxError:
        return LipvoxError(f"{self._name}, line {line or self._line}: {problem}")
