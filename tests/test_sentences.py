"""Sentences, shared phones and speakers, on the generated talker."""

from itertools import product

import numpy as np
import pytest

import lipvox
from lipvox.apps.evaluate.figures import word_errors
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media
from lipvox.talker.phones import PRONUNCIATIONS
from lipvox.talker.takes import say, write_takes

GRAMMAR = "public <order> = move (left | right) <digit> | stop; <digit> = one | two | three;"
SENTENCES = [("move", *rest) for rest in product(["left", "right"], ["one", "two", "three"])] + [("stop",)]


def listed(folder, sentences, seeds):
    rows = ["path,transcript"]
    for number, (words, seed) in enumerate(product(sentences, seeds)):
        say(words, seed, pause=0.15 * (seed % 2)).write(folder / f"{seeds[0]}-{number}.wav")
        rows.append(f"{seeds[0]}-{number}.wav,{' '.join(words)}")
    (folder / f"{seeds[0]}.csv").write_text("\n".join(rows))
    return folder / f"{seeds[0]}.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentences")
    (folder / "orders.jsgf").write_text(GRAMMAR)
    (folder / "words.lexicon").write_text(
        "\n".join(f"{w} {p}" for w, p in PRONUNCIATIONS.items() if " " not in w)
    )
    listed(folder, SENTENCES, range(4))
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return lipvox.train(folder / "0.csv", lipvox.Options(grammar=folder / "orders.jsgf"))


def test_words_come_back_with_their_times(model):
    take = say(["move", "right", "two"], 31, pause=0.2)
    result = lipvox.Recogniser(model).recognise_samples(take.samples)
    assert result.label == "move right two"
    for found, spoken in zip(result.best.words, take.words, strict=True):
        # A word may take in the pause before it, but no more.
        assert spoken.start - 0.25 < found.start < spoken.start + 0.1
        assert found.end == pytest.approx(spoken.end, abs=0.2)


def test_what_the_grammar_forbids_is_rejected(model):
    recogniser = lipvox.Recogniser(model)
    for words in ["move", "left"], ["two", "left", "move"]:
        assert recogniser.recognise_samples(say(words, 31).samples).label is None


def test_the_board_runs_the_grammar_as_the_cpu_does(model, folder):
    tested = listed(folder, SENTENCES, [20])
    cpu, sim = (lipvox.evaluate(model, tested, board=board)[0] for board in ("cpu", "sim"))
    assert (cpu.wer, cpu.hit_rate) == (0, 1)
    assert cpu.trials == sim.trials


def test_listening_gives_whole_sentences_and_drops_unfinished_ones(model, tmp_path):
    parts = [["move", "left", "three"], ["move", "right"], ["stop"], ["move", "right", "one"]]
    samples = np.concatenate([say(words, 33, pause=0.1, margin=1.0).samples for words in parts])
    write_media(tmp_path / "stream.wav", samples, ())
    labels = [heard.label for heard in lipvox.listen(model, tmp_path / "stream.wav")]
    assert labels == ["move left three", "stop", "move right one"]


def test_without_a_grammar_any_sequence_is_heard(folder):
    recogniser = lipvox.Recogniser(lipvox.train(folder / "0.csv"))
    assert recogniser.recognise_samples(
        say(["two", "stop", "left", "left"], 34, pause=0.1).samples
    ).label == ("two stop left left")


def test_a_grammar_with_a_word_that_was_never_said_is_refused(folder, tmp_path):
    (tmp_path / "more.jsgf").write_text(GRAMMAR.replace("three", "three | four"))
    with pytest.raises(lipvox.LipvoxError, match="no take holds: 'four'"):
        lipvox.train(folder / "0.csv", lipvox.Options(grammar=tmp_path / "more.jsgf"))


def test_a_word_is_added_by_its_pronunciation_alone(folder, tmp_path):
    write_takes(tmp_path, ["left", "right", "up", "stop", "move", "three", "four", "two"], 4, suffix=".wav")
    model = lipvox.train(tmp_path, lipvox.Options(lexicon=folder / "words.lexicon"))
    grown = lipvox.add_pronounced(model, folder / "words.lexicon", ["five", "start"])
    assert len(grown.states) == len(model.states)
    for word in "five", "start", "stop":
        assert lipvox.Recogniser(grown).recognise_samples(say(word, 35).samples).best.label == word
    with pytest.raises(lipvox.LipvoxError, match="'home' needs phones that no take holds: 'h'"):
        lipvox.add_pronounced(model, folder / "words.lexicon", ["home"])


def test_a_model_for_each_speaker_names_who_spoke(tmp_path):
    lists = []
    for seed, takes in (0, 3), (1, 1):
        rows = [
            f"{path},{path.parent.name},{voice}"
            for voice in ("low", "high")
            for path in write_takes(
                tmp_path, ["left", "stop", "two"], takes, seed, voice=voice, suffix=".wav"
            )
        ]
        lists.append(tmp_path / f"{seed}.csv")
        lists[-1].write_text("\n".join(["path,label,speaker", *rows]))
    apart, pooled = (lipvox.train(lists[0], lipvox.Options(per_speaker=each)) for each in (True, False))
    assert (len(apart.words), apart.speakers) == (6, ("high", "low"))
    assert (len(pooled.words), pooled.speakers) == (3, ())
    figures = lipvox.evaluate(apart, lists[1])[0].figures(apart)
    assert (
        figures["accuracy"]
        == figures["speaker_accuracy"]
        == lipvox.evaluate(pooled, lists[1])[0].accuracy
        == 1
    )


