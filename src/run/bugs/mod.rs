//! What counts as a [`Bug`] in any program, and what tells one from another. No I/O.
//!
//! A false alarm costs more than a missed bug, so each doubt is settled in the program's favour.

mod reports;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::RunError;
use crate::process::{ExitStatus, Fate, LineDiscipline, signal_name};
use crate::results::Category;
use crate::terminal::{Frame, RestoreCheck, Terminal};
use crate::text::{compiled, shorten};
use reports::Report;
pub use reports::file_named_in;

const MAX_PLACE_BYTES: usize = 200;
/// A shell's codes for a command that Ctrl+C or Ctrl+\ has ended.
const CODES_OF_SIGNAL_KEYS: [u32; 2] = [130, 131];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[strum(serialize_all = "snake_case")]
pub enum BugKind {
    Crash,
    Hang,
    Memory,
    Terminal,
    Rule,
    Stale,
    Burst,
    Border,
    Idle,
    Orphan,
}

impl BugKind {
    /// For a glitch, what a user would see.
    pub fn glitch(self) -> Option<Bug> {
        let sentence = match self {
            Self::Stale => "part of the screen stays wrong until it is repainted",
            Self::Burst => "keys are lost when they arrive together, as they do over ssh",
            Self::Border => "a frame breaks beside wide or combining text",
            Self::Idle => "it keeps working or writing while nothing changes",
            Self::Orphan => "it goes on spinning after its terminal has closed",
            _ => return None,
        };
        Some(Bug::new(self, sentence))
    }
}

/// Two that are equal are taken for one and the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bug {
    pub kind: BugKind,
    /// `panicked at ui/prompt.rs:769`. It may be the target's own words, so no report holds it.
    pub place: String,
}

impl Bug {
    pub fn hang(is_busy: bool) -> Self {
        Self::new(
            BugKind::Hang,
            if is_busy {
                "busy, and not answering"
            } else {
                "asleep, and not reading"
            },
        )
    }

    pub fn new(kind: BugKind, place: impl AsRef<str>) -> Self {
        Self {
            kind,
            place: shorten(place.as_ref(), MAX_PLACE_BYTES),
        }
    }

    /// A program that spins may also run out of memory, and which comes first is chance.
    pub fn may_show_as(&self, other: &Self) -> bool {
        let runs_away = |bug: &Self| bug.kind == BugKind::Memory || *bug == Self::hang(true);
        self == other || (runs_away(self) && runs_away(other))
    }
}

impl std::fmt::Display for Bug {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.kind, self.place)
    }
}

impl From<Bug> for RunError {
    fn from(bug: Bug) -> Self {
        let place = &bug.place;
        let limit_advice = |field| {
            [format!(
                "If that is right, raise \"{field}\" in \"explore\"."
            )]
        };
        let error = match bug.kind {
            BugKind::Crash => Self::new(Category::Crash, "the target crashed")
                .with_hints([format!("The crash: {place}.")]),
            BugKind::Hang => Self::new(Category::Hang, format!("the target hangs: it is {place}"))
                .with_hints(limit_advice("hang_ms")),
            BugKind::Memory => Self::new(
                Category::MemoryLimit,
                format!("the target held {place}, and was stopped"),
            )
            .with_hints(limit_advice("memory_mb")),
            BugKind::Terminal => Self::new(
                Category::TerminalNotRestored,
                format!("the target ended and left the terminal broken: {place}"),
            ),
            BugKind::Rule => Self::new(Category::AssertionTimeout, "a rule does not hold"),
            BugKind::Stale | BugKind::Burst | BugKind::Border | BugKind::Idle | BugKind::Orphan => {
                Self::new(Category::Glitch, place)
            }
        };
        Self {
            bug: Some(bug.into()),
            ..error
        }
    }
}

/// How a program has ended. Output is text, without its control sequences.
pub struct Ending<'a> {
    /// The target's. `None` if it has outlived the process that had its terminal.
    pub status: Option<ExitStatus>,
    /// What has become of the process below the target that had the terminal, as a program does behind `npm start`.
    pub carrier: Fate,
    /// What the program may call itself, in lower case.
    pub names: &'a [String],
    /// Since the latest input.
    pub last_output: &'a str,
    /// It ends in `last_output`.
    pub all_output: &'a str,
    pub input: &'a str,
    /// At the latest input.
    pub screen_before: &'a Frame,
    pub left_broken: Vec<&'static str>,
}

/// What the user of the next shell would notice at once.
pub fn left_broken(discipline: Option<LineDiscipline>, terminal: &Terminal) -> Vec<&'static str> {
    let lacks = |flag| discipline.is_some_and(|discipline| !discipline.contains(flag));
    let settings = [
        (lacks(LineDiscipline::ECHO), "echo is off"),
        (lacks(LineDiscipline::LINE_MODE), "line mode is off"),
        (lacks(LineDiscipline::OUTPUT_PROCESSING), "OPOST is off"),
        (
            !terminal.modes().kitty.is_empty(),
            "the kitty keyboard protocol is on",
        ),
    ];
    let settings = settings
        .into_iter()
        .filter(|(is_broken, _)| *is_broken)
        .map(|(_, problem)| problem);
    settings
        .chain(terminal.left_on(RestoreCheck::Basic, cfg!(windows)))
        .collect()
}

fn shows(frame: &Frame, holds: impl Fn(&str) -> bool) -> bool {
    frame.screen().iter().any(|row| holds(row.text()))
}

