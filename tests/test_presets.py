"""The papers' presets and the lip unit's features, from takes to words."""

from dataclasses import replace

import numpy as np
import pytest

import lipvox
from lipvox import Options
from lipvox.frontend.encoder import STREAMS
from lipvox.papers import genetic
from lipvox.papers.reference import Reference
from lipvox.papers.table_learner import TableLearner
from lipvox.progress import quietly
from lipvox.talker.takes import say, write_takes
from lipvox.training.loading import read_examples
from lipvox.training.presets import preset
from lipvox.training.trainer import Trainer
from talker_model import WORDS
from talker_model import talker_model as talker_model

KUBANEK = Options(preset="kubanek")


@pytest.fixture(scope="module")
def taught(talker_model):
    return talker_model.parent / "words"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    write_takes(folder, WORDS, 1, seed=5)
    return folder


@pytest.fixture(scope="module")
def examples(taught):
    return read_examples(
        lipvox.read_takes(taught), preset("kubanek").config, STREAMS, "cpu", quietly, lipvox.Report()
    )


@pytest.fixture(scope="module")
def kubanek(examples):
    return Trainer(preset("kubanek"), KUBANEK).learn(examples)


@pytest.fixture
def few_generations(monkeypatch):
    monkeypatch.setattr(genetic, "GENERATIONS", 6)


def results(model, recordings, **options):
    return [trial.result for run in lipvox.evaluate(model, recordings, **options) for trial in run.trials]


def accuracy(model, recordings, **options):
    return lipvox.evaluate(model, recordings, **options)[0].accuracy


def file_of(model, tmp_path):
    model.save(tmp_path / "saved.lipvox")
    return (tmp_path / "saved.lipvox").read_bytes()


def test_kubanek_has_the_papers_sizes_and_survives_its_file(kubanek, fresh, tmp_path):
    file_of(kubanek, tmp_path)
    loaded = lipvox.Model.load(tmp_path / "saved.lipvox")
    tables = loaded.states.emissions
    assert (tables.audio.shape, tables.video.shape) == ((10 * len(WORDS), 37), (10 * len(WORDS), 50))
    assert loaded.front_end.audio.entries.shape == (37, 20)
    assert [result.best.label for result in results(loaded, fresh)] == sorted(WORDS)


def test_words_do_not_learn_the_pauses_round_them(kubanek):
    for word in kubanek.words:
        _, start, end = say(word.label).words[0]
        assert kubanek.states.frames[list(word.states)].sum() / 100 == pytest.approx(end - start, abs=0.15)


def test_kubanek_finds_its_words_in_a_stream(kubanek):
    listener = lipvox.Listener(kubanek, lipvox.open_board("cpu"), lipvox.Sensitivity(1))
    chunks = say(WORDS[:3], 3, pause=1.2, margin=1.2).chunks()
    heard = [command for chunk in chunks for command in listener.push(chunk)] + listener.finish()
    assert tuple(command.label for command in heard) == WORDS[:3]


def test_training_on_a_board_gives_the_bytes_of_training_without(taught, tmp_path, monkeypatch):
    takes = [take for take in lipvox.read_takes(taught) if take.label in ("up", "left")][::3]
    without = file_of(lipvox.train(takes, KUBANEK), tmp_path)
    monkeypatch.delattr("lipvox_sim.golden_lips.read_lips")  # so only the gateware can measure
    assert file_of(lipvox.train(takes[::-1], replace(KUBANEK, board="sim")), tmp_path) == without


def test_a_symbol_that_no_take_held_costs_the_same_on_every_board(kubanek, examples):
    frames = examples[0].clip.encoded(kubanek.front_end, STREAMS)
    frames.symbols[:, 1], frames.weight[:] = 0, 0  # a tongue between closed lips, and no sound
    floor = kubanek.states.emissions.video[:, 0]
    assert floor.min() == floor.max() == kubanek.states.emissions.video.max() < 255
    with lipvox.Recogniser(kubanek, "sim") as recogniser:
        result = recogniser.decide(frames)
    assert result == lipvox.Recogniser(kubanek).decide(frames)
    assert result.cost is not None


def test_a_wide_band_runs_on_cpu_and_a_board_says_so(examples, fresh):
    model = Trainer(preset("kubanek"), replace(KUBANEK, band=3, states=8, codebook=64)).learn(examples)
    assert (model.states.band, model.states.emissions.audio.shape) == (3, (8 * len(WORDS), 64))
    assert (model.boards(), accuracy(model, fresh, streams="audio")) == ([], 1)
    with pytest.raises(lipvox.LipvoxError, match=r"a band of 3 .* `--board cpu`"):
        lipvox.Recogniser(model, "sim")


def test_an_added_word_leaves_codebooks_and_other_words_alone(kubanek, tmp_path):
    write_takes(tmp_path, ["home"], 4)
    grown = lipvox.add(kubanek, tmp_path)
    assert grown.front_end is kubanek.front_end
    np.testing.assert_array_equal(grown.states.emissions.audio[:-10], kubanek.states.emissions.audio)
    assert lipvox.Recogniser(grown).recognise_samples(say("home", 9).samples).best.label == "home"


