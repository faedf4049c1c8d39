//! Waiting, as a person does, until the target has read earlier input and has stopped to listen.

use std::time::Duration;

use super::{Moment, Next};

const PATIENCE: Duration = Duration::from_millis(250);
const PATIENCE_WHEN_BUSY: Duration = Duration::from_millis(10);
/// Stands in for "blocked" where the system cannot tell.
const QUIET: Duration = Duration::from_millis(10);
const AFTER_ESCAPE: Duration = Duration::from_millis(50);
/// Nothing signals that a target has gone to sleep, so it is looked at again: soon at first, then less often.
const FIRST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

/// What the target is doing about its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// It is running, or has input that it has not read.
    Busy,
    Blocked,
    Unknown {
        quiet_since: Moment,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Escape {
    #[default]
    NotSent,
    Unread,
    ReadAt(Moment),
}

#[derive(Clone, Copy, Debug, Default)]
enum Watching {
    #[default]
    NotYet,
    Until {
        until: Moment,
    },
    /// The target is listening. What it wrote last is read first, since that may change how input is encoded.
    ReadingLastOutput,
}

/// Lives as long as the target, and serves one wait after another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pacing {
    escape: Escape,
    watching: Watching,
    pause: Duration,
    /// The latest wait has ended without its having been seen to listen.
    pub stayed_busy: bool,
    pub has_ever_rested: bool,
}

impl Pacing {
    pub fn note_escape_sent(&mut self) {
        self.escape = Escape::Unread;
    }

    pub fn has_unread_escape(&self) -> bool {
        self.escape == Escape::Unread
    }

    pub fn note_escape_read(&mut self, now: Moment) {
        self.escape = Escape::ReadAt(now);
    }

    /// `look` is called only when its answer matters, since it costs system calls.
    pub fn observe(
        &mut self,
        now: Moment,
        deadline: Moment,
        look: impl FnOnce() -> Reader,
    ) -> Next<()> {
        match self.escape {
            Escape::Unread if now < deadline => return self.look_again(deadline),
            Escape::ReadAt(read) if now < read + AFTER_ESCAPE => {
                return Next::WakeAt(read + AFTER_ESCAPE);
            }
            _ => self.escape = Escape::NotSent,
        }
        let until = match self.watching {
            Watching::ReadingLastOutput => return self.finish(),
            Watching::Until { until } => until,
            Watching::NotYet => {
                let patience = if self.stayed_busy {
                    PATIENCE_WHEN_BUSY
                } else {
                    PATIENCE
                };
                deadline.min(now + patience)
            }
        };
        let is_listening = match look() {
            Reader::Busy => false,
            Reader::Blocked => true,
            Reader::Unknown { quiet_since } => now >= quiet_since + QUIET,
        };
        self.stayed_busy = !is_listening;
        self.has_ever_rested |= is_listening;
        if is_listening {
            self.watching = Watching::ReadingLastOutput;
            Next::LookAgain {
                after: Duration::ZERO,
                by: until,
            }
        } else if now >= until {
            self.finish()
        } else {
            self.watching = Watching::Until { until };
            self.look_again(until)
        }
    }

    fn look_again(&mut self, by: Moment) -> Next<()> {
        self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        Next::LookAgain {
            after: self.pause,
            by,
        }
    }

    fn finish(&mut self) -> Next<()> {
        self.watching = Watching::NotYet;
        self.pause = Duration::ZERO;
        Next::Done(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::at;
    use super::*;

    /// When input may be sent, if the wait starts at `start` and the target is looked at every millisecond.
    fn ready_at(pacing: &mut Pacing, start: u64, reader: impl Fn(u64) -> Reader) -> u64 {
        let mut now = start;
        loop {
            match pacing.observe(at(now), at(start + 3_000), || reader(now)) {
                Next::Done(()) => return now,
                Next::LookAgain {
                    after: Duration::ZERO,
                    ..
                } => {}
                _ => now += 1,
            }
        }
    }

    #[test]
    fn input_waits_until_the_target_blocks() {
        let reader = |now| {
            if now < 40 {
                Reader::Busy
            } else {
                Reader::Blocked
            }
        };
        assert_eq!(ready_at(&mut Pacing::default(), 0, reader), 40);
    }

    #[test]
    fn a_target_that_stayed_busy_gets_less_until_it_is_seen_blocked() {
        let mut pacing = Pacing::default();
        assert_eq!(ready_at(&mut pacing, 0, |_| Reader::Busy), 250);
        assert_eq!(ready_at(&mut pacing, 300, |_| Reader::Busy), 310);
        assert_eq!(ready_at(&mut pacing, 400, |_| Reader::Blocked), 400);
        assert_eq!(ready_at(&mut pacing, 500, |_| Reader::Busy), 750);
    }

    #[test]
    fn silence_stands_in_where_the_system_cannot_tell() {
        assert_eq!(
            ready_at(&mut Pacing::default(), 5, |_| Reader::Unknown {
                quiet_since: at(4)
            }),
            14
        );
    }

    #[test]
    fn escape_must_be_read_and_then_left_alone() {
        let mut pacing = Pacing::default();
        pacing.note_escape_sent();
        assert_eq!(ready_at(&mut pacing.clone(), 0, |_| Reader::Blocked), 3_000);
        pacing.note_escape_read(at(400));
        assert_eq!(ready_at(&mut pacing, 400, |_| Reader::Blocked), 450);
    }
}
