"""The page in real Chromium, as a new user meets it. LIPVOX_SCREENSHOTS names a folder for pictures of it."""

import os
import time

import pytest
from playwright.sync_api import expect

import lipvox
from lipvox.media.files import has_pictures
from lipvox.talker.takes import write_takes
from live_rigs import free_port
from page_rig import Talker, chromium, new_page, served

#: What is typed, and what is said for it.
WORDS = {"<i>left": "left", "تكبير": "zoom in", "computer": "computer"}


@pytest.fixture(scope="module")
def talker(tmp_path_factory):
    return Talker(tmp_path_factory.mktemp("devices"))


@pytest.fixture(scope="module")
def browser(talker):
    with chromium(talker) as browser:
        yield browser


def press(place, name):
    place.get_by_role("button", name=name, exact=True).first.click()


def look(page, name):
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if folder := os.environ.get("LIPVOX_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}-{width}.png")


def row(page, word):
    return page.get_by_role("listitem", name=word, exact=True)


@pytest.mark.parametrize(
    ("width", "camera"),
    [(1180, True), pytest.param(360, False, marks=pytest.mark.slow)],
    ids=["desktop", "phone"],
)
def test_a_new_user_teaches_tries_and_corrects(browser, talker, tmp_path, width, camera):
    folder, port, model = tmp_path / "words", free_port(), tmp_path / "words.lipvox"

    with new_page(browser, width, permissions=["microphone", "camera"], is_mobile=width < 500) as page:
        with served(folder, port=port) as (link, _):
            began = time.monotonic()
            page.goto(link)
            page.get_by_label("camera, to read lips").set_checked(camera)
            look(page, "empty")
            page.get_by_label("New words").fill(", ".join(WORDS))
            press(page, "Add")
            for typed, said in WORDS.items():
                talker.says(said, seen=camera)
                press(row(page, typed), "Record")
                expect(page.locator("#word")).to_have_text(typed)
                expect(page.locator("#mouth" if camera else "#meter")).to_be_visible()
                expect(page.locator("#stage")).to_be_hidden()
                expect(row(page, typed).get_by_role("button", name="Play take")).to_have_count(5)
            press(page, "Train")
            expect(page.get_by_role("progressbar")).to_be_visible()
            # A busy computer drops too many pictures to learn lips from, but each take has some.
            expect(page.locator("#model")).to_contain_text("3 words, by sound")
            assert {has_pictures(take.path) for take in lipvox.read_takes(folder)} == {camera}

            talker.says(list(WORDS.values()), seed=9, seen=camera)
            page.get_by_label("Keep what is heard").check()
            press(page, "Listen")
            hits = page.locator("#events .hit")
            expect(hits.first).to_be_visible()
            print(f"from an empty folder to the first command: {time.monotonic() - began:.0f} s")
            for typed in WORDS:
                expect(hits.filter(has=page.locator("strong", has_text=typed)).first).to_be_visible()
            look(page, "listening")
            press(page, "Stop")

            talker.says("right", seen=camera)  # which it was never taught
            page.get_by_label("Sensitivity").fill("1")
            before = page.locator("#events li").count()
            press(page, "Listen")
            expect(page.locator("#events li").nth(before + 2)).to_be_visible()
            press(page, "Stop")
            page.get_by_label("Sensitivity").fill("0")
            # A busy browser drops sound. The hiss between two gaps is an event too, with nothing to learn.
            mistake = max(
                page.locator("#events li").all()[1:3],
                key=lambda event: event.locator("meter").evaluate("meter => meter.value"),
            )
            expect(page.locator("#events")).to_contain_text("would be missed at this sensitivity")
            press(mistake, "No command")
            expect(page.locator("#events")).to_contain_text("Saved as no command")
            first = model.read_bytes()
            press(page, "Train again")
            expect(page.locator("#go-back")).to_be_visible()
            look(page, "corrected")
            assert any(not word.is_command for word in lipvox.Model.load(model).words)
            press(page, "Listen")
            expect(page.locator("#lead")).to_contain_text("Listening")

        expect(page.locator("#offline")).to_contain_text("Check that “lipvox serve” is running")
        expect(page.locator("#stage")).to_be_hidden()
        look(page, "lost")
        with served(folder, port=port):
            expect(page.locator("#offline")).to_be_hidden()
            page.reload()
            expect(page.locator("#model")).to_contain_text("In a test on your takes")
            expect(page.get_by_role("button", name="Play take")).to_have_count(16)
            expect(page.get_by_label("Keep what is heard")).not_to_be_checked()
            with page.expect_response("**/take-sound") as played:
                press(row(page, "computer"), "Play take 2")
            assert played.value.ok
            press(page, "Delete take")
            press(page, "Go back to the model before")
            expect(page.locator("#model")).to_contain_text("The takes have changed")
            expect(row(page, "computer")).to_contain_text("4 of 5 takes")
            expect(page.locator("#notice")).to_be_hidden()
            look(page, "restarted")
    assert model.read_bytes() == first and {take.label for take in lipvox.read_takes(folder)} == set(WORDS)


def test_a_browser_that_is_always_behind_records_lips_for_the_default_models(browser, talker, tmp_path):
    """Every block of sound reaches this page 0.2 s late, as it does on a busy computer."""
    late = """{
        const { set } = Object.getOwnPropertyDescriptor(MessagePort.prototype, "onmessage");
        Object.defineProperty(MessagePort.prototype, "onmessage", {
            set(handle) { set.call(this, (event) => setTimeout(handle, 200, event)); },
        });
    }"""
    talker.says("computer", seen=True)
    write_takes(tmp_path / "words", ["computer"], 4, seed=1)
    with served(tmp_path / "words", pretrained=True) as (link, _):
        with new_page(browser, 800, permissions=["microphone", "camera"]) as page:
            page.add_init_script(late)
            page.goto(link)
            page.get_by_label("camera, to read lips").check()
            press(page, "Record")
            expect(page.get_by_role("button", name="Play take")).to_have_count(5)
    options = lipvox.Options(streams="video")
    assert not lipvox.train(tmp_path / "words", options).report.left_out


def test_a_denied_microphone_says_what_to_do_behind_https_too(browser, tmp_path):
    with served(tmp_path / "words", "--https", XDG_STATE_HOME=str(tmp_path)) as (link, _):
        with new_page(browser, 360, ignore_https_errors=True, color_scheme="dark") as page:
            page.goto(link)
            assert "token" not in page.url
            page.get_by_label("New words").fill("left")
            press(page, "Add")
            press(page, "Record all")
            expect(page.locator("#notice")).to_contain_text("is blocked. Allow it in the site settings")
            look(page, "denied")
