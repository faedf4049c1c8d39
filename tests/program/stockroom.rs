//! A full-screen program with planted bugs, for `explore` to find. Its fixed twin has none, but keeps what only looks
//! like one: an exit code of 3, a traceback in its help, and a slow operation. `EDITS` lists changes for `compare`
//! to find, of which `look` is a new title, pointer and theme.

use std::io::{self, Write};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, MouseButton, MouseEventKind};
use crossterm::terminal;

const ENTER_SCREEN: &str = "\x1b[?1049h\x1b[?1000h\x1b[?1006h\x1b[?25l";
const LEAVE_SCREEN: &str = "\x1b[?25h\x1b[?1000l\x1b[?1049l";

#[derive(Default)]
struct App {
    is_fixed: bool,
    items: Vec<String>,
    options: [bool; 3],
    message: String,
}

fn has_edit(name: &str) -> bool {
    std::env::var("EDITS").is_ok_and(|edits| edits.split(',').any(|edit| edit == name))
}

fn edited<T>(name: &str, usual: T, other: T) -> T {
    if has_edit(name) { other } else { usual }
}

fn leave(code: i32) -> ! {
    print!("{LEAVE_SCREEN}");
    let _ = (io::stdout().flush(), terminal::disable_raw_mode());
    std::process::exit(code)
}

fn next_event() -> Event {
    event::read().unwrap_or_else(|_| leave(1))
}

fn next_key() -> Option<KeyCode> {
    next_event()
        .as_key_press_event()
        .filter(|key| (key.modifiers - event::KeyModifiers::SHIFT).is_empty())
        .map(|key| key.code)
}

impl App {
    /// Each caller is a place of its own.
    #[track_caller]
    fn bug(&self, name: &str, is_met: bool) {
        assert!(self.is_fixed || !is_met, "planted bug: {name}");
    }

    fn draw(&self, title: &str, body: &str, keys: &str) {
        let screen = format!(
            "\x1b[H\x1b[2J{}: {title}\n\n{body}\n\n{}\n{}{keys}\x1b[0m",
            edited("look", "Stockroom", "Depot"),
            self.message,
            edited("look", "", "\x1b[2m")
        );
        print!("{}", screen.replace('\n', "\r\n"));
        let _ = io::stdout().flush();
    }

    fn menu(&mut self, title: &str, entries: &[&str]) -> Option<usize> {
        let mut selected = 0;
        loop {
            let row = |(index, entry)| {
                if index == selected {
                    format!(
                        "{} {entry}\x1b[0m",
                        edited("look", "\x1b[7m>", "\x1b[1;35m→")
                    )
                } else {
                    format!("  {entry}")
                }
            };
            self.draw(
                title,
                &entries
                    .iter()
                    .enumerate()
                    .map(row)
                    .collect::<Vec<_>>()
                    .join("\n"),
                "arrows move  enter choose  esc back",
            );
            let key = next_key();
            self.message.clear();
            match key {
                Some(KeyCode::Down) => selected = (selected + 1).min(entries.len() - 1),
                Some(KeyCode::Up) if selected == 0 && has_edit("wrap") => {
                    selected = entries.len() - 1
                }
                Some(KeyCode::Up) => selected = selected.saturating_sub(1),
                Some(KeyCode::Enter) => return Some(selected),
                Some(KeyCode::Esc) => return None,
                _ => {}
            }
        }
    }

    fn ask(&mut self, title: &str, question: &str) -> Option<String> {
        let mut answer = String::new();
        loop {
            self.draw(
                title,
                &format!("{question} {answer}"),
                "enter accept  esc cancel",
            );
            match next_key() {
                Some(KeyCode::Char(character)) if answer.len() < 200 => answer.push(character),
                Some(KeyCode::Backspace) if has_edit("erase") => answer.clear(),
                Some(KeyCode::Backspace) => _ = answer.pop(),
                Some(KeyCode::Enter) => return Some(answer),
                Some(KeyCode::Esc) => return None,
                _ => {}
            }
        }
    }

