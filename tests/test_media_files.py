import os
import random
import struct
import subprocess
import sys
import tracemalloc
import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from scipy.io import wavfile

from encoded_media import SOUND_FORMATS, VIDEO_FORMATS, encode
from lipvox.media.chunks import SAMPLE_RATE, Picture, Sound
from lipvox.media.container import MediaFile
from lipvox.media.files import has_pictures, read_media, read_sound, read_stretches
from lipvox.media.writer import write_media
from lipvox_hw.errors import LipvoxError


def sweep(seconds):
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return (0.4 * np.sin(2 * np.pi * (200 * time + 600 * time**2 / seconds))).astype(np.float32)


def shade(time):
    """Each picture's brightness tells when it was taken."""
    return round(time * 200) % 250


def film(times):
    return [(time, np.full((48, 64, 3), shade(time), np.uint8)) for time in times]


def parts(chunks):
    """The sound and the pictures, after checking the order that every stream promises."""
    samples, pictures, position = [], [], 0
    for chunk in chunks:
        if isinstance(chunk, Sound):
            assert chunk.time == position / SAMPLE_RATE
            assert chunk.samples.dtype == np.float32
            samples.append(chunk.samples)
            position += len(chunk.samples)
        else:
            assert chunk.time == pytest.approx(position / SAMPLE_RATE, abs=1e-4)
            pictures.append(chunk)
    return np.concatenate(samples), pictures


def onset(samples):
    return np.argmax(np.abs(samples) > 0.1) / SAMPLE_RATE


@pytest.mark.parametrize(("name", "codec", "rate", "channels"), SOUND_FORMATS)
def test_every_sound_format_gives_the_same_samples(tmp_path, caplog, name, codec, rate, channels):
    original = sweep(1.5)
    path = encode(tmp_path / name, [(0, original)], sound_codec=codec, rate=rate, channels=channels)
    samples, pictures = parts(read_media(path))
    assert len(samples) == pytest.approx(len(original), abs=600)
    assert np.std(samples[500:23_000] - original[500:23_000]) < 0.02
    assert not pictures and not caplog.text


@pytest.mark.parametrize(("name", "codec", "pixels", "sound"), VIDEO_FORMATS)
def test_every_video_format_gives_the_same_brightness_at_the_same_time(tmp_path, name, codec, pixels, sound):
    late_sound = np.concatenate([np.zeros(8000), sweep(0.7)])
    options = {"video_codec": codec, "pixel_format": pixels, "sound_codec": sound}
    path = encode(tmp_path / name, [(0, late_sound)], film(np.arange(30) / 25), **options)
    samples, pictures = parts(read_media(path))
    assert len(pictures) == 30
    for number, picture in enumerate(pictures):
        assert picture.time - onset(samples) == pytest.approx(number / 25 - 0.5, abs=0.012)
        assert picture.grey.mean() == pytest.approx(shade(number / 25), abs=3)
        assert picture.bgr().mean() == pytest.approx(shade(number / 25), abs=5)
    _, late = parts(read_media(path, pictures[17].time, pictures[20].time))
    assert [picture.grey.mean() for picture in late] == [picture.grey.mean() for picture in pictures[17:20]]
    assert np.array_equal(read_sound(path), samples)


def test_time_comes_from_timestamps(tmp_path):
    times = [0.3, 0.33, 0.5, 0.51, 1.2, 14.0]
    sounds = [(100, sweep(0.512)), (101, sweep(0.512))]
    pictures = [(time + 100, bgr) for time, bgr in film(times)]
    path = encode(tmp_path / "a.mkv", sounds, pictures, sound_codec="pcm_s16le", rate=16000, variable=True)
    samples, pictures = parts(read_media(path))
    assert [picture.time for picture in pictures] == pytest.approx(times)
    assert not samples[8200:16_000].any()
    assert np.allclose(samples[16_000:24_192], sweep(0.512), atol=1e-4)


def test_sound_that_starts_late_keeps_its_place_with_or_without_pictures(tmp_path):
    path = encode(tmp_path / "a.mkv", [(0.4, sweep(0.5))], film(np.arange(25) / 25))
    assert onset(parts(read_media(path))[0]) == onset(read_sound(path)) == pytest.approx(0.4, abs=0.002)


def test_files_joined_end_to_end_lose_nothing(tmp_path):
    options = {"video_codec": "mpeg2video", "sound_codec": "mp2"}
    path = encode(tmp_path / "a.ts", [(0, sweep(2))], film(np.arange(50) / 25), **options)
    path.write_bytes(path.read_bytes() * 2)
    samples, pictures = parts(read_media(path))
    assert len(samples) / SAMPLE_RATE == pytest.approx(4, abs=0.1)
    assert len(pictures) == 100


