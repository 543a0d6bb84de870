"""Benchmarks replace their own table in the manual, and nothing else."""

import pytest

import doc_tables
from doc_tables import write_table, write_tables

OTHER = "Words.\n<!-- table: size -->\n| old |\n<!-- end -->\n"
PAGE = f"{OTHER}<!-- table: speed -->\n| stale |\n<!-- end -->\n{OTHER.replace('size', 'cost')}"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(doc_tables, "ROOT", tmp_path)
    (tmp_path / "docs").mkdir()
    return tmp_path


@pytest.mark.parametrize(("page", "file"), [("results", "docs/results.md"), ("README", "README.md")])
def test_a_table_replaces_its_own_block(root, capsys, page, file):
    (root / file).write_text(PAGE)
    for _ in range(2):
        write_table(page, "speed", ["Word", "ms"], iter([("a|b", 1.5)]))
    table = "\n| Word | ms |\n|---|---|\n| a\\|b | 1.5 |\n"
    assert (root / file).read_text() == PAGE.replace("| stale |", table)
    assert capsys.readouterr().out == 2 * table


@pytest.mark.parametrize("text", [OTHER, f"<!-- table: speed -->\n{OTHER}", 2 * PAGE])
def test_wrong_markers_are_refused_before_anything_is_measured(root, text):
    (root / "README.md").write_text(text)
    with pytest.raises(LookupError, match=r"README\.md must hold `<!-- table: speed -->` once"):
        write_table("README", "speed", ["ms"], (pytest.fail("measured") for _ in range(1)))


def test_a_run_that_fails_leaves_the_page_alone(root):
    (root / "README.md").write_text(PAGE)
    with pytest.raises(ValueError, match="has 2 cells, but its header has 1"):
        write_table("README", "speed", ["ms"], [[1], [2, 3]])
    assert (root / "README.md").read_text() == PAGE


def test_the_command_line_chooses_the_parts(root, monkeypatch):
    def speed():
        yield from (["ms"], [1])

    def size():
        pytest.fail("measured")

    (root / "README.md").write_text(PAGE)
    monkeypatch.setattr("sys.argv", ["benchmark", "speed", "sped"])
    with pytest.raises(SystemExit, match="there is no part 'sped'; choose from speed, size"):
        write_tables("README", speed, size)
    assert (root / "README.md").read_text() == PAGE
    monkeypatch.setattr("sys.argv", ["benchmark", "speed"])
    write_tables("README", speed, size)
    assert (root / "README.md").read_text() == PAGE.replace("| stale |", "\n| ms |\n|---|\n| 1 |\n")
