//! What the target has drawn. A [`Display`] joins the emulator and its latest frame, and knows when they changed.

mod matching;
mod typing;

use std::collections::VecDeque;
use std::rc::Rc;

use super::{Finder, Since};
use crate::run::observers::{Event, Observers};
use crate::run::waits::{Moment, OpenUpdate};
use crate::spec::{Action, Matcher, Spec};
use crate::terminal::{Background, Frame, History, Profile, Size, Terminal};
use typing::Typing;

/// How much of the latest output is kept, for hints.
const RECENT_OUTPUT_BYTES: usize = 64 << 10;

/// An input that has had no effect for this long has none.
const LONGEST_LAG: std::time::Duration = std::time::Duration::from_millis(100);

/// What is about to be done to the target.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Launch,
    /// The first input of a step, a signal or a resize.
    Input,
    /// A later input of the step that matchers take for one of its own, as they take Enter.
    NextInput,
    /// More of the latest input.
    MoreInput,
    /// A file is written, or a command or a service starts.
    Outside,
    /// The same, but what matchers compare with stays: it only checks something, or the effect of the change before it
    /// may still be on its way.
    Aside,
}

/// What a spec needs of each of its terminals.
#[derive(Clone, Copy)]
struct Blueprint {
    profile: Profile,
    history: History,
    follows_lines: bool,
}

impl Blueprint {
    fn of(spec: &Spec, is_open_ended: bool) -> Self {
        let actions = || spec.steps.iter().map(|step| &step.action);
        let takes_any_step = is_open_ended || spec.steps.is_empty();
        let history = if actions().any(Action::reads_history) {
            History::InFrames
        } else if takes_any_step || actions().any(|action| matches!(action, Action::Resize(_))) {
            History::Kept
        } else {
            History::Dropped
        };
        let is_new =
            |matcher: &Matcher| matches!(matcher, Matcher::Content(search) if search.only_new);
        let follows_lines = takes_any_step
            || actions()
                .filter_map(Action::matcher)
                .flat_map(Matcher::parts)
                .any(is_new);
        Self {
            profile: spec.header.terminal,
            history,
            follows_lines,
        }
    }

    fn build(self, size: Size) -> Terminal {
        let mut terminal = Terminal::new(self.profile, size, self.history);
        if self.follows_lines {
            terminal.follow_lines();
        }
        terminal
    }
}

pub struct Display {
    blueprint: Blueprint,
    answers_queries: bool,
    /// The screen before the latest step that sent input, resized, or changed something from outside.
    before_change: Rc<Frame>,
    sent_at: Option<Moment>,
    last_input: Since,
    /// The latest input, or a later change from outside.
    last_change: Since,
    typing: Typing,
    recent_output: VecDeque<u8>,
    output_bytes: u64,
    terminal: Terminal,
    observers: Observers,
    frame: Rc<Frame>,
    is_frame_stale: bool,
    open_update: OpenUpdate,
    changed_at: Moment,
    active_at: Moment,
}

impl Display {
    pub fn new(spec: &Spec, is_open_ended: bool, size: Size, observers: Observers) -> Self {
        let blueprint = Blueprint::of(spec, is_open_ended);
        let mut terminal = blueprint.build(size);
        let frame = terminal.frame();
        let matchers = spec.steps.iter().filter_map(|step| step.action.matcher());
        let since_start = Since {
            at: Moment::START,
            frame: frame.clone(),
            resized_frame: None,
            hidden_frame: None,
            output_bytes: 0,
            bells: 0,
            finders: matchers
                .flat_map(Matcher::parts)
                .filter_map(Matcher::output)
                .map(Finder::new)
                .collect(),
            echo: String::new(),
            submitted: String::new(),
            is_unseen: false,
            line: String::new(),
        };
        Self {
            blueprint,
            answers_queries: spec.header.answers_queries,
            before_change: frame.clone(),
            sent_at: None,
            last_input: since_start.clone(),
            last_change: since_start,
            typing: Typing::default(),
            recent_output: VecDeque::new(),
            output_bytes: 0,
            frame,
            terminal,
            observers,
            is_frame_stale: false,
            open_update: OpenUpdate::default(),
            changed_at: Moment::START,
            active_at: Moment::START,
        }
    }

