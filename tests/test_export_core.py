"""`lipvox export core` and `CoreCodec`, used as docs/own-design.md tells an FPGA engineer to."""

import re
import subprocess
from pathlib import Path

import pytest

import lipvox
from lipvox.apps import cli
from lipvox.talker.takes import say
from lipvox_hw.contract.image import pack_replies, rows_needed
from lipvox_hw.contract.network import Replies
from lipvox_hw.contract.sizes import wide_core
from lipvox_sim.golden import GoldenCore
from lipvox_sim.kit.export import NamedNetwork, export_core
from random_networks import assert_same_replies, random_frames, random_network
from talker_model import talker_model as talker_model
from test_docs import ROOT, blocks


def export(*arguments):
    cli.app(["export", *map(str, arguments)], standalone_mode=False)


def make(target, folder):
    done = subprocess.run(["make", target], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture(scope="module")
def small_model(talker_model, tmp_path_factory):
    """Two words, because Icarus takes its time."""
    model, path = lipvox.Model.load(talker_model), tmp_path_factory.mktemp("model") / "words.lipvox"
    lipvox.remove(model, [label for label in model.labels if label not in ("up", "stop")]).save(path)
    return path


def test_one_lane_passes_its_lint_and_its_bench(small_model, tmp_path):
    export("core", "--lanes", 1, "--model", small_model, "--output", tmp_path)
    status, output = make("lint", tmp_path)
    assert status == 0, output
    status, output = make("test", tmp_path)
    assert status == 0 and re.findall(r"PASS: (\w+)", output) == ["take", "listening"], output

    verilog = (tmp_path / "lipvox_core.v").read_text(encoding="utf-8")
    assert "__" not in verilog and "\\" not in verilog
    assert re.findall(r"^module (\w+)", verilog, re.MULTILINE) == ["lipvox_core", "lipvox_lane"]
    for name, listening in ("take", False), ("listening", True):
        codec = lipvox.CoreCodec(lipvox.Model.load(small_model), listening=listening)
        assert bytes.fromhex((tmp_path / f"{name}_image.hex").read_text()) == codec.image(1)
        assert rows_needed(codec.network, wide_core(1)) <= int(re.search(r"1 x (\d+) rows", verilog)[1]) < 512
        assert codec.words(bytes.fromhex((tmp_path / f"{name}_replies.hex").read_text()))


def test_the_bench_writes_waves_and_notices_a_wrong_reply(tmp_path):
    export("core", "--lanes", 5, "--rows", 41, "--output", tmp_path)
    status, output = make("waves", tmp_path)
    assert status == 0 and "PASS: example" in output, output
    assert "s_axis_frames_tvalid" in (tmp_path / "lipvox_core_tb.vcd").read_text()
    replies = bytearray.fromhex((tmp_path / "example_replies.hex").read_text())
    replies[30] ^= 1
    (tmp_path / "example_replies.hex").write_text(replies.hex("\n"))
    status, output = make("test", tmp_path)
    assert status != 0 and "FAIL: byte 30 of the replies" in output


def test_the_header_holds_the_image_and_any_word_as_text(tmp_path):
    words = ['say "*/ \\n"', "wer??/", "افتح", "%s\n#error"]
    network = random_network(0, codebooks=(5, 7))
    export_core(tmp_path, 2, graphs={"take": NamedNetwork(network, words, [1])})
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "lipvox_model.h"\nint main(void) {'
        'for (int n = 0; n < 4; n++) printf("%s|", lipvox_take_words[n]);'
        "fwrite(lipvox_take_arc_sources, sizeof lipvox_take_arc_sources, 1, stdout);"
        "return !fwrite(lipvox_take_image, sizeof lipvox_take_image, 1, stdout); }"
    )
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "main.c"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, check=True).stdout
    image = bytes.fromhex((tmp_path / "take_image.hex").read_text())
    assert printed == "|".join([*words, ""]).encode() + bytes(arc.source for arc in network.arcs) + image


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("core", "say how many lanes"),
        ("core --lanes 0", "1 to 256 lanes, not 0"),
        ("core --lanes 2 --rows 3", "2 lanes hold 10 to 131070 rows, not 3"),
        ("core --lanes 2 --rows 12 --model MODEL", r"the model needs \d+ rows, not 12: raise or omit --rows"),
        ("icebreaker --lanes 2", "only for `export core`"),
    ],
)
def test_wrong_sizes_are_refused_and_nothing_is_written(arguments, message, small_model, tmp_path):
    with pytest.raises(lipvox.LipvoxError, match=message):
        export(
            *(small_model if word == "MODEL" else word for word in arguments.split()), "--output", tmp_path
        )
    assert not any(tmp_path.iterdir())


def test_someone_elses_makefile_is_kept(tmp_path):
    (tmp_path / "Makefile").write_text("mine:")
    with pytest.raises(lipvox.LipvoxError, match="Makefile is not lipvox's"):
        export("core", "--lanes", 1, "--output", tmp_path)
    assert (tmp_path / "Makefile").read_text() == "mine:"


@pytest.mark.parametrize("seed", range(3))
def test_replies_are_read_as_they_were_packed(seed, small_model):
    codec = lipvox.CoreCodec(lipvox.Model.load(small_model))
    replies = GoldenCore(codec.network).score(random_frames(seed, codec.network, 40))
    assert_same_replies(codec.replies(pack_replies(replies)), replies)
    for cut in pack_replies(replies)[:-1], b"":
        with pytest.raises(lipvox.LipvoxError, match=f"replied with {len(cut)} bytes"):
            codec.replies(cut)
    for damage in {"age": 0 * replies.age}, {"arc": 0 * replies.arc + len(codec.network.arcs)}:
        with pytest.raises(lipvox.LipvoxError, match="damaged"):
            codec.words(pack_replies(Replies(**vars(replies) | damage)))


def test_no_frames_need_no_reply(small_model):
    core, network = lipvox.OwnCore(1, len, lambda _: b""), lipvox.Model.load(small_model).network()
    core.load(network)
    assert len(core.score(random_frames(0, network, 0))) == 0


def test_the_manuals_example_hears_a_word_through_the_gateware(talker_model, tmp_path, monkeypatch, capsys):
    """The virtual iCEBreaker stands in for the reader's design, and loads an image of its own."""
    monkeypatch.chdir(tmp_path)
    Path("words.lipvox").write_bytes(talker_model.read_bytes())
    say("stop", 9).write("take.mp4")
    network = (model := lipvox.Model.load(talker_model)).network()

    def exchange(frames):
        with lipvox.open_board("sim") as board:
            board.load(network)
            return board._score(frames, 26)

    exec("".join(blocks(ROOT / "docs/own-design.md", "python")), {"send_image": len, "exchange": exchange})
    assert re.fullmatch(r"stop [\d.]+ [\d.]+\nstop\n", capsys.readouterr().out)
    with pytest.raises(lipvox.LipvoxError, match="replied with 3 bytes"):
        lipvox.Recogniser(model, lipvox.OwnCore(1, len, lambda _: b"abc")).recognise("take.mp4")
    zeroed = lipvox.OwnCore(1, len, lambda frames: bytes(len(exchange(frames))))
    with pytest.raises(lipvox.LipvoxError, match="replies are damaged"):
        lipvox.Recogniser(model, zeroed).recognise("take.mp4")
