"""Draws docs/browse.svg. Run it from the top of the clone."""

import asyncio
import re
from pathlib import Path

from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.cli._commands.inspecting.browse import browsing
from dynproto.cli._reading import Reading

KEYS = ["/", *"graph.initializer[0].name", "enter"]


async def screenshot():
    reading = Reading((), (), "onnx.ModelProto", None, False, False, DEFAULT_DEPTH)
    with browsing("examples/tiny.onnx", reading, is_raw=False) as browser:
        async with browser.run_test(size=(110, 20)) as pilot:
            await pilot.press(*KEYS)
            await pilot.pause()
            return browser.export_screenshot(simplify=True)


def self_contained(svg):
    """Leave out the fonts, which are on the web, and what draws nothing."""
    svg = re.sub(
        r"(?s)@font-face \{.*?\}|<!--.*?-->|<clipPath id=\"\S+-line-.*?</clipPath>", "", svg
    )
    svg = re.sub(r' clip-path="\S+-line-\d+\)"|terminal-\d+-', "", svg)
    svg = re.sub(r"<text[^>]*>(?:&#160;|\s)*</text>", "", svg)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ')
    return re.sub(r"\s+", " ", svg.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas")) + "\n"


if __name__ == "__main__":
    Path("docs/browse.svg").write_text(self_contained(asyncio.run(screenshot())), encoding="utf-8")
