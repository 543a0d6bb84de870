"""`lipvox wyoming`, with the protocol's own client, on a loopback port."""

import asyncio
import json
import re
import signal
from unittest.mock import AsyncMock, Mock

import numpy as np
import pytest
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect

import lipvox
from lipvox.apps.cli.serving import _until_stopped
from lipvox.apps.wyoming import server
from lipvox.talker.takes import say
from live_rigs import PATIENCE, lipvox_process, wait_for
from talker_model import talker_model as talker_model

FORM = {"rate": 16_000, "width": 2, "channels": 1}
RUBBISH = [
    *(b"\xff\xfe\0\n", b"[1]\n", b"{}\n", b"x" * 200_000, b"[" * 50_000 + b"\n"),
    *(
        json.dumps(event).encode() + b"\n"
        for event in (
            {"type": "audio-chunk", "payload_length": 10**12},
            {"type": "audio-chunk", "data_length": "9"},
            {"type": "audio-chunk"},
            {"type": "audio-start", "data": FORM | {"rate": 0}},
        )
    ),
]


@pytest.fixture(scope="module")
def service(talker_model, tmp_path_factory):
    """The port, and the model's file."""
    path = tmp_path_factory.mktemp("wyoming") / "m.lipvox"
    path.write_bytes(talker_model.read_bytes())
    options = "--uri", "tcp://127.0.0.1:0", "--wake", "computer", "--wake", "stop", "--language", "pl"
    with lipvox_process("wyoming", path, *options) as (process, _, messages):
        yield int(re.search(r"port (\d+)", messages.expect("serving"))[1]), path
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 130 and "Traceback" not in "".join(messages.rest())


async def answer(port, request, samples=None, rate=16_000):
    async with asyncio.timeout(PATIENCE), AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(request.event())
        if samples is not None:
            data = (np.repeat(samples, rate // 16_000) * 32767).astype("<i2").tobytes()
            await client.write_event(AudioStart(rate, 2, 1).event())
            for first in range(0, len(data), 2048):
                await client.write_event(AudioChunk(rate, 2, 1, data[first : first + 2048]).event())
                await asyncio.sleep(0)
            await client.write_event(AudioStop().event())
        return await client.read_event()


def speech(*words, seed=77):
    return say(words, seed, pause=1.0, margin=1.0).samples


def test_it_describes_itself_as_home_assistant_expects(service):
    info = Info.from_event(asyncio.run(answer(service[0], Describe())))
    assert [(model.installed, model.languages) for model in info.asr[0].models] == [(True, ["pl"])]
    assert [model.name for model in info.wake[0].models] == ["computer", "stop"]


@pytest.mark.parametrize("seed", [77, 78])
def test_streams_at_once_are_unharmed_by_clients_that_drop_or_send_rubbish(service, seed):
    port = service[0]

    async def misbehave(data, *, drop=False):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(data)
        if not drop:  # the service hangs up
            await asyncio.gather(asyncio.wait_for(reader.read(), PATIENCE), return_exceptions=True)
            assert reader.at_eof() or reader.exception()
        writer.transport.abort()

    async def everyone():
        half = json.dumps({"type": "audio-chunk", "data": FORM, "payload_length": 999}).encode() + b"\n12"
        return await asyncio.gather(
            answer(port, Transcribe(), speech("zoom in", seed=seed)),
            answer(port, Transcribe(), speech("computer", "left", seed=seed), 48_000),
            answer(port, Detect(["computer"]), speech("stop", "computer", seed=seed)),
            answer(port, Detect(), speech("stop", seed=seed)),
            answer(port, Detect(), speech("right", seed=seed)),
            answer(port, Transcribe(), np.random.default_rng(seed).normal(0, 0.05, 32_000)),
            answer(port, Transcribe(), np.zeros(0)),
            misbehave(half, drop=True),
            *map(misbehave, RUBBISH),
        )

    events = asyncio.run(everyone())[:7]
    assert [(event.type, event.data.get("text", event.data.get("name"))) for event in events] == [
        *[
            ("transcript", "zoom in"),
            ("transcript", "left"),
            ("detection", "computer"),
            ("detection", "stop"),
        ],
        *[("not-detected", None), ("transcript", ""), ("transcript", "")],
    ]
    end = say(["stop", "computer"], seed, pause=1.0, margin=1.0).words[-1].end
    assert events[2].data["timestamp"] == pytest.approx(1000 * end, abs=300)


def test_an_unknown_wake_word_is_an_error(service):
    event = asyncio.run(answer(service[0], Detect(["left"]), np.zeros(0)))
    assert event.type == "error" and "no wake word 'left'" in event.data["text"]


def test_it_serves_a_retrained_model(service):
    port, path = service
    assert asyncio.run(answer(port, Transcribe(), speech("up"))).data["text"] == "up"
    lipvox.remove(lipvox.Model.load(path), ["up"]).save(path)
    wait_for(lambda: asyncio.run(answer(port, Transcribe(), speech("up"))).data["text"] != "up")


def test_discovery_announces_the_port_but_never_loopback(monkeypatch):
    zeroconf = Mock(async_register_service=AsyncMock())
    monkeypatch.setattr("wyoming.zeroconf.AsyncZeroconf", lambda: zeroconf)
    asyncio.run(server.announce("127.0.0.1", 10300))
    (record,) = zeroconf.async_register_service.call_args.args
    assert (record.type, record.port) == ("_wyoming._tcp.local.", 10300)
    for uri, message in ("tcp://127.0.0.1:0", "others can reach"), ("unix:///notes.txt", "write tcp://"):
        with pytest.raises(lipvox.LipvoxError, match=message):
            asyncio.run(server.serve(None, uri, discovery=True))


def test_a_stop_that_comes_while_a_connection_is_being_freed_is_not_lost():
    class Connection:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    async def serving():
        Connection()
        await asyncio.sleep(5)

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            _until_stopped(serving())
    finally:
        signal.signal(signal.SIGTERM, before)