def test_pictures_without_sound_get_zeros(tmp_path):
    samples, pictures = parts(read_media(encode(tmp_path / "a.mp4", pictures=film(np.arange(25) / 25))))
    assert (len(samples), samples.any(), len(pictures)) == (SAMPLE_RATE, False, 25)


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_tags_are_applied(tmp_path, quarters, mirrored):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:32, :16] = 255
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -quarters)

    def tag(stream):
        stream.set_display_rotation(90 * quarters, hflip=mirrored)

    _, (picture,) = parts(read_media(encode(tmp_path / "a.mp4", pictures=[(0, stored)], adjust=tag)))
    assert np.array_equal(picture.grey > 128, upright[..., 0] > 128)
    assert np.array_equal(picture.bgr() > 128, upright > 128)


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    _, (picture,) = parts(read_media(encode(tmp_path / "a.mp4", pictures=film([0]), adjust=widen)))
    assert picture.grey.shape == picture.bgr().shape[:2] == (48, 96)


def test_cover_art_is_no_picture(tmp_path):
    def attach(stream):
        stream.disposition = av.stream.Disposition.attached_pic.value

    options = {"sound_codec": "libmp3lame", "video_codec": "png", "pixel_format": "rgb24", "adjust": attach}
    path = encode(tmp_path / "a.mp3", [(0, sweep(1))], film([0]), **options)
    with av.open(str(path)) as container:
        assert container.streams.video
    assert not has_pictures(path)
    assert not parts(read_media(path))[1]


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1)])
def test_a_dead_or_inverted_channel_does_no_harm(tmp_path, gains):
    path = encode(tmp_path / "a.flac", [(0, np.outer(gains, sweep(1)))], rate=16000, channels=2)
    assert np.allclose(read_sound(path), sweep(1), atol=1e-4)


def test_numbers_that_are_not_sound_become_zeros(tmp_path):
    samples = sweep(1)
    samples[[10, 20, 30, 40]] = np.nan, np.inf, -np.inf, 1e30
    path = encode(tmp_path / "a.wav", [(0, samples)], sound_codec="pcm_f32le", rate=16000)
    samples[[10, 20, 30, 40]] = 0
    assert np.array_equal(read_sound(path), samples)


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    path = tmp_path_factory.mktemp("media") / "long.mp4"
    return encode(path, [(0, sweep(30))], film(np.arange(750) / 25), sound_codec="aac", rate=22050)


@pytest.mark.parametrize("seed", range(4))
def test_stretches_are_slices_of_the_whole(long_video, seed):
    rng = random.Random(seed)
    spans = [(start := rng.randrange(2900) / 100, start + rng.choice([0.03, 1, 4, 9])) for _ in range(12)]
    spans = sorted(spans) if seed else spans
    whole, all_pictures = parts(read_media(long_video))
    for (start, end), chunks in zip(spans, read_stretches(long_video, spans), strict=True):
        if rng.random() < 0.2:
            next(chunks)  # a caller may give up on a stretch
            continue
        samples, pictures = parts(chunks)
        assert np.array_equal(samples, whole[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)])
        expected = [p for p in all_pictures if start - 1e-9 <= p.time < end - 1e-9]
        assert [p.time + start for p in pictures] == pytest.approx([p.time for p in expected])
        assert all(np.array_equal(p.grey, q.grey) for p, q in zip(pictures, expected, strict=True))


def test_stretches_decode_no_picture_twice_and_few_that_are_not_needed(long_video, monkeypatch):
    decoded, decode = [], MediaFile.decode

    def noting(file, packet):
        decoded.extend([packet.pts] * (packet.stream is file.video))
        return decode(file, packet)

    monkeypatch.setattr(MediaFile, "decode", noting)
    spans = [(5, 6), (5.5, 6.5), (5.6, 5.8), (25, 26)]
    assert [len(parts(chunks)[1]) for chunks in read_stretches(long_video, spans)] == [25, 25, 5, 25]
    assert len(set(decoded)) == len(decoded) < 63 + 2 * 15


def test_a_long_file_is_streamed(tmp_path):
    write_media(tmp_path / "a.wav", np.zeros(300 * SAMPLE_RATE, np.float32))
    tracemalloc.start()
    try:
        assert sum(len(chunk.samples) for chunk in read_media(tmp_path / "a.wav")) == 300 * SAMPLE_RATE
        assert len(read_sound(tmp_path / "a.wav", 299)) == SAMPLE_RATE
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_a_stretch_past_the_end_fails_alone(long_video):
    stretches = read_stretches(long_video, [(750, 1170), (29, 40)])
    with pytest.raises(LipvoxError, match=r"long.mp4: ends at 30.\d\d s, before the start at 750 s"):
        list(next(stretches))
    assert len(parts(next(stretches))[1]) == 25


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mkv", ".mp4"])
def test_what_is_written_is_read_back_and_refused_when_cut_short(tmp_path, suffix):
    path, times = tmp_path / f"a b: 停{suffix}", [] if suffix in (".wav", ".flac") else [0, 0.5, 0.53, 1.2]
    write_media(path, sweep(2), [(time, bgr[:47, :63]) for time, bgr in film(times)])
    samples, pictures = parts(read_media(path))
    assert np.std(samples[:32_000] - sweep(2)) < (0.02 if suffix == ".mp4" else 1e-4)
    assert [picture.time for picture in pictures] == pytest.approx(times)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(LipvoxError, match=f"停{suffix}: .*(cut short|damaged)"):
        read_sound(path)


