"""A Textual program that raises on the key x if its argument starts with "bad", 50 ms later if it ends in "late"."""

import asyncio
import sys

from textual.app import App, ComposeResult
from textual.widgets import Label

MODE = sys.argv[1]


def answer() -> None:
    if MODE.startswith("bad"):
        raise ValueError("no answer")


class Raises(App[None]):
    def compose(self) -> ComposeResult:
        yield Label("ready")

    async def answer_later(self) -> None:
        await asyncio.sleep(0.05)
        answer()

    def key_x(self) -> None:
        if MODE.endswith("late"):
            self.run_worker(self.answer_later())
        else:
            answer()


Raises().run()
