"""A JSGF grammar as the graph of words that a board runs."""

from pathlib import Path

from lipvox import limits
from lipvox.language import jsgf
from lipvox.language.automaton import Automaton
from lipvox.language.graph import WordGraph
from lipvox.language.imports import Rule, Rules, refusal
from lipvox.language.tags import CLOSE, END, OPEN, START, WORD
from lipvox.storage import PathLike, read_text
from lipvox_hw.errors import LipvoxError


def read_grammar(path: PathLike) -> WordGraph:
    return parse_grammar(read_text(path), str(path), Path(path).parent)


def parse_grammar(text: str, name: str = "grammar", folder: Path | None = None) -> WordGraph:
    """The smallest deterministic graph of the sentences in `text`. Messages call the text `name`."""
    rules = Rules(text, name, folder)
    if not rules.main.sentences:
        raise LipvoxError(f"{name}: no public rule; write one as: public <command> = go | stop;")
    builder = _Builder(rules, name)
    for sentence in rules.main.sentences:
        builder.add(sentence, START, END, 0)
    return builder.automaton.smallest_graph()


class _Builder:
    """Thompson's construction. Nothing added between two nodes leads into the first or out of the second."""

    def __init__(self, rules: Rules, name: str) -> None:
        self.automaton = Automaton(name)
        self._rules, self._name = rules, name
        self._entries: dict[tuple[Rule, int], int] = {}
        self._open_rules: set[Rule] = set()

    def add(self, expansion: jsgf.Expansion, source: int, target: int, depth: int) -> None:
        automaton = self.automaton
        match expansion:
            case str(word):
                automaton.join(source, target, WORD, word)
            case jsgf.Series(()):
                automaton.join(source, target)
            case jsgf.Series(parts):
                nodes = [source, *(automaton.new_node() for _ in parts[1:]), target]
                for part, before, after in zip(parts, nodes, nodes[1:], strict=False):
                    self.add(part, before, after, depth + 1)
            case jsgf.Choice(parts):
                limits.GRAMMAR_DEPTH.check(depth // 2, self._name)  # a group is a choice among series
                automaton.new_node()  # so that even an empty choice counts as work
                for part in parts:
                    self.add(part, source, target, depth + 1)
            case jsgf.Repeat(part):
                first, last = automaton.new_node(), automaton.new_node()
                for skip in ((source, first), (last, first), (last, target)):
                    automaton.join(*skip)
                self.add(part, first, last, depth)
            case jsgf.Tagged(part, tags):
                # Tags go before their words, so that a rule can still refer to itself at its end.
                for kind, name, value in tags:
                    automaton.join(source, source := automaton.new_node(), kind, name, value)
                    if kind == OPEN:
                        automaton.join(last := automaton.new_node(), target, CLOSE, name)
                        target = last
                self.add(part, source, target, depth)
            case jsgf.Reference():
                automaton.join(source, self._entry(expansion, target, depth))

    def _entry(self, reference: jsgf.Reference, target: int, depth: int) -> int:
        """Where a copy of the rule that ends at `target` starts. Right recursion finds it and loops."""
        grammar, name = rule = self._rules[reference]
        if (rule, target) not in self._entries:
            if rule in self._open_rules:
                raise refusal(reference, f"<{name}> may refer to itself only at its end; repeat with * or +")
            entry = self._entries[rule, target] = self.automaton.new_node()
            self._open_rules.add(rule)
            self.add(grammar.rules[name], entry, target, depth)
            self._open_rules.remove(rule)
        return self._entries[rule, target]
