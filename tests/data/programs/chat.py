"""A Textual program in which Enter sends and Shift+Enter does not."""

from textual.app import App, ComposeResult
from textual.events import Key
from textual.widgets import Label

EMOJI = ["👩‍💻", "❤️", "👍🏽", "🇯🇵"]


class Chat(App[None]):
    seen = 0

    def compose(self) -> ComposeResult:
        for emoji in EMOJI:
            yield Label(f"{emoji} seen=0 times")
        yield Label("👩‍💻 never redrawn")
        yield Label("key=none", id="key")

    def on_key(self, event: Key) -> None:
        if event.key == "q":
            self.exit()
        # With the kitty keyboard protocol, Shift has a press of its own.
        if event.key.endswith("_shift"):
            return
        self.seen += 1
        for emoji, label in zip(EMOJI, self.query(Label)):
            label.update(f"{emoji} seen={self.seen} times")
        self.query_one("#key", Label).update(f"key={event.key}")


Chat().run()