@pytest.mark.parametrize(
    ("said", "heard", "errors"), [("abc", "abc", 0), ("abc", "", 3), ("abc", "bcd", 2), ("a", "xay", 2)]
)
def test_word_errors_are_the_edit_distance(said, heard, errors):
    assert word_errors(said, heard) == errors


def test_a_narrow_grammar_is_calibrated_and_evaluated_by_what_it_allows(folder, tmp_path):
    (tmp_path / "narrow.jsgf").write_text("move left (one | two);")
    model = lipvox.train(folder / "0.csv", lipvox.Options(grammar=tmp_path / "narrow.jsgf"))
    (run,) = lipvox.evaluate(model, listed(tmp_path, SENTENCES, [22]))
    assert model.accuracy > 0.9
    assert (len(run.known), run.hit_rate) == (2, 1) and run.far <= 0.2


def test_a_word_with_a_space_is_one_word_of_a_transcript(tmp_path):
    write_takes(tmp_path / "words", ["zoom in", "stop"], 3, suffix=".wav")
    (tmp_path / "order.jsgf").write_text('"zoom in" stop;')
    model = lipvox.train(tmp_path / "words", lipvox.Options(grammar=tmp_path / "order.jsgf"))
    (run,) = lipvox.evaluate(model, listed(tmp_path, [["zoom in", "stop"]], [21]))
    assert (run.accuracy, run.wer, run.far) == (1, 0, None)


def test_sentences_add_only_their_new_words(folder, tmp_path):
    model = lipvox.train(folder / "0.csv")
    grown = lipvox.add(model, listed(tmp_path, [["move", "down", "two"], ["down", "stop"]], range(3)))
    assert grown.labels == (*model.labels, "down")
    np.testing.assert_array_equal(grown.states.frames[: len(model.states)], model.states.frames)
    assert lipvox.Recogniser(grown).recognise_samples(say(["left", "down"], 9).samples).label == "left down"


def test_listening_takes_no_part_of_a_sentence_that_is_too_long(folder, tmp_path, caplog):
    (tmp_path / "long.jsgf").write_text("move (one | two | three | left | right)+ stop;")
    model = lipvox.train(folder / "0.csv", lipvox.Options(grammar=tmp_path / "long.jsgf"))
    parts = ["move", *["one", "two", "three"] * 20, "stop"], ["move", "two", "stop"]
    write_media(
        tmp_path / "talk.wav",
        np.concatenate([say(words, pause=0.1, margin=1).samples for words in parts]),
        (),
    )
    assert [heard.label for heard in lipvox.listen(model, tmp_path / "talk.wav")] == ["move two stop"]
    assert caplog.text.count("over 20 s") == 1


@pytest.mark.parametrize(
    ("grammar", "sentences"),
    [
        ("(left | right)* stop;", ["left right left stop", "stop"]),
        ("(one | two | three)+;", ["one three two", "two one", "three three"]),
        ("[move] [left] [two];", ["move left two", "left"]),
    ],
)
def test_listening_keeps_a_sentence_whole_when_its_parts_are_sentences_too(
    folder, tmp_path, grammar, sentences
):
    (tmp_path / "orders.jsgf").write_text(grammar)
    model = lipvox.train(folder / "0.csv", lipvox.Options(grammar=tmp_path / "orders.jsgf"))
    takes = [say(sentence.split(), 8, pause=0.2, margin=0.6) for sentence in sentences]
    write_media(tmp_path / "talk.wav", np.concatenate([take.samples for take in takes]), ())
    assert [heard.label for heard in lipvox.listen(model, tmp_path / "talk.wav")] == sentences


@pytest.mark.parametrize("pause", [0.05, 0.3])
def test_repeats_are_all_counted(data, tmp_path, pause):
    takes = [take for take in lipvox.read_takes(data / "fsdd/train.csv") if take.speaker == "jackson"]
    digits = {
        take.label: read_sound(take.path) for take in takes if take.label != "six"
    }  # it has pauses of its own
    (tmp_path / "digits.jsgf").write_text(f"({' | '.join(digits)})+;")
    taught = [take for take in takes[::5] if take.label in digits]
    model = lipvox.train(taught, lipvox.Options(grammar=tmp_path / "digits.jsgf"))
    counted = []
    for digit, samples in digits.items():
        thrice = np.pad(np.tile(np.pad(samples, (0, int(pause * 16_000))), 3), 16_000)
        thrice += 3e-4 * np.random.default_rng(0).standard_normal(len(thrice))
        write_media(tmp_path / "thrice.wav", thrice, ())
        heard = [
            word.label for heard in lipvox.listen(model, tmp_path / "thrice.wav") for word in heard.words
        ]
        assert set(heard) <= {digit}
        assert lipvox.Recogniser(model).recognise(tmp_path / "thrice.wav").label in (
            " ".join([digit] * 3),
            None,
        )
        counted.append(len(heard) == 3)
    assert sum(counted) >= len(digits) - 1  # the take of "five" opens with a noise, and is rejected for it
