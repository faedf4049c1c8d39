"""A Textual text area with one line that wraps."""

from textual.app import App, ComposeResult
from textual.widgets import TextArea


class Area(App[None]):
    def compose(self) -> ComposeResult:
        yield TextArea("A long line of plain words that has to wrap. " * 5)


Area().run()