    /// Only the mouse works them.
    fn buttons(&mut self, title: &str, labels: &[&str]) -> Option<usize> {
        const WIDTH: usize = 14;
        loop {
            self.draw(
                title,
                &labels
                    .iter()
                    .map(|label| format!("{:WIDTH$}", format!("[ {label} ]")))
                    .collect::<String>(),
                "esc back",
            );
            match next_event() {
                Event::Mouse(click)
                    if click.kind == MouseEventKind::Down(MouseButton::Left) && click.row == 2 =>
                {
                    let (index, offset) = (
                        usize::from(click.column) / WIDTH,
                        usize::from(click.column) % WIDTH,
                    );
                    if labels
                        .get(index)
                        .is_some_and(|label| offset < label.len() + 4)
                    {
                        return Some(index);
                    }
                }
                Event::Key(key) if key.code == KeyCode::Esc => return None,
                _ => {}
            }
        }
    }

    fn items(&mut self) -> Option<()> {
        loop {
            self.draw(
                "Items",
                &self.items.join("\n"),
                "[a] add  [d] delete  [r] rename  esc back",
            );
            match next_key() {
                Some(KeyCode::Char('a')) if self.items.len() < 9 => {
                    let name = self.ask("New item", "Name:")?;
                    let quantity = self.ask("New item", "Quantity in a box:")?.parse::<u32>();
                    self.bug("quantity of zero", quantity == Ok(0));
                    self.items.extend(quantity.ok().map(|_| name));
                }
                Some(KeyCode::Char('d')) => {
                    self.draw("Delete", "Remove the last item? (y/n)", "");
                    if next_key() == Some(KeyCode::Char('y')) {
                        let last = self.items.len().saturating_sub(1);
                        if has_edit("delete") && last > 0 {
                            self.items.swap(0, last);
                        }
                        self.items.pop();
                    }
                }
                Some(KeyCode::Char('r')) => {
                    self.bug("renaming in an empty list", self.items.is_empty());
                    let name = self.ask("Rename", "Call it:")?;
                    self.bug(
                        "a name cut inside a character",
                        !name.is_char_boundary(name.len().min(1)),
                    );
                    self.items
                        .iter_mut()
                        .take(edited("rename", 1, 2))
                        .for_each(|first| first.clone_from(&name));
                }
                Some(KeyCode::Esc) => return None,
                _ => {}
            }
        }
    }

    fn orders(&mut self) -> Option<()> {
        match self.menu("Orders", &["Shipped", "Open", "Archive"])? {
            0 => {
                self.message = edited(
                    "message",
                    "Nothing was shipped today.",
                    "Nothing was sold today.",
                )
                .into()
            }
            1 => {
                if self.menu(
                    "Open order",
                    &["Print label", "Mark as paid", "Give discount"],
                )? == 2
                {
                    let percent = self.ask("Discount", "Percent (0-100):")?.parse::<u32>();
                    self.bug(
                        "discount above the price",
                        percent.is_ok_and(|percent| percent > 100),
                    );
                }
            }
            _ => {
                if self.menu("Archive", &["Browse", "Empty the archive"])? == 1 {
                    let word = self.ask("Are you sure?", "Type PURGE to go on:")?;
                    self.bug("purge", word == "PURGE");
                }
            }
        }
        None
    }

    fn reports(&mut self) -> Option<()> {
        if self.buttons("Reports", &["Recount", "Export"])? == 0 {
            self.draw("Reports", "Counting the shelves", "");
            std::thread::sleep(Duration::from_millis(1_200));
        } else if self.buttons("Export", &["Chart", "Table"])? == 1 {
            let name = self.ask("Table", "File name:")?;
            self.bug("long file name", name.len() > 64);
        } else {
            let mut zoom = 1;
            while self.buttons(&format!("Chart at zoom {zoom}"), &["Closer", "Done"])? == 0 {
                zoom += edited("zoom", 1, 2);
                self.bug("zoom past the data", zoom > 4);
            }
        }
        None
    }

