"""`dynproto browse`, driven by Textual's pilot, and once on a terminal."""

import asyncio
import os
import subprocess
from contextlib import asynccontextmanager

import click
import pytest
from textual.events import Paste

from dynproto.cli._commands.inspecting.browse import browsing, command
from dynproto.cli._output import Audience
from dynproto.cli._reading import Reading
from tests.cli.running import COMMAND, MODEL, call, saved

SCHEMA = """
syntax = "proto3";
message Note {
  // [b]Short[/b].
  string title = 1;
  repeated Note replies = 2;
  map<string, int32> votes = 3;
}
"""
NOTE = ("--schema", "note.proto", "--type", "Note")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(SCHEMA, "note.proto")


class User:
    def __init__(self, pilot):
        self.pilot = pilot

    async def press(self, *keys):
        """Return what is on the screen afterwards."""
        await self.pilot.press(*keys)
        await self.pilot.pause()
        screen = self.pilot.app.screen
        return "\n".join(strip.text for strip in screen._compositor.render_strips())

    async def answer(self, key, text):
        await self.pilot.press(key)
        self.pilot.app.post_message(Paste(text))
        await self.pilot.pause()
        return await self.press("enter")

    @property
    def path(self):
        return self.pilot.app.query_one("PartTree").cursor_node.data.path


@asynccontextmanager
async def browse(*arguments):
    options = command.make_context("browse", list(map(str, arguments))).params
    file, is_raw = options.pop("file"), options.pop("raw")
    with browsing(file, Reading(**options, audience=Audience.PERSON), is_raw=is_raw) as app:
        async with app.run_test(size=(120, 30)) as pilot:
            yield User(pilot)


def piloted(test):
    return lambda: asyncio.run(test())


@piloted
async def test_the_tree_opens_lazily_and_shows_sizes_bytes_and_comments():
    async with browse(saved(b"\x0a\x02hi\x12\x04\x0a\x02yo"), *NOTE) as user:
        screen = await user.press("down")
        assert "'yo'" not in screen
        assert "4 B ████  " in screen
        assert "[b]Short[/b]." in screen
        assert "00000000  0a 02 68 69   " in screen
        screen = await user.press("down", "right", "right", "enter", "down")
        assert user.path == "replies[0].title"
        assert "00000006  0a 02 79 6f   " in screen
        assert "title  'yo'" not in await user.press("left", "left")


@piloted
async def test_a_search_opens_pages_and_goes_through_the_matches():
    data = b"\x12\x00" * 250 + b"\x12\x03\x0a\x01a\x12\x03\x0a\x01b"
    async with browse(saved(data), *NOTE) as user:
        screen = await user.answer("/", "title")
        assert (user.path, "match 1 of 2" in screen) == ("replies[250].title", True)
        assert "title  'a'" in screen
        await user.press("n")
        assert user.path == "replies[251].title"
        assert "did you mean 'replies'" in await user.answer("/", "replys[0]")
        assert user.path == "replies[251].title"


@piloted
async def test_a_stream_is_stepped_through_past_a_damaged_message():
    data = b"\x03\x0a\x01a" + b"\x03\x0a\x01b" + b"\x04\x0a\x01c\x0f" + b"\x03\x0a\x01d"
    with pytest.raises(click.ClickException, match="message 3"):  # noqa: PT012
        async with browse(saved(data), "--delimited", *NOTE) as user:
            screen = await user.press("down", "]")
            assert (user.path, "message 2 of 3 or more" in screen) == ("title", True)
            assert "00000005  0a 01 62" in screen
            screen = await user.press("]")
            assert "title  'c'" in screen
            assert "wire type 7" in screen
            assert "message 4 of 4 " in await user.answer("g", "99")
            assert "title  'c'" in await user.press("[")


@piloted
async def test_a_cut_off_file_is_shown_with_no_schema():
    with pytest.raises(click.ClickException, match="cut off"):  # noqa: PT012
        async with browse(saved(MODEL.read_bytes()[:-30]), "--raw") as user:
            screen = await user.answer("/", "7.1")
            assert user.path == "7.1"
            assert "the data was cut off" in screen


@piloted
async def test_text_is_neither_markup_nor_an_escape():
    text = r"[red]a[/]\u001b[2J\u009b"
    name = saved(f'{{"title": "{text * 9}", "votes": {{"{text}": 1}}}}', "[b]\x1b.json")
    async with browse(name, *NOTE) as user:
        screens = [await user.press("down"), await user.answer("/", "votes[*]")]
        screens.append(await user.answer("/", "[/red]"))
    assert all(screen.replace("\n", "").isprintable() for screen in screens)
    assert r"[b]\u001b.json" in screens[0]
    assert r"title  '[red]a[/]\x1b[2J\x9b" in screens[0]
    assert f'votes["{text}"]' in screens[1]
    assert "'[/red]'" in screens[2]


def test_it_needs_a_terminal():
    done = call("browse", MODEL)
    assert (done.status, "needs a terminal" in done.remarks) == (2, True)


@pytest.mark.skipif(os.name == "nt", reason="no pseudo-terminals")
def test_it_runs_on_a_terminal_until_q():
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*COMMAND, "browse", MODEL], **streams) as process:
        os.close(theirs)
        for sign, keys in ((b"ir_version", b"q"), (b"\x1b[?1049l", b"")):
            screen = b""
            while sign not in screen:
                screen += os.read(ours, 65536)
            os.write(ours, keys)
    os.close(ours)
    assert process.returncode == 0
