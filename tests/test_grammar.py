import itertools
import random
import re

import pytest

from lipvox.language.grammar import parse_grammar, read_grammar
from lipvox.language.graph import WordGraph
from lipvox_hw.errors import LipvoxError


def sentences(graph, longest=4):
    every = (itertools.product(graph.words, repeat=length) for length in range(longest + 1))
    return {" ".join(words) for words in itertools.chain(*every) if graph.accepts(words)}


def random_expansion(rng, rules, depth):
    """The same language as JSGF, defining `rules` on the way, and as a regular expression."""
    if not depth or rng.random() < 0.15:
        return rng.choice([("a", "a"), ("b", "b"), ('"c"', "c")] * 4 + [("<NULL>", ""), ("<VOID>", "x")])
    (one, first), (other, second) = (random_expansion(rng, rules, depth - 1) for _ in range(2))
    name = f"<rule{len(rules)}>"
    rules.append(f"{name} = {one} {{tag}} [{name}]; // again\n")
    return rng.choice(
        [
            (f"({one} {other})", f"{first}{second}"),
            (f"({one} /* then */ {other})", f"{first}{second}"),
            (f"({one}|{other})", f"(?:{first}|{second})"),
            (f"[{one}]", f"(?:{first})?"),
            (f"({one}*)", f"(?:{first})*"),
            (f"({one}+)", f"(?:{first})+"),
            (name, f"(?:{first})+"),
        ]
    )


def told_apart(graph):
    """The pairs of nodes after which different sentences follow, by filling a table. None is a dead end."""
    step = {(source, word): target for source, target, word in graph.arcs}
    pairs = set(itertools.permutations([*range(graph.nodes), None], 2))
    apart = {(p, q) for p, q in pairs if (p in graph.finals) != (q in graph.finals)}
    while more := {
        (p, q) for p, q in pairs - apart for w in "abc" if (step.get((p, w)), step.get((q, w))) in apart
    }:
        apart |= more
    return apart


@pytest.mark.parametrize("seed", range(10))
def test_random_grammars_give_the_smallest_graph_of_their_language(seed):
    rng = random.Random(seed)
    for _ in range(20):
        rules = []
        expansion, pattern = random_expansion(rng, rules, 3)
        graph = parse_grammar(
            f"#JSGF V1.0;\ngrammar test;\npublic <s> = {expansion} | c c;\n{''.join(rules)}"
        )
        for words in itertools.chain(*(itertools.product("abc", repeat=length) for length in range(6))):
            assert graph.accepts(words) == bool(re.fullmatch(f"{pattern}|cc", "".join(words))), expansion
        assert len({(source, word) for source, _, word in graph.arcs}) == len(graph.arcs)
        assert len(told_apart(graph)) == graph.nodes * (graph.nodes + 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("move (left | right)", {"move left", "move right"}),
        ("move <digit>;\n<digit> = one | two;", {"move one", "move two"}),
        ("go;\nstop now;", {"go", "stop now"}),
        ("go |\nstop", {"go", "stop"}),
        ("public <a> = go; public <b> = stop; <c> = never;", {"go", "stop"}),
        ("public <a> = /2/ go | /0.5/ stop | /0/ never;", {"go", "stop"}),
        ("public <a> = grammar\n public;", {"grammar public"}),
        ("يمين | 停止 | w lewo | cafe\u0301", {"يمين", "停止", "w lewo", "café"}),
    ],
)
def test_notation(text, expected):
    assert sentences(parse_grammar(text), 2) == expected


def test_a_quoted_token_is_one_word():
    assert parse_grammar(r'"turn  on" "6\" nail"').words == ('6" nail', "turn on")


def test_equal_languages_give_equal_graphs():
    assert parse_grammar("a c | b c | b d | a d") == parse_grammar("(b | a) (d | c)")
    assert parse_grammar("a | b") == WordGraph.one_of("aba")
    assert parse_grammar("(a | b)*") == WordGraph.any_sequence("ab")


def test_a_file_from_windows(tmp_path):
    (tmp_path / "g.gram").write_bytes("\ufeff#JSGF V1.0 UTF-8 pl;\r\npublic <a> = stój;\r\n".encode())
    assert read_grammar(tmp_path / "g.gram").words == ("stój",)


DOUBLING = "public <r0> = a;" + "".join(f"public <r{n + 1}> = <r{n}> <r{n}>;" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no public rule"),
        ("<a> = go;", "no public rule"),
        ("\n\nmove <digit>", "line 3: the rule <digit> is not defined"),
        ("public <a> = (go\n| stop;", r"line 1: '\(' is never closed"),
        ("/* a\nb */ go )", r"line 2: expected ';' but found '\)'"),
        ("go | | stop", "expected a word, rule or group but found '|'"),
        ("go |", "found the end"),
        ("public <a> = go\npublic <b> = stop;", "line 2: .* is the ';' before this rule missing"),
        ("<a> = go;\n<a> = stop;", "line 2: the rule <a> is already defined"),
        ("public <a> = go [<a> now];", "line 1: <a> may refer to itself only at its end"),
        ("import <b.*>; public <a> = go;", "line 1: there is no b.jsgf or b.gram beside the grammar"),
        ("import <../b.*>; public <a> = go;", "write an import as"),
        ("grammar a; public <a> = <b.a>;", "the rule <b.a> is not defined"),
        ("go left\ngo right", "line 1: end the line with ';'"),
        ("# note\ngo", "comments start with //"),
        ('go "left', "'\"' is never closed"),
        ("“turn on”", "straight quotation marks"),
        ("go <VOID>", "allows no words"),
        ("(" * 5000 + "go" + ")" * 5000, "over the limit of 50"),
        ("<r0>;" + "".join(f"<r{n}> = <r{n + 1}>*;" for n in range(2000)) + "<r2000> = a;", "limit of 50"),
        ("(a|b)* a" + " (a|b)" * 10, "2,048 grammar nodes is over the limit of 1,000"),
        ("(a|b)* a" + " (a|b)" * 40, "steps to expand the grammar is over the limit"),
        (DOUBLING, "steps to expand the grammar is over the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_explained(text, message):
    with pytest.raises(LipvoxError, match=message):
        parse_grammar(text)


def test_rules_may_carry_their_grammars_name_or_come_from_a_grammar_beside_it(tmp_path):
    def read(imports, sentence):
        (tmp_path / "cmd.jsgf").write_text(f"grammar my.cmd; {imports} public <a> = {sentence}; <b> = go;")
        return sentences(read_grammar(tmp_path / "cmd.jsgf"))

    (tmp_path / "com").mkdir()
    (tmp_path / "com/ways.gram").write_text(
        "grammar com.ways; import <my.cmd.*>; public <x> = <b>; <b> = up;"
    )
    (tmp_path / "digits.jsgf").write_text("public <x> = one; public <b> = two; <hidden> = three;")
    assert read("", "<cmd.b> <my.cmd.b>") == {"go go"}
    assert read("import <com.ways.x>;", "<b> <x>") == {"go up"}
    both = "import <com.ways.*>; import <digits.*>;"
    assert read(both, "<b> <ways.x> <digits.x> <digits.b>") == {"go up one two"}
    for imports, sentence, message in [
        (both, "<x>", "could be <com.ways.x> or <digits.x>"),
        (both, "<hidden>", "<hidden> is not defined"),
        ("import <digits.b>;", "<x>", "<x> is not defined"),
        ("import <digits.hidden>;", "go", "has no public rule <hidden>"),
    ]:
        with pytest.raises(LipvoxError, match=message):
            read(imports, sentence)
