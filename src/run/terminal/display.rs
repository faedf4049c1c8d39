//! What the target has drawn. A [`Display`] joins the emulator and its latest frame, and knows when they changed.

use std::collections::VecDeque;
use std::rc::Rc;

use super::Finder;
use crate::run::observers::{Event, Observers};
use crate::run::waits::Moment;
use crate::run::waits::OpenUpdate;
use crate::screen;
use crate::spec::{Action, Matcher, Search, Spec};
use crate::terminal::{Frame, History, Profile, Size, Terminal};

/// How much of the latest output is kept, for hints.
const RECENT_OUTPUT_BYTES: usize = 64 << 10;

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
}

/// How things stood when the latest input, resize or launch began.
#[derive(Clone)]
pub struct LastInput {
    pub at: Moment,
    pub frame: Rc<Frame>,
    /// What a resize made of `frame`, before the target could draw.
    pub resized_frame: Option<Rc<Frame>>,
    /// The main screen, if the alternate one was in front of it.
    hidden_frame: Option<Rc<Frame>>,
    pub output_bytes: u64,
    /// The input, if it submitted a line that the terminal echoes by itself.
    pub echoed: Option<Vec<u8>>,
}

impl LastInput {
    fn new(at: Moment, frame: &Rc<Frame>, output_bytes: u64) -> Self {
        Self {
            at,
            frame: frame.clone(),
            resized_frame: None,
            hidden_frame: None,
            output_bytes,
            echoed: None,
        }
    }
}

/// What a spec needs of each of its terminals.
#[derive(Clone, Copy)]
struct Blueprint {
    profile: Profile,
    history: History,
    follows_lines: bool,
}

impl Blueprint {
    fn of(spec: &Spec) -> Self {
        let actions = || spec.steps.iter().map(|step| &step.action);
        let takes_any_step = spec.steps.is_empty();
        let history = if actions().any(Action::reads_history) {
            History::InFrames
        } else if takes_any_step || actions().any(|action| matches!(action, Action::Resize(_))) {
            History::Kept
        } else {
            History::Dropped
        };
        let is_new =
            |matcher: &Matcher| matches!(matcher, Matcher::Content(search) if search.only_new);
        let follows_lines = takes_any_step || actions().filter_map(Action::matcher).any(is_new);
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
    /// One for each `output` matcher that is known so far.
    finders: Vec<Finder>,
    /// The screen before the latest step that sent input, resized, or changed something from outside.
    before_change: Rc<Frame>,
    sent_at: Option<Moment>,
    last_input: LastInput,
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
    pub fn new(spec: &Spec, observers: Observers) -> Self {
        let blueprint = Blueprint::of(spec);
        let mut terminal = blueprint.build(spec.header.size);
        let frame = terminal.frame();
        let matchers = spec.steps.iter().filter_map(|step| step.action.matcher());
        Self {
            blueprint,
            finders: matchers
                .filter_map(Matcher::output)
                .map(Finder::new)
                .collect(),
            before_change: frame.clone(),
            sent_at: None,
            last_input: LastInput::new(Moment::START, &frame, 0),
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

    /// Gets ready for a step that was not known in advance. For `output`, it sees as much as is kept for hints.
    pub fn prepare_for(&mut self, action: &Action) {
        if action.reads_history() && self.blueprint.history != History::InFrames {
            self.blueprint.history = History::InFrames;
            self.terminal.put_history_in_frames();
            self.frame = self.terminal.frame();
        }
        let Some(text) = action.matcher().and_then(Matcher::output) else {
            return;
        };
        if !self.finders.iter().any(|finder| finder.is_for(text)) {
            let since_input = (self.output_bytes - self.last_input.output_bytes) as usize;
            let kept = self.recent_output.make_contiguous();
            let mut finder = Finder::new(text);
            finder.feed(&kept[kept.len().saturating_sub(since_input)..]);
            self.finders.push(finder);
        }
    }

    /// Up to `limit` matches on the screen, or all that are new.
    pub fn count(&self, search: &Search, limit: usize) -> usize {
        if !search.only_new {
            return screen::find(&self.frame, search, limit).len();
        }
        let LastInput {
            frame,
            resized_frame,
            hidden_frame,
            ..
        } = &self.last_input;
        let earlier = [resized_frame.as_ref().unwrap_or(frame)]
            .into_iter()
            .chain(hidden_frame);
        screen::find_new(&self.frame, search, earlier.map(Rc::as_ref)).len()
    }

    pub fn meets(&self, matcher: &Matcher) -> bool {
        match matcher {
            Matcher::Output(text) => self.finders.iter().any(|finder| finder.has_found(text)),
            Matcher::Content(search) if search.only_new => {
                let count = self.count(search, usize::MAX);
                search.count.map_or(count > 0, |wanted| {
                    count == wanted && screen::missing_box(matcher, &self.frame).is_none()
                })
            }
            _ => screen::holds(matcher, &self.frame),
        }
    }

    pub fn before_change(&self) -> &Frame {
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

    pub fn last_input(&self) -> &LastInput {
        &self.last_input
    }

    pub fn note(&mut self, change: Change, now: Moment) {
        let starts_a_step = matches!(change, Change::Launch | Change::Input | Change::Outside);
        if starts_a_step {
            self.observers.fix_step_screen(&self.frame);
            self.before_change = self.frame.clone();
        }
        if matches!(change, Change::Launch | Change::Input | Change::NextInput) {
            self.last_input = LastInput {
                hidden_frame: self.terminal.hidden_main_frame(),
                ..LastInput::new(now, &self.frame, self.output_bytes)
            };
            self.finders.iter_mut().for_each(Finder::start_over);
        }
        match change {
            Change::Launch => self.sent_at = None,
            Change::Input | Change::NextInput | Change::MoreInput => self.sent_at = Some(now),
            Change::Outside => {}
        }
        self.changed_at = now;
        self.active_at = now;
    }

    pub fn note_echo_of(&mut self, input: &[u8]) {
        self.last_input.echoed = Some(input.into());
    }

    /// The text among the latest output, whether or not it is still on the screen.
    pub fn recently_written(&self) -> String {
        let output = Vec::from(self.recent_output.clone());
        anstream::adapter::strip_str(&String::from_utf8_lossy(&output)).to_string()
    }

    /// Gives the terminal's answers to queries. The frame follows at the next [`Self::refresh`].
    pub fn feed(&mut self, output: &[u8], keep_going: impl Fn() -> bool) -> Vec<u8> {
        self.output_bytes += output.len() as u64;
        self.finders
            .iter_mut()
            .for_each(|finder| finder.feed(output));
        self.recent_output.extend(output);
        self.recent_output
            .drain(..self.recent_output.len().saturating_sub(RECENT_OUTPUT_BYTES));
        self.terminal.feed_while(output, keep_going);
        self.is_frame_stale = true;
        self.observers.tell(Event::Output(output));
        self.terminal.take_replies()
    }

    pub fn resize(&mut self, size: Size) {
        self.terminal.resize(size);
        self.frame = self.terminal.frame();
        self.observers.tell(Event::Resized(size));
        self.last_input.resized_frame = Some(self.frame.clone());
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
        self.observers.tell(Event::Drawn(&frame));
        self.frame = frame;
    }

    pub fn observers(&mut self) -> &mut Observers {
        &mut self.observers
    }
}
