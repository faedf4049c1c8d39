//! A list in a frame. With the argument `bad`, `x` makes it panic, and with `bad-late` 50 ms later.

use ratatui::crossterm::event::{self, Event, KeyCode};
use ratatui::widgets::{Block, List, ListState};

fn main() -> std::io::Result<()> {
    let mode = std::env::args().nth(1).unwrap_or_default();
    let (mut terminal, mut state) = (ratatui::init(), ListState::default().with_selected(Some(0)));
    let list = List::new((0..50).map(|number| format!("item {number}")))
        .block(Block::bordered().title("ready"))
        .highlight_symbol("> ");
    loop {
        terminal.draw(|frame| frame.render_stateful_widget(&list, frame.area(), &mut state))?;
        let Event::Key(key) = event::read()? else {
            continue;
        };
        match key.code {
            KeyCode::Down => state.select_next(),
            KeyCode::Char('x') => {
                if mode.ends_with("late") {
                    event::poll(std::time::Duration::from_millis(50))?;
                }
                assert!(!mode.starts_with("bad"));
            }
            KeyCode::Char('q') => break,
            _ => {}
        }
    }
    ratatui::restore();
    Ok(())
}