    /// Puts a blank terminal of the same size in the place of the old one.
    pub fn clear(&mut self) {
        self.observers.fix_step_screen(&self.frame);
        self.terminal = self.blueprint.build(self.frame.size);
        self.frame = self.terminal.frame();
        self.output_bytes = 0;
        self.recent_output.clear();
        self.observers.tell(Event::Cleared);
    }

    /// A step may not have been known in advance. Its `output` then sees as much as is kept for hints.
    pub fn prepare_for(&mut self, action: &Action) {
        if !action.is_change() {
            self.typing.forget_latest();
        }
        if action.reads_history() && self.blueprint.history != History::InFrames {
            self.blueprint.history = History::InFrames;
            self.terminal.put_history_in_frames();
            self.frame = self.terminal.frame();
        }
        for text in action
            .matcher()
            .into_iter()
            .flat_map(Matcher::parts)
            .filter_map(Matcher::output)
        {
            self.follow_in_output(text);
        }
    }

    fn follow_in_output(&mut self, text: &str) {
        let kept = self.recent_output.make_contiguous();
        let since = &mut self.last_change;
        if !since.finders.iter().any(|finder| finder.wanted() == text) {
            let written_since = (self.output_bytes - since.output_bytes) as usize;
            let mut finder = Finder::new(text);
            finder.feed(&kept[kept.len().saturating_sub(written_since)..]);
            since.finders.push(finder);
        }
    }

    pub fn before_change(&self) -> &Rc<Frame> {
        &self.before_change
    }

    /// When the latest input of this launch was sent.
    pub fn sent_at(&self) -> Option<Moment> {
        self.sent_at
    }

    pub fn terminal(&self) -> &Terminal {
        &self.terminal
    }

    pub fn frame(&self) -> &Rc<Frame> {
        &self.frame
    }

    /// The frame that best shows what the target was doing: not the blank one behind a full-screen program.
    pub fn evidence_frame(&self) -> Rc<Frame> {
        match self.terminal.last_alternate_frame() {
            Some(alternate) if self.frame.is_blank() => alternate,
            _ => self.frame.clone(),
        }
    }

    /// The latest input, resize or change of the screen's text.
    pub fn changed_at(&self) -> Moment {
        self.changed_at
    }

    /// The latest input, resize or output.
    pub fn active_at(&self) -> Moment {
        self.active_at
    }

    pub fn output_bytes(&self) -> u64 {
        self.output_bytes
    }

    pub fn last_input(&self) -> &Since {
        &self.last_input
    }

    pub fn last_change(&self) -> &Since {
        &self.last_change
    }

    fn since(&self, now: Moment) -> Since {
        Since {
            at: now,
            frame: self.frame.clone(),
            resized_frame: None,
            hidden_frame: self.terminal.hidden_main_frame(),
            output_bytes: self.output_bytes,
            bells: self.terminal.bells(),
            finders: self
                .last_change
                .finders
                .iter()
                .map(|finder| Finder::new(finder.wanted()))
                .collect(),
            echo: String::new(),
            submitted: String::new(),
            is_unseen: false,
            line: self.typing.line().into(),
        }
    }

    pub fn typed(&self) -> &str {
        self.typing.latest()
    }

    /// Between brackets, a line end submits nothing.
    pub fn note_pasted(&mut self, text: &str) {
        self.note_typed(text);
        if self.terminal.modes().bracketed_paste {
            self.last_change.submitted.clear();
        }
    }

    pub fn note_typed(&mut self, text: &str) {
        if let Some(submitted) = self.typing.add(text) {
            self.last_change.submitted = submitted;
        }
    }

    pub fn note(&mut self, change: Change, now: Moment) {
        let starts_a_step = !matches!(change, Change::NextInput | Change::MoreInput);
        if starts_a_step {
            let may_be_behind = change == Change::Input
                && self.observers.are_any()
                && self
                    .sent_at
                    .is_some_and(|sent_at| now.since(sent_at) < LONGEST_LAG);
            self.observers.overtake(
                &self.frame,
                may_be_behind,
                may_be_behind && self.typing.lacks_its_end_on(&self.frame),
            );
            self.before_change = self.frame.clone();
        }
        match change {
            Change::Launch | Change::Input | Change::NextInput => {
                self.last_input = self.since(now);
                self.last_change = self.last_input.clone();
                self.typing.forget_latest();
            }
            Change::Outside => self.last_change = self.since(now),
            Change::MoreInput | Change::Aside => {}
        }
        match change {
            Change::Launch => self.sent_at = None,
            Change::Input | Change::NextInput | Change::MoreInput => self.sent_at = Some(now),
            Change::Outside | Change::Aside => {}
        }
        self.changed_at = now;
        self.active_at = now;
    }