    fn appearance(&mut self) -> Option<()> {
        loop {
            let option =
                |(name, is_on): (&str, bool)| format!("[{}] {name}", if is_on { 'x' } else { ' ' });
            let options: Vec<_> = ["Compact", "Colours", "Borders"]
                .into_iter()
                .zip(self.options)
                .map(option)
                .collect();
            match self.menu(
                "Appearance",
                &[&options[0], &options[1], &options[2], "Preview"],
            )? {
                3 => self.bug("borders with no room", self.options[0] && self.options[2]),
                index => self.options[edited("toggle", index, index.min(1))] ^= true,
            }
        }
    }

    fn settings(&mut self) -> Option<()> {
        if self.menu("Settings", &["Appearance", "Maintenance"])? == 0 {
            return self.appearance();
        }
        match self.menu(
            "Maintenance",
            &["Check the disk", "Rebuild the index", "Restart"],
        )? {
            1 if !self.is_fixed => loop {
                std::thread::sleep(Duration::from_secs(1));
            },
            2 if !self.is_fixed => std::process::exit(0),
            2 => leave(0),
            _ => self.message = "All is well.".into(),
        }
        None
    }

    fn console(&mut self) -> Option<()> {
        loop {
            let line = self.ask("Console", "Command (try help):")?;
            self.message = match line.split(' ').collect::<Vec<_>>()[..] {
                ["help"] => {
                    "show N   print one item\nlogin    for service staff\nback     leave".into()
                }
                ["show", number] => {
                    let number = number.parse::<usize>().unwrap_or(1);
                    self.bug("item past the end", number > self.items.len());
                    self.items
                        .get(number.saturating_sub(edited("show", 1, 0)))
                        .cloned()
                        .unwrap_or_default()
                }
                ["login"] if self.ask("Login", "PIN:")? == "4711" => {
                    let choice = self.menu("Service", &["Counters", "Factory reset"])?;
                    self.bug("factory reset", choice == 1);
                    String::new()
                }
                ["back"] => return None,
                _ => format!("Unknown command: {line}"),
            };
        }
    }

    fn help(&mut self) -> Option<()> {
        let is_about = self.menu("Help", &["Reporting a fault", "About"])? == 1;
        let example =
            "Send us all of this:\nthread 'main' panicked at src/main.rs:1:1:\nstockroom crashed";
        loop {
            self.bug(
                "about with no room",
                is_about && terminal::size().is_ok_and(|(_, rows)| rows < 4),
            );
            self.draw(
                "Help",
                if is_about {
                    edited(
                        "version",
                        "Version 1. The service PIN is 4711.",
                        "Version 7. The service PIN is 4711.",
                    )
                } else {
                    example
                },
                "esc back",
            );
            if next_key() == Some(KeyCode::Esc) {
                return None;
            }
        }
    }
}

pub fn run(is_fixed: bool) -> io::Result<()> {
    // crossterm spins on a terminal that has closed, so the program must end even under nohup.
    #[cfg(unix)]
    signal_hook::flag::register_conditional_shutdown(
        signal_hook::consts::SIGHUP,
        129,
        std::sync::Arc::new(true.into()),
    )?;
    terminal::enable_raw_mode()?;
    print!("{ENTER_SCREEN}");
    let mut app = App {
        is_fixed,
        items: ["Bolts", "Nuts", "Washers"].map(String::from).into(),
        ..App::default()
    };
    loop {
        match app.menu(
            "Main menu",
            &[
                "Items", "Orders", "Reports", "Settings", "Console", "Help", "Quit",
            ],
        ) {
            Some(0) => app.items(),
            Some(1) => app.orders(),
            Some(2) => app.reports(),
            Some(3) => app.settings(),
            Some(4) => app.console(),
            Some(5) => app.help(),
            Some(_) => leave(edited("exit", 3, 4)),
            None => None,
        };
    }
}
