"""What `lipvox serve` admits and refuses, and its work without a browser. All is on loopback."""

import asyncio
import base64
import io
import ssl
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import takewhile

import aiohttp
import numpy as np
import pytest
from aiohttp.test_utils import TestClient, TestServer
from PIL import Image

import lipvox
from lipvox.apps.record.filing import Cut
from lipvox.apps.web import journal, routes, server
from lipvox.apps.web.feeds import BrowserFeed
from lipvox.apps.web.teacher import Teacher
from lipvox.apps.web.workspace import Workspace
from lipvox.language.grammar import parse_grammar
from lipvox.media.files import has_pictures
from lipvox.media.sources import Playback
from lipvox.talker.takes import say, write_takes
from live_rigs import PATIENCE
from page_rig import served
from talker_model import talker_model as talker_model

RECORD = {"task": "record", "words": ["left"], "redo": None, "host": False, "camera": False, "rate": 16_000}
LISTEN = RECORD | {"task": "listen", "sensitivity": 0.5}


@asynccontextmanager
async def page(folder, devices=None):
    workspace = Workspace(folder / "words")
    teacher = Teacher(workspace, folder / "words.lipvox", lipvox.Options(pretrained=False))
    app = routes.application(workspace, teacher, devices, None)
    async with asyncio.timeout(PATIENCE), TestClient(TestServer(app, host="127.0.0.1")) as client:
        client.session.headers["Origin"] = str(client.make_url("")).rstrip("/")
        yield client


async def ask(client, name, **body):
    response = await client.post(f"/api/{name}", json=body)
    return await response.json() if response.ok else await response.text()


def in_a_page(test):
    """Runs an async test with a client of the page for `tmp_path`."""

    def run(tmp_path, talker_model):
        async def main():
            async with page(tmp_path) as client:
                await test(client, tmp_path, talker_model)

        asyncio.run(main())

    return run