@pytest.mark.parametrize("name", ["default", "makhlouf"])
def test_the_mouths_shape_serves_any_preset(taught, fresh, name):
    tables = {"codebook": 24, "trainer": "em"} if name == "makhlouf" else {}
    model = lipvox.train(taught, Options(preset=name, lips="shape", **tables))
    assert accuracy(model, fresh, streams="video") == 1


@pytest.mark.usefixtures("few_generations")
def test_makhlouf_reads_lips_alone_and_scores_on_a_board(taught, fresh):
    model = lipvox.train(taught, Options(preset="makhlouf", codebook=24))
    assert (model.streams, model.settings.trainer) == (("video",), "genetic")
    assert model.front_end.video.entries.shape == (24, 100)
    on_cpu = results(model, fresh)
    assert sum(result.best.label == word for result, word in zip(on_cpu, sorted(WORDS), strict=True)) >= 4
    assert results(model, fresh, board="sim") == on_cpu


def training_costs(examples, options):
    """Each word's, from sound alone, and the model."""
    learners = []

    def learner(dataset):
        learners.append((dataset, TableLearner(dataset)))
        return learners[0][1]

    model = Trainer(replace(preset("kubanek"), learner=learner, streams=("audio",)), options).learn(examples)
    dataset, made = learners[0]
    words = [model.labels.index(example.take.label) for example in dataset.examples]
    return np.bincount(words, made.trained.occupancy.costs), model


def test_evolution_makes_every_word_likelier_and_is_repeatable(examples, monkeypatch, tmp_path):
    options = replace(KUBANEK, trainer="genetic")
    monkeypatch.setattr(genetic, "GENERATIONS", 1)
    first, _ = training_costs(examples[::2], options)
    monkeypatch.setattr(genetic, "GENERATIONS", 6)
    later, model = training_costs(examples[::2], options)
    assert (later < first).all()
    assert file_of(training_costs(examples[::2], options)[1], tmp_path) == file_of(model, tmp_path)
    assert (training_costs(examples[::2], replace(options, seed=1))[0] != later).any()


@pytest.mark.usefixtures("few_generations")
def test_a_child_has_one_parents_rows_and_then_anothers(examples, monkeypatch):
    breed, cuts = genetic._Breeder.children, []

    def watched(breeder, parents, count):
        # Every row of a parent is marked by the place of its only chance.
        marked = [np.eye(4, g.shape[-1])[:, None] for g in parents.genes]
        genes = [
            (m if g.ndim == 3 else m[:, None]) + 0 * g for m, g in zip(marked, parents.genes, strict=True)
        ]
        rows = [
            g.argmax(-1).reshape(count, -1)[:, 1:]
            for g in breed(breeder, parents._replace(genes=genes), count)
        ]
        words = np.concatenate([matrix.reshape(count, len(WORDS), 10) for matrix in rows], axis=2)
        cuts.append(np.count_nonzero(np.diff(words), axis=2))
        return breed(breeder, parents, count)

    monkeypatch.setattr(genetic._Breeder, "children", watched)
    training_costs(examples[::3], replace(KUBANEK, trainer="genetic"))
    assert np.max(cuts) == 1
    assert np.mean(cuts) == pytest.approx(genetic.CROSSOVER, abs=0.15)


@pytest.mark.usefixtures("few_generations")
def test_words_that_share_takes_evolve_together(tmp_path):
    sentences = ["left up", "up stop", "stop left", "left stop", "up left", "stop up"] * 2
    for number, sentence in enumerate(sentences):
        say(sentence.split(), number, pause=0.2).write(tmp_path / f"{number}.wav")
    rows = [f"{number}.wav,{sentence}" for number, sentence in enumerate(sentences)]
    (tmp_path / "list.csv").write_text("\n".join(["path,transcript", *rows]))
    model = lipvox.train(tmp_path / "list.csv", replace(KUBANEK, trainer="genetic"))
    samples = say(["stop", "up", "left"], 50, pause=0.2).samples
    assert lipvox.Recogniser(model).recognise_samples(samples).best.label == "stop up left"


@pytest.mark.parametrize("components", [2, None])
def test_the_floating_point_forms_know_the_words(kubanek, examples, fresh, components):
    reference = Reference.learn(kubanek, examples, components)
    assert [reference.recognise(take) for take in lipvox.read_takes(fresh)] == sorted(WORDS)
    assert reference.labels([replace(examples[0], power=examples[0].power[:9])], ("audio",)) == [None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "kubanec"}, "no preset 'kubanec'; choose from default, kubanek, makhlouf"),
        ({"lips": "colour"}, "no lip feature 'colour'; choose from levelled-dct, dct, shape"),
        ({"preset": "kubanek", "trainer": "luck"}, "no trainer 'luck'; choose from em, genetic"),
        ({"fit": "arty"}, "no board 'arty'; choose from icebreaker, ulx3s, cpu"),
        ({"preset": "makhlouf", "lips": "symbol", "codebook": 8}, "leave out --codebook"),
        ({"trainer": "genetic"}, "default preset has no codebook"),
        ({"preset": "makhlouf", "centres": 2}, "has a codebook, not centres"),
        ({"preset": "kubanek", "codebook": 257}, "codebook is 257; choose from 2 to 256"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_take_is_read(options, message):
    with pytest.raises(lipvox.LipvoxError, match=message):
        Options(**options)
