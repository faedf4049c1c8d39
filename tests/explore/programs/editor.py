"""A text area, with more lines in the application's clipboard than fit on the screen."""

from textual.app import App, ComposeResult
from textual.widgets import TextArea


class Editor(App[None]):
    def compose(self) -> ComposeResult:
        yield TextArea("hello")

    def on_mount(self) -> None:
        self.copy_to_clipboard("line\n" * 48)


Editor().run()
