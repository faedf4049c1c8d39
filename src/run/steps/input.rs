//! The steps that send something to the target. Each waits for its reader first, and is encoded only then, when the
//! target has set its modes.

use std::time::Duration;

use unicode_segmentation::UnicodeSegmentation;

use super::Attempt;
use crate::results::Category;
use crate::run::proof::assertions_among;
use crate::run::terminal::Change;
use crate::run::waits::Condition;
use crate::run::{RunError, Session};
use crate::screen::{self, BoxError, Window};
use crate::spec::Keys;
use crate::spec::{Mouse, Place, Search, Weakness, index_of};
use crate::terminal::{Frame, Key, KeyCode, Modes, MouseError, Size, encode_paste, encode_typed};
use crate::terminal::{KeyEvent, MouseEvent};

const REDRAW_TIME: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
enum AimError {
    #[error("the text to point at was not on the screen")]
    NoMatch,
    #[error("the text to point at had more than one match; narrow it with a region")]
    SeveralMatches,
    #[error("the cell to point at was outside its box")]
    OutsideBox,
    #[error(transparent)]
    Box(#[from] BoxError),
    #[error(transparent)]
    Protocol(#[from] MouseError),
}

/// The keys of one step. To matchers they are one input, except that each Enter is an input of its own.
#[derive(Default)]
pub(super) struct Burst {
    was_enter: Option<bool>,
}

impl Burst {
    fn next(&mut self, is_enter: bool) -> Change {
        match self.was_enter.replace(is_enter) {
            None => Change::Input,
            Some(false) if !is_enter => Change::MoreInput,
            Some(_) => Change::NextInput,
        }
    }
}

impl Attempt<'_> {
    /// Waits out the key delay, which does not count towards the deadline, and then for the reader.
    fn pace(&mut self) -> Result<(), RunError> {
        let key_delay = self
            .step
            .key_delay
            .unwrap_or(self.surroundings.header().key_delay);
        if let Some(sent_at) = self.session.display().sent_at()
            && !key_delay.is_zero()
        {
            let waiting_since = self.session.real_now();
            self.session.wait_for_moment(sent_at + key_delay)?;
            self.deadline.at = self.deadline.at + self.session.real_now().since(waiting_since);
        }
        self.wait_for_reader()
    }

    pub(super) fn wait_for_reader(&mut self) -> Result<(), RunError> {
        self.session.pace(self.deadline)?;
        self.session.require_alive(self.deadline)
    }

    pub(super) fn send(
        &mut self,
        change: Change,
        encode: impl FnOnce(Modes) -> Vec<u8>,
    ) -> Result<(), RunError> {
        if change != Change::MoreInput {
            self.let_typed_text_show()?;
        }
        self.pace()?;
        if !self.surroundings.header().version.is_classic() {
            self.require_progress()?;
        }
        let input = encode(self.session.modes());
        self.session.send(&input, change, self.deadline)
    }

    /// A target that draws on a timer shows the end of typed text only after the next input, where it would pass for
    /// that input's effect. So if a step is about to look for such text, it gets a settle window to show.
    fn let_typed_text_show(&mut self) -> Result<(), RunError> {
        let typed = self.session.display().typed().trim().to_string();
        let mut matchers =
            assertions_among(self.place.following).filter_map(|step| step.action.matcher());
        if typed.is_empty() || !matchers.any(|matcher| matcher.could_be_met_by(&typed)) {
            return Ok(());
        }
        let search = Search::text(&typed);
        let count_on = |frame: &Frame| screen::find(frame, &search, usize::MAX).len();
        let count_before = count_on(&self.session.display().last_input().frame);
        let window = self.session.deadline_in(self.settle_window());
        self.session
            .wait_until(window, |session| count_on(session.frame()) > count_before)?;
        self.renew_deadline();
        Ok(())
    }

    /// A step that sends many inputs has its timeout for as long as the target keeps reading them.
    fn require_progress(&mut self) -> Result<(), RunError> {
        if !self.session.terminal().has_unread_input() {
            self.renew_deadline();
        } else if self.session.now() >= self.deadline.at {
            let message = format!(
                "the target stopped reading its input for {} ms",
                self.deadline.length.as_millis()
            );
            return Err(RunError::new(Category::AssertionTimeout, message));
        }
        Ok(())
    }

    pub(super) fn type_text(&mut self, text: &str) -> Result<(), RunError> {
        if self.step.is_one_write {
            // A console on Windows ends a line only at a carriage return.
            let text = if cfg!(windows) {
                text.replace("\r\n", "\r").replace('\n', "\r")
            } else {
                text.into()
            };
            self.send(Change::Input, |_| text.as_bytes().into())?;
            self.session.display_mut().note_typed(&text);
            return Ok(());
        }
        let mut burst = Burst::default();
        for cluster in text.graphemes(true) {
            self.send(burst.next(cluster.ends_with(['\r', '\n'])), |modes| {
                encode_typed(cluster, modes)
            })?;
            self.session.display_mut().note_typed(cluster);
        }
        Ok(())
    }

    pub(super) fn press(&mut self, keys: &[Key], burst: &mut Burst) -> Result<(), RunError> {
        for &key in keys {
            let mut sent_as = None;
            self.send(burst.next(key.code == KeyCode::Enter), |modes| {
                sent_as = key.sent_as(modes);
                key.encode(modes)
            })?;
            match key.code {
                KeyCode::Character(character) if key.modifiers.is_empty() => self
                    .session
                    .display_mut()
                    .note_typed(&character.to_string()),
                KeyCode::Enter => self.session.display_mut().note_typed("\n"),
                KeyCode::Backspace => self.session.display_mut().note_typed("\x7f"),
                _ => {}
            }
            self.weakness = self
                .weakness
                .or(sent_as.map(|plain| Weakness::ChordSentAs { chord: key, plain }));
        }
        Ok(())
    }

    pub(super) fn hold(&mut self, keys: &Keys) -> Result<(), RunError> {
        let mut burst = Burst::default();
        for &key in &keys.keys {
            let repeats = std::iter::repeat_n(KeyEvent::Repeat, keys.times - 1);
            for event in [KeyEvent::Press].into_iter().chain(repeats) {
                self.send(burst.next(false), |modes| key.encode_event(event, modes))?;
            }
            let modes = self.session.modes();
            self.weakness = self.weakness.or(key
                .sent_as(modes)
                .map(|plain| Weakness::ChordSentAs { chord: key, plain }));
            if !key.encode_event(KeyEvent::Release, modes).is_empty() {
                self.send(Change::MoreInput, |modes| {
                    key.encode_event(KeyEvent::Release, modes)
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn paste(&mut self, text: &str) -> Result<(), RunError> {
        self.send(Change::Input, |modes| encode_paste(text, modes))?;
        self.session.display_mut().note_pasted(text);
        Ok(())
    }

    pub(super) fn signal(&mut self, name: &str) -> Result<(), RunError> {
        self.pace()?;
        self.session.signal(name)
    }

    pub(super) fn resize(&mut self, size: Size) -> Result<(), RunError> {
        self.wait_for_reader()?;
        self.session.resize(size)
    }

    pub(super) fn wait_for_redraw(&mut self) -> Result<(), RunError> {
        let resize = self.session.display().last_input().clone();
        let deadline = self.deadline;
        let waited = self.session.wait(|session, now| {
            let holds = session.display().output_bytes() > resize.output_bytes;
            deadline.observe(Condition {
                now,
                holds,
                is_final: session.has_ended(),
            })
        })?;
        self.require(waited, "no output followed the resize")?;
        self.session.wait_for_moment(resize.at + REDRAW_TIME)
    }

    /// Waits until the mouse is on and each place is in exactly one spot.
    pub(super) fn use_mouse(&mut self, mouse: &Mouse) -> Result<(), RunError> {
        self.let_typed_text_show()?;
        let workspace = self.surroundings.workspace.as_ref();
        let random_name = workspace.map(|workspace| workspace.random_name());
        loop {
            // Also after a wait: what has only just been drawn may not be listening yet.
            self.pace()?;
            let mut obstacle = match aim(mouse, random_name, self.session) {
                Ok(event) => return self.session.send(&event, Change::Input, self.deadline),
                Err(obstacle) => obstacle,
            };
            let waited = self.session.wait_until(self.deadline, |session| {
                match aim(mouse, random_name, session) {
                    Ok(_) => true,
                    Err(latest) => {
                        obstacle = latest;
                        false
                    }
                }
            })?;
            self.require(waited, obstacle)?;
        }
    }
}

fn aim(mouse: &Mouse, random_name: Option<&str>, session: &Session) -> Result<Vec<u8>, AimError> {
    let at = locate(&mouse.at, session.frame(), random_name)?;
    let to = match &mouse.to {
        Some(to) => locate(to, session.frame(), random_name)?,
        None => at,
    };
    Ok(MouseEvent {
        action: mouse.action,
        at,
        to,
        modifiers: mouse.modifiers,
    }
    .encode(session.modes())?)
}

/// A workspace's random name may hold the letter of a button, such as "X".
fn matches_outside(
    random_name: Option<&str>,
    frame: &Frame,
    search: &Search,
) -> Vec<Vec<(usize, usize)>> {
    let names = random_name.map_or(Vec::new(), |name| {
        screen::find(frame, &Search::text(name), usize::MAX)
    });
    let mut matches = screen::find(frame, search, usize::MAX);
    matches.retain(|cells| {
        !names
            .iter()
            .any(|name| cells.iter().all(|cell| name.contains(cell)))
    });
    matches
}

/// Row and column on the screen, from 0. Text is hit in its middle.
fn locate(
    place: &Place,
    frame: &Frame,
    random_name: Option<&str>,
) -> Result<(usize, usize), AimError> {
    match place {
        Place::Cell { row, col, area } => {
            let Window { rows, cols, .. } = Window::locate(frame, area)?;
            let nth = |mut range: std::ops::Range<usize>, position| {
                let index = usize::try_from(index_of(position, range.len())).ok();
                index
                    .and_then(|index| range.nth(index))
                    .ok_or(AimError::OutsideBox)
            };
            Ok((nth(rows, *row)? - frame.history_len(), nth(cols, *col)?))
        }
        Place::Text(search) => match matches_outside(random_name, frame, search).as_slice() {
            [cells] if !cells.is_empty() => {
                let (row, col) = cells[(cells.len() - 1) / 2];
                Ok((row - frame.history_len(), col))
            }
            [_, _, ..] => Err(AimError::SeveralMatches),
            _ => Err(Window::locate(frame, &search.area)
                .map_or_else(AimError::from, |_| AimError::NoMatch)),
        },
    }
}

#[test]
fn a_click_passes_over_the_workspaces_random_name() {
    use crate::terminal::{History, Terminal, TerminalKind};

    let mut terminal = Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
    terminal.feed(b"..ace-OKixpv/fixture\r\n[ OK ]");
    let aim_at =
        |text, frame: &Frame| locate(&Place::Text(Search::text(text)), frame, Some("OKixpv")).ok();
    let frame = terminal.frame();
    assert_eq!(aim_at("OK", &frame), Some((1, 2)));
    assert_eq!(aim_at("xp", &frame), None);
    assert_eq!(aim_at("OKixpv/f", &frame), Some((0, 9)));
}
