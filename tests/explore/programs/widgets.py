"""One Textual widget, which the argument names."""

import sys

from textual.app import App, ComposeResult
from textual.widgets import Input, OptionList, TextArea


class Widgets(App[None]):
    def compose(self) -> ComposeResult:
        if sys.argv[1] == "input":
            yield Input()
        elif sys.argv[1] == "options":
            yield OptionList(*(f"Option {number}" for number in range(40)))
        elif sys.argv[1] == "wrapped":
            yield TextArea("A long line of plain words that has to wrap. " * 5)
        else:
            yield TextArea()


Widgets().run()