/// In how many rows the program says that it waits until it is interrupted, as a pager does when it follows a file.
pub fn requests_for_interrupt(frame: &Frame) -> usize {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        compiled(r"(?i)\binterrupt\b|(\^|ctrl ?[-+] ?)c\b.{0,12}\b(stop|abort|cancel)")
    });
    frame
        .screen()
        .iter()
        .filter(|row| WORDS.is_match(row.text()))
        .count()
}

/// The output from the first line of its crash report on.
pub fn report_in(output: &str) -> Option<&str> {
    let start = reports::find(output)?.start;
    Some(&output[output[..start].rfind('\n').map_or(0, |end| end + 1)..])
}

fn name_of_crash(status: ExitStatus) -> Option<String> {
    status.is_crash().then(|| match status {
        ExitStatus::Signal(number) => signal_name(number),
        ExitStatus::Code(code) => format!("exception {code:#x}"),
    })
}

/// What a shell or `make` says of a command that a signal has killed.
fn signal_reported_in(output: &str) -> Option<&'static str> {
    const WORDS: [(&str, &str); 7] = [
        ("segmentation fault", "SIGSEGV"),
        ("aborted", "SIGABRT"),
        ("abort trap", "SIGABRT"),
        ("illegal instruction", "SIGILL"),
        ("bus error", "SIGBUS"),
        ("floating point exception", "SIGFPE"),
        ("trace/breakpoint trap", "SIGTRAP"),
    ];
    let output = output.to_lowercase();
    // "Aborted!" and "Aborted." are programs' own words.
    let is_reported = |words: &str| {
        output
            .match_indices(words)
            .any(|(at, _)| !output[at + words.len()..].starts_with(['!', '.', ',']))
    };
    WORDS
        .into_iter()
        .find(|(words, _)| is_reported(words))
        .map(|(_, signal)| signal)
}

impl Ending<'_> {
    /// A shell's words count only where the system has not said how its command has ended.
    fn fatal_signal(&self) -> Option<String> {
        if let Some(own) = self.status.and_then(name_of_crash) {
            return Some(own);
        }
        let shells_code = match self.status {
            Some(ExitStatus::Code(code @ 129..=160)) => {
                name_of_crash(ExitStatus::Signal((code - 128) as u8))
            }
            _ => None,
        };
        let reported = || {
            signal_reported_in(self.last_output)
                .filter(|_| signal_reported_in(self.input).is_none())
        };
        match self.carrier {
            Fate::Ended(status) if status.is_crash() => name_of_crash(status),
            Fate::EndedUnseen => reported().map(String::from),
            Fate::Ended(_) | Fate::Alive => reported().and(shells_code),
        }
    }

    fn has_ended_well(&self) -> bool {
        let has_carrier_failed = matches!(self.carrier, Fate::Ended(status) if status.code() != 0);
        !has_carrier_failed && self.status.is_none_or(|status| status.code() == 0)
    }

    fn was_interrupted(&self, report: &Report) -> bool {
        static INTERRUPTED: LazyLock<Regex> = LazyLock::new(|| {
            compiled(r"(?m)KeyboardInterrupt\s*$|SIGQUIT: quit|User force closed")
        });
        INTERRUPTED.is_match(&self.last_output[report.start..])
    }

    /// As opposed to text that only looks like one.
    fn is_its_last_word(&self, report: &Report) -> bool {
        let earlier_output = self
            .all_output
            .strip_suffix(self.last_output)
            .unwrap_or_default();
        let earlier = reports::find(earlier_output)
            .or_else(|| reports::own_words(earlier_output, self.names));
        let was_survived = earlier.is_some_and(|earlier| earlier.place == report.place);
        let may_be_wrapped = self.carrier == Fate::EndedUnseen || !cfg!(target_os = "linux");
        !was_survived
            && !self.input.contains(report.marker)
            && report.ends_output(self.last_output, self.has_ended_well(), may_be_wrapped)
    }
}

pub fn in_ending(ending: &Ending) -> Option<Bug> {
    let (report, signal) = (reports::find(ending.last_output), ending.fatal_signal());
    if report
        .as_ref()
        .is_some_and(|report| ending.was_interrupted(report))
    {
        return None;
    }
    let own_words = reports::own_words(ending.last_output, ending.names);
    if let Some(signal) = signal {
        // A process viewer lets its user send any signal, also to itself.
        let was_offered = shows(ending.screen_before, |row| row.contains(&signal))
            && shows(ending.screen_before, |row| {
                row.contains("SIGHUP") || row.contains("SIGTERM")
            });
        let place = report
            .or(own_words)
            .map_or(format!("killed by {signal}"), |report| report.place);
        return (!was_offered).then(|| Bug::new(BugKind::Crash, place));
    }
    let code = match ending.status {
        Some(ExitStatus::Signal(_)) => return None,
        status => status.map_or(0, ExitStatus::code),
    };
    // A program that says that it has crashed has caught the signal.
    let report = match report {
        Some(report) if !report.needs_signal || own_words.is_some() => Some(report),
        _ => own_words,
    };
    match report {
        Some(report) if ending.is_its_last_word(&report) => {
            Some(Bug::new(BugKind::Crash, report.place))
        }
        _ if ending.left_broken.is_empty() || CODES_OF_SIGNAL_KEYS.contains(&code) => None,
        // An editor tidies up after a signal that it has caught only as far as is safe.
        _ if shows(ending.screen_before, |row| row.contains("SIGTERM")) => None,
        _ => Some(Bug::new(BugKind::Terminal, ending.left_broken.join(", "))),
    }
}