    pub fn note_unseen_input(&mut self) {
        self.last_change.is_unseen = true;
    }

    pub fn note_echo_of(&mut self, input: &[u8]) {
        self.last_change.note_echo_of(input);
    }

    pub fn recent_output(&self) -> Vec<u8> {
        self.recent_output.iter().copied().collect()
    }

    /// The end of what was typed last is not drawn yet.
    pub fn lags_behind_typing(&self) -> bool {
        self.typing.lacks_its_end_on(&self.frame)
    }

    /// The text among the latest output, whether or not it is still on the screen.
    pub fn recently_written(&self) -> String {
        self.text_of_last(self.recent_output.len())
    }

    /// As [`Self::recently_written`], but only since the latest change.
    pub fn written_since_change(&self) -> String {
        self.text_of_last((self.output_bytes - self.last_change.output_bytes) as usize)
    }

    fn text_of_last(&self, bytes: usize) -> String {
        let output: Vec<_> = self
            .recent_output
            .range(self.recent_output.len().saturating_sub(bytes)..)
            .copied()
            .collect();
        anstream::adapter::strip_str(&String::from_utf8_lossy(&output)).to_string()
    }

    /// Gives the terminal's answers to queries. The frame follows at the next [`Self::refresh`].
    pub fn feed(&mut self, output: &[u8], keep_going: impl Fn() -> bool) -> Vec<u8> {
        self.output_bytes += output.len() as u64;
        for finder in &mut self.last_change.finders {
            finder.feed(output);
        }
        self.recent_output.extend(output);
        self.recent_output
            .drain(..self.recent_output.len().saturating_sub(RECENT_OUTPUT_BYTES));
        self.terminal.feed_while(output, keep_going);
        self.is_frame_stale = true;
        self.observers.tell(Event::Output(output));
        let replies = self.terminal.take_replies();
        if self.answers_queries {
            replies
        } else {
            Vec::new()
        }
    }

    /// Gives the notice of it, if the target has asked for those.
    pub fn set_background(&mut self, background: Background) -> &'static str {
        self.blueprint.profile.background = background;
        self.terminal.set_background(background)
    }

    /// Gives the notice of it, if the target has asked for those.
    pub fn resize(&mut self, size: Size) -> String {
        let notice = self.terminal.resize(size);
        self.frame = self.terminal.frame();
        self.observers.tell(Event::Resized(size));
        self.last_input.resized_frame = Some(self.frame.clone());
        self.last_change.resized_frame = Some(self.frame.clone());
        notice
    }

    /// When a synchronized update that is open now will be shown unfinished.
    pub fn update_shown_at(&self) -> Option<Moment> {
        self.open_update.shown_at()
    }

    pub fn show_open_update(&mut self) {
        if self.terminal.open_update().is_none() {
            return;
        }
        self.terminal.abandon_update();
        self.is_frame_stale = true;
        self.observers.tell(Event::Output(b"\x1b[?2026l"));
    }

    pub fn refresh(&mut self, now: Moment) {
        self.open_update.observe(now, self.terminal.open_update());
        if self
            .update_shown_at()
            .is_some_and(|shown_at| now >= shown_at)
        {
            self.show_open_update();
            self.open_update.observe(now, None);
        }
        if !std::mem::take(&mut self.is_frame_stale) {
            return;
        }
        let frame = self.terminal.frame();
        if !frame.has_same_text(&self.frame) {
            self.changed_at = now;
        }
        self.active_at = now;
        self.observers
            .note_drawing(&frame, self.observers.are_any() && frame != self.frame);
        self.frame = frame;
    }

    pub fn observers(&mut self) -> &mut Observers {
        &mut self.observers
    }
}
