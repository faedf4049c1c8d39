"""A small Textual application for the recipe."""

from pathlib import Path

from textual.app import App, ComposeResult
from textual.widgets import Button, Header, Label, OptionList


class Tasks(App[None]):
    BINDINGS = (("q", "quit"),)  # type: ignore[assignment]
    CSS = "OptionList:focus > .option-list--option-highlighted { background: #ff8700; }"

    def compose(self) -> ComposeResult:
        yield Header(show_clock=True)
        yield OptionList("Water the plants", "Write the report")
        yield Button("Save")
        yield Label("Nothing chosen")

    def on_button_pressed(self) -> None:
        task = self.query_one(OptionList).highlighted_option
        if task is not None:
            Path("today.txt").write_text(f"{task.prompt}\n")
            self.query_one(Label).update("Written to today.txt")


Tasks().run()