def jpeg(bgr):
    Image.fromarray(bgr[..., ::-1]).save(file := io.BytesIO(), "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()


async def speak(client, wish, take, until):
    """The messages up to the first of the kind `until`. A take of None sends nothing."""
    async with client.ws_connect("/api/live") as socket:
        await socket.send_json(wish)
        for chunk in (take.chunks() if wish["camera"] else take.sounds()) if take else ():
            if isinstance(chunk, lipvox.Sound):
                await socket.send_bytes((chunk.samples * 32767).astype("<i2").tobytes())
            else:
                await socket.send_str(jpeg(chunk.bgr()))
        messages = [await socket.receive_json()]
        while messages[-1]["kind"] != until:
            messages.append(await socket.receive_json())
        return messages


@in_a_page
async def test_other_sites_and_names_are_refused(client, *_):
    own = client.session.headers.pop("Origin")
    assert (await client.get("/")).ok and (await client.get("/", headers={"Host": "localhost:9"})).ok
    assert "frame-ancestors 'none'" in (await client.get("/")).headers["Content-Security-Policy"]
    for host in "other.example", "127.0.0.1.other.example", "a b:c":
        assert (await client.get("/", headers={"Host": host})).status in (400, 403)
    assert (await client.get("/page.js", headers={"Sec-Fetch-Site": "cross-site"})).status == 403
    for origin in None, "null", "http://other.example", "http://127.0.0.1:1":
        headers = {"Origin": origin} if origin else {}
        assert (await client.post("/api/state", json={}, headers=headers)).status == 403
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await client.ws_connect("/api/live", headers=headers)
    assert (await client.post("/api/state", json={}, headers={"Origin": own})).ok


def test_https_admits_only_the_token_and_keeps_its_certificate(tmp_path):
    async def statuses(link, context):
        root = link.partition("?")[0].replace("127.0.0.1", "localhost")
        connector, jar = aiohttp.TCPConnector(ssl=context, family=2), aiohttp.CookieJar()
        async with aiohttp.ClientSession(connector=connector, cookie_jar=jar) as session:
            with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
                await session.ws_connect(f"{root}api/live", origin=root.rstrip("/"))
            urls = root, f"{root}page.js", f"{root}?token=é", f"{root}?{link.partition('?')[2]}", root
            return [(await session.get(url)).status for url in urls]

    pem, links, context = tmp_path / "lipvox/serve.pem", set(), None
    for _ in range(2):
        with served(tmp_path / "words", "--https", XDG_STATE_HOME=str(tmp_path)) as (link, messages):
            context = context or ssl.create_default_context(cafile=pem)
            assert asyncio.run(statuses(link, context)) == [401, 401, 401, 200, 200]
            assert messages.expect("█") and messages.expect("fingerprint")
            links.add(link.partition("?")[2])
    assert len(links) == 2 and not pem.stat().st_mode & 0o077


def test_any_address_but_loopback_gets_https_and_a_token(tmp_path, monkeypatch):
    def unbound(_runner, host, _port, ssl_context):
        given.append(ssl_context)
        raise OSError(0, "not bound")

    given = []
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(server.web, "TCPSite", unbound)
    with pytest.raises(lipvox.LipvoxError, match="not bound; choose another --port"):
        asyncio.run(server.serve(lambda token: given.append(token) or server.web.Application(), "0.0.0.0", 0))
    assert len(given[0]) > 20 and isinstance(given[1], ssl.SSLContext)


@in_a_page
async def test_names_never_lead_out_of_the_folder(client, folder, _):
    say("left").write(outside := folder / "private.wav")
    for word in "../out", "..", ".hidden", "a/b", str(folder / "out"), "", "a\0b", "\ud800", "x" * 201, 7:
        assert isinstance(await ask(client, "add-words", words=[word]), str)
        assert (await speak(client, RECORD | {"words": [word]}, None, "fault"))[-1]["text"]
    for name in "../private.wav", str(outside):
        for request in "take-sound", "delete-take":
            assert "no longer there" in await ask(client, request, take=name)
    await ask(client, "delete-word", word="..")
    assert sorted(path.name for path in folder.rglob("*")) == ["private.wav", "words"]


@in_a_page
async def test_uploads_have_limits(client, *_):
    assert (await client.post("/api/add-words", json={"words": ["x" * 70_000]})).status == 413
    assert (await client.post("/api/add-words", data=b"\xff{")).status == 400
    assert "send from 8,000" in (await speak(client, RECORD | {"rate": 1}, None, "fault"))[-1]["text"]
    for picture in jpeg(np.zeros((1300, 1300, 3), np.uint8)), "AAAA", "":
        async with client.ws_connect("/api/live") as socket:
            await socket.send_json(RECORD | {"camera": True})
            assert await socket.receive_json() == {"kind": "ready"}
            await socket.send_str(picture)
            assert "not a JPEG of at most 1,280 x 1,280" in (await socket.receive_json())["text"]
    async with client.ws_connect("/api/live") as socket:
        await socket.send_json(RECORD)
        await socket.receive_json()
        await socket.send_bytes(bytes(1_000_002))
        assert (await socket.receive()).type is not aiohttp.WSMsgType.TEXT


@in_a_page
async def test_a_take_is_replaced_only_once_its_redo_is_saved(client, folder, _):
    old, other = write_takes(folder / "words", ["left"], 2, suffix=".wav")
    redo = RECORD | {"redo": f"left/{old.name}", "camera": True}
    await speak(client, redo, replace(say("left", 5), samples=say("left", 5).samples[:8000]), "prompt")
    assert {*(folder / "words/left").iterdir()} == {old, other}
    messages = await speak(client, redo, say("left", 5, margin=1.0), "done")
    (new,) = {*(folder / "words/left").iterdir()} - {other}
    assert new != old and has_pictures(new)
    left, top, width, height = [message["mouth"] for message in messages if "mouth" in message][-1]
    assert left < 0.5 < left + width and 0.4 < top < top + height < 1


def test_a_host_that_falls_behind_gets_fewer_pictures_and_all_the_sound():
    def rates(seconds_fed_at_once):
        feed = BrowserFeed(16_000, True, lambda: None)
        for _ in range(round(50 * seconds_fed_at_once)):
            feed.feed(bytes(640), is_picture=False)
            feed.feed(base64.b64decode(jpeg(np.zeros((16, 16, 3), np.uint8))), is_picture=True)
        chunks = list(takewhile(lambda chunk: chunk.time < 0.4, feed.chunks()))
        sound = sum(len(chunk.samples) for chunk in chunks if isinstance(chunk, lipvox.Sound))
        return sound / 0.4, sum(isinstance(chunk, lipvox.Picture) for chunk in chunks) / 0.4

    assert rates(0.5) == (16_000, pytest.approx(50, abs=3)) and rates(2) == (16_000, pytest.approx(12, abs=3))


@in_a_page
async def test_sound_is_kept_only_while_asked_and_a_mark_can_be_changed(client, folder, model):
    (folder / "words.lipvox").write_bytes(model.read_bytes())
    speech, wish = say("stop", 77, margin=1.5), LISTEN | {"camera": True}
    await speak(client, wish, speech, "heard")
    await ask(client, "keep", on=True)
    await speak(client, wish, speech, "changed")
    kept, unkept = (await ask(client, "state"))["events"]
    assert (kept["label"], kept["streams"], kept["is_kept"]) == ("stop", ["audio", "video"], True)
    assert "not kept" in await ask(client, "mark", id=unkept["id"], word="stop")
    assert not list((folder / "words").iterdir())
    for word in "left", None, "stop":
        await ask(client, "mark", id=kept["id"], word=word)
    (take,) = (folder / "words").rglob("*.mkv")
    assert lipvox.Recogniser(lipvox.Model.load(model)).recognise(take).label == take.parent.name == "stop"
    await ask(client, "keep", on=False)
    assert "not kept" in await ask(client, "event-sound", id=kept["id"])


def test_kept_events_stay_within_their_cap():
    events, heard = journal.Journal(), lipvox.Heard("go", 0, 0, 1, 1, (), None, ())
    events.keep(True)
    cut = Cut(0, np.zeros(0, np.float32), ".wav", bytes(journal.MOST_BYTES // 4))
    for _ in range(journal.MOST_EVENTS + 5):
        events.attach(events.add(lipvox.Candidate(heard, None, ())), cut)
    kept = [event["is_kept"] for event in events.state()["events"]]
    assert kept == [True] * 4 + [False] * (journal.MOST_EVENTS - 4)


def test_the_hosts_devices_record_and_show_their_picture(tmp_path):
    class Devices(Playback):
        live = True

    async def main():
        async with page(tmp_path, lambda camera: Devices(tmp_path / "room.mkv", pictures=camera)) as client:
            return await speak(client, RECORD | {"host": True, "camera": True}, None, "changed")

    say("left", margin=1.0).write(tmp_path / "room.mkv")
    assert any("picture" in message for message in asyncio.run(main()))
    assert has_pictures(tmp_path / "words/left/01.mkv")


@in_a_page
async def test_training_names_alike_words_and_spares_a_model_it_could_not_make(client, folder, model):
    assert "no takes yet" in await ask(client, "train")
    write_takes(folder / "words", ["left", "zoom in"], 4, suffix=".wav")
    write_takes(folder / "more", ["left"], 4, seed=1, suffix=".wav")[0].parent.rename(folder / "words/twin")
    replace(lipvox.Model.load(model), grammar=parse_grammar("left")).save(folder / "words.lipvox")
    assert "options that this page lacks" in await ask(client, "train")
    (folder / "words.lipvox").unlink()
    await ask(client, "train")
    while (state := await ask(client, "state"))["training"]:
        await asyncio.sleep(0.2)
    assert state["model"]["alike"] == [["left", "twin"]] and not state["model"]["is_stale"]
    assert state["model"]["weak"] and "zoom in" not in state["model"]["weak"]
