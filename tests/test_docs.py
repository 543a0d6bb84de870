"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from lipvox.apps import cli
from lipvox.apps.evaluate.noise import Noise
from lipvox.media.writer import write_media
from lipvox.talker.phones import PRONUNCIATIONS
from lipvox.talker.takes import say, write_takes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: These need a device or minutes, and have tests of their own.
ONLY_PARSED = {
    *("record", "listen", "camera", "devices", "serve", "wyoming"),
    *("build", "flash", "export", "selftest", "demo"),
}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [
        shlex.split(line, comments=True)[1:] for line in lines if re.match(r"(\.venv/bin/)?lipvox ", line)
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
    for name, *arguments in commands(page):
        typer.main.get_command(cli.app).commands[name].make_context(name, arguments)


def make_what_the_examples_name():
    write_takes("words", ["left", "right", "stop"], 3)
    write_takes("later", ["left", "right", "stop"], 1, seed=1)
    write_takes("more", ["home"], 3)
    write_takes("others", ["start"], 2)
    say("stop", 9).write("take.mp4")
    write_media("room.wav", 0.01 * Noise().stretch(32_000, 0), ())
    say(["two", "home", "move", "four"] * 3, voice="high").write("radio.wav")
    orders = [f"move {way} {digit}" for way in ("left", "right") for digit in ("one", "two", "three")] * 2
    orders += ["home"] * 2
    for seed, order in enumerate(orders):
        say(order.split(), seed).write(f"{seed}.wav")
    say(["move", "right", "two"], 99).write("order.wav")
    rows = [f"{seed}.wav,{order}" for seed, order in enumerate(orders)]
    Path("sentences.csv").write_text("\n".join(["path,transcript", *rows]))
    Path("orders.jsgf").write_text("home | move (left | right) (one | two | three);")
    Path("words.lexicon").write_text(
        "\n".join(f"{word}\t{phones}" for word, phones in PRONUNCIATIONS.items())
    )
    rows = [
        f"{path},{path.parent.name},{voice}"
        for voice in ("low", "high")
        for path in write_takes("voices", ["left", "stop"], 2, voice=voice, suffix=".wav")
    ]
    Path("speakers.csv").write_text("\n".join(["path,label,speaker", *rows]))


def test_the_examples_run_in_the_order_of_the_manual(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    make_what_the_examples_name()
    for page in (ROOT / name for name in ("README.md", "docs/teaching.md", "docs/reference.md")):
        for arguments in commands(page):
            if arguments[0] not in ONLY_PARSED:
                assert not cli.app(arguments, standalone_mode=False), arguments
        for block in blocks(page, "python"):
            exec(block, {})
    results, messages = capsys.readouterr()
    assert blocks(ROOT / "docs/teaching.md", "text")[0] in messages
    assert (
        "take.mp4: stop\n" in results and '"label": "move right two"' in results and "\nstop 0.9" in results
    )