def test_a_wav_whose_recorder_never_wrote_its_length_is_read(tmp_path):
    write_media(tmp_path / "a.wav", sweep(1))
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[4:8] = content[content.index(b"data") + 4 : content.index(b"data") + 8] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    assert len(read_sound(tmp_path / "a.wav")) == SAMPLE_RATE


def test_tags_in_an_old_code_page_do_no_harm(tmp_path):
    write_media(tmp_path / "a.wav", sweep(1))
    tags = b"LIST\x10\0\0\0INFOINAM\4\0\0\0" + "stój".encode("cp1250")
    content = (tmp_path / "a.wav").read_bytes()[8:].replace(b"data", tags + b"data", 1)
    (tmp_path / "a.wav").write_bytes(b"RIFF" + len(content).to_bytes(4, "little") + content)
    assert len(read_sound(tmp_path / "a.wav")) == SAMPLE_RATE


def test_files_that_hold_no_recording_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_media("good.wav", sweep(1))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.mp3").write_text("buy milk\n" * 50)
    (tmp_path / "playlist.wav").write_text("ffconcat version 1.0\nfile good.wav\n")
    (tmp_path / "list.m3u8").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ngood.wav\n#EXT-X-ENDLIST\n"
    )
    with wave.open("header.wav", "w") as header:
        header.setparams((1, 2, 16000, 0, "NONE", ""))
    cases = {
        "missing.wav": "no such file",
        "concat:good.wav": "no such file",
        "file:good.wav": "no such file",
        ".": "is a folder",
        "empty.wav": "the file is empty",
        "header.wav": "holds no sound",
        **dict.fromkeys(["notes.mp3", "playlist.wav", "list.m3u8"], "not a sound or video file"),
    }
    if hasattr(os, "mkfifo"):
        os.mkfifo("pipe.wav")
        cases["pipe.wav"] = "is a device or pipe"
    for name, message in cases.items():
        with pytest.raises(LipvoxError, match=f"^{name}: {message}"):
            read_sound(name)


def test_huge_pictures_are_refused(tmp_path):
    path = encode(
        tmp_path / "a.avi", pictures=[(0, np.zeros((2400, 4096, 3), np.uint8))], video_codec="mpeg4"
    )
    with pytest.raises(LipvoxError, match="9,830,400 pixels a picture is over the limit of 9,437,184"):
        list(read_media(path))


def test_damaged_files_give_finite_sound_or_one_line(tmp_path):
    rng = random.Random(0)
    for name, codec, pixels, sound in VIDEO_FORMATS:
        options = {"video_codec": codec, "pixel_format": pixels, "sound_codec": sound}
        path = encode(tmp_path / name, [(0, sweep(0.4))], film(np.arange(10) / 25), **options)
        whole = path.read_bytes()
        for _ in range(20):
            content = bytearray(whole)
            for _ in range(10):
                content[rng.randrange(len(content))] = rng.randrange(256)
            path.write_bytes(content)
            try:
                for chunk in read_media(path, end=2):
                    assert (
                        chunk.bgr().size if isinstance(chunk, Picture) else np.isfinite(chunk.samples).all()
                    )
            except LipvoxError as error:
                assert str(error).startswith(f"{path}: ") and "\n" not in str(error)


def test_reading_sound_does_not_import_opencv(long_video):
    program = (
        "import sys, lipvox.media.files as f; f.read_sound(sys.argv[1], 0, 1); exit('cv2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, long_video], check=True)


@pytest.mark.parametrize(("kind", "scale"), [(">i2", 2**15), (">i4", 2**31), (">f4", 1)])
def test_a_big_endian_wav_gives_the_same_samples(tmp_path, kind, scale):
    samples = (np.stack([sweep(1)] * 2, axis=1) * scale).astype(kind)
    size = samples.itemsize
    form = struct.pack(
        ">IHHIIHH", 16, 3 if "f" in kind else 1, 2, SAMPLE_RATE, 2 * SAMPLE_RATE * size, 2 * size, 8 * size
    )
    body = b"WAVEfmt " + form + b"data" + struct.pack(">I", samples.nbytes) + samples.tobytes()
    (tmp_path / "a.wav").write_bytes(b"RIFX" + struct.pack(">I", len(body)) + body)
    assert np.array_equal(wavfile.read(tmp_path / "a.wav")[1], samples)
    assert read_sound(tmp_path / "a.wav") == pytest.approx(sweep(1), abs=1e-4)


@pytest.mark.parametrize(("marked", "level"), [(1, 0.5), (0, 0.25), (None, 0.25)])
def test_the_default_sound_track_is_read(tmp_path, marked, level):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        tracks = [container.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono") for _ in range(2)]
        if marked is not None:
            tracks[marked].disposition = av.stream.Disposition.default
        for track, value in zip(tracks, (8192, 16384), strict=True):
            frame = av.AudioFrame.from_ndarray(np.full((1, 8000), value, np.int16), "s16", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            container.mux(track.encode(frame))
    assert set(read_sound(tmp_path / "a.mkv")) == {level}
