//! Waiting until the target listens again, and telling a hang from a program that is only busy.

use std::time::Duration;

use super::{Moment, Next};

const LOOK: Duration = Duration::from_millis(5);
/// A target that is not seen to listen within this part of the limit is nudged.
const NUDGE_DIVISOR: u32 = 5;
/// A program that is woken only by new input, as crossterm's are, may leave some unread until more comes.
const BETWEEN_NUDGES: Duration = Duration::from_millis(100);
/// A target that keeps drawing is answering. It is waited for this many times the limit.
const PATIENCE_WITH_OUTPUT: u32 = 2;

/// A target that takes more than this part of a window's time is still working on something.
const WORK_DIVISOR: u32 = 10;
/// One that listens, but goes on working or seems to be leaving, is watched for this many windows, up to the next.
const MOST_WINDOWS: u32 = 14;
const LONGEST_EXTRA_WATCH: Duration = Duration::from_secs(2);

/// One look at the target.
#[derive(Clone, Copy, Default)]
pub struct Pulse {
    pub has_unread_input: bool,
    pub is_busy: bool,
    /// It has read all, and waits in a way that input could end.
    pub may_listen: bool,
    /// Some programs poll for keys, and are always busy.
    pub has_ever_rested: bool,
    /// The latest input or output.
    pub active_at: Moment,
    /// That of its processes so far.
    pub cpu: Duration,
    /// It has begun to give the terminal back, or has turned from it to a short wait.
    pub is_on_its_way: bool,
    /// One thread may still read, for another that has fallen asleep.
    pub is_frozen: bool,
    /// It waits for input in a way that can be seen, so a nudge, which it may take for a key, is the last resort.
    pub would_show_listening: bool,
}

impl Pulse {
    pub fn is_only_listening(self) -> bool {
        self.may_listen && !self.is_on_its_way
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Survived,
    Spins,
    Sleeps,
}

#[derive(Clone, Copy, PartialEq)]
enum Nudge {
    NotSent,
    Readable,
    Unreadable,
}

pub struct Vigil {
    started: Moment,
    window: Duration,
    limit: Duration,
    first_listened_at: Option<Moment>,
    /// The first look of the window, with the CPU time by then.
    calm_since: Option<(Moment, Duration)>,
    listened_at: Moment,
    nudge: Nudge,
    /// The latest nudge, or the latest look that found no input unread.
    drained_at: Moment,
    /// How often it was seen asleep, and how often busy.
    looks: [u32; 2],
}

impl Vigil {
    pub fn new(started: Moment, window: Duration, limit: Duration) -> Self {
        Self {
            started,
            window,
            limit,
            first_listened_at: None,
            calm_since: None,
            listened_at: started,
            nudge: Nudge::NotSent,
            drained_at: started,
            looks: [0; 2],
        }
    }

    /// It has not been seen to listen for a good while.
    pub fn is_doubtful(&self, now: Moment) -> bool {
        now >= self.listened_at + self.limit / NUDGE_DIVISOR
    }

    /// Call when the target listens.
    fn has_watched_enough(&mut self, now: Moment, pulse: Pulse) -> bool {
        let has_worked = |(_, cpu): &mut (Moment, Duration)| {
            pulse.has_ever_rested && pulse.cpu > *cpu + self.window / WORK_DIVISOR
        };
        self.calm_since.take_if(has_worked);
        let (calm_since, _) = *self.calm_since.get_or_insert((now, pulse.cpu));
        let longest = (self.window * MOST_WINDOWS).min(self.window + LONGEST_EXTRA_WATCH);
        if pulse.is_on_its_way {
            self.calm_since = None;
        }
        let is_calm = !pulse.is_on_its_way && now >= calm_since + self.window;
        let watched_since = *self.first_listened_at.get_or_insert(now);
        is_calm || now >= watched_since + longest
    }

    pub fn wants_nudge(&self, now: Moment, pulse: Pulse) -> bool {
        match self.nudge {
            Nudge::NotSent if pulse.would_show_listening => {
                now + self.limit / NUDGE_DIVISOR >= self.listened_at + self.limit
            }
            Nudge::NotSent => self.is_doubtful(now),
            Nudge::Readable => now >= self.drained_at + BETWEEN_NUDGES,
            Nudge::Unreadable => false,
        }
    }

    pub fn note_nudge(&mut self, now: Moment, is_readable: bool) {
        self.drained_at = now;
        self.nudge = if is_readable {
            Nudge::Readable
        } else {
            Nudge::Unreadable
        };
    }

    pub fn observe(&mut self, now: Moment, pulse: Pulse) -> Next<Verdict> {
        self.looks[usize::from(pulse.is_busy)] += 1;
        if !pulse.has_unread_input {
            self.drained_at = now;
        }
        let has_read_nudge = self.nudge == Nudge::Readable && !pulse.has_unread_input;
        // A thread may go on reading for another that spins.
        let spins_silently = pulse.is_busy
            && pulse.has_ever_rested
            && now >= pulse.active_at + self.limit / NUDGE_DIVISOR;
        if pulse.may_listen || (has_read_nudge && !spins_silently && !pulse.is_frozen) {
            self.listened_at = now;
            if self.has_watched_enough(now, pulse) {
                return Next::Done(Verdict::Survived);
            }
        } else if now >= self.listened_at.max(pulse.active_at) + self.limit {
            return Next::Done(if self.looks[1] > self.looks[0] {
                Verdict::Spins
            } else {
                Verdict::Sleeps
            });
        } else if now >= self.started + self.limit * PATIENCE_WITH_OUTPUT {
            return Next::Done(Verdict::Survived);
        }
        Next::WakeAt(now + LOOK)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{at, ms};
    use super::*;

    /// The verdict and its time, for a limit of a second. `pulse` is given the time, and whether a nudge was sent.
    fn watch(pulse: impl Fn(u64, bool) -> Pulse) -> (Verdict, u64) {
        let (mut vigil, mut is_nudged) = (Vigil::new(at(0), ms(100), ms(1_000)), false);
        for now in (0..).step_by(10) {
            if vigil.wants_nudge(at(now), pulse(now, is_nudged)) {
                is_nudged = true;
                vigil.note_nudge(at(now), true);
            }
            if let Next::Done(verdict) = vigil.observe(at(now), pulse(now, is_nudged)) {
                return (verdict, now);
            }
        }
        unreachable!()
    }

    const LISTENING: Pulse = Pulse {
        has_unread_input: false,
        is_busy: false,
        may_listen: true,
        has_ever_rested: true,
        active_at: Moment::START,
        cpu: Duration::ZERO,
        is_on_its_way: false,
        is_frozen: false,
        would_show_listening: false,
    };
    const BUSY: Pulse = Pulse {
        is_busy: true,
        may_listen: false,
        ..LISTENING
    };

    #[test]
    fn a_program_that_comes_back_has_survived() {
        assert_eq!(watch(|_, _| LISTENING), (Verdict::Survived, 100));
        let slow = |now, is_nudged| {
            if now < 900 {
                Pulse {
                    has_unread_input: is_nudged,
                    ..BUSY
                }
            } else {
                LISTENING
            }
        };
        assert_eq!(watch(slow), (Verdict::Survived, 1_000));
    }

    #[test]
    fn one_that_listens_while_it_works_or_leaves_is_watched_for_longer() {
        let working_until = |end: u64| {
            watch(|now, _| Pulse {
                cpu: ms(now.min(end)),
                ..LISTENING
            })
        };
        assert_eq!(working_until(300), (Verdict::Survived, 400));
        assert_eq!(working_until(9_000), (Verdict::Survived, 1_400));
        assert_eq!(
            watch(|now, _| Pulse {
                is_on_its_way: now < 500,
                ..LISTENING
            }),
            (Verdict::Survived, 600)
        );
    }

    #[test]
    fn a_program_that_polls_or_draws_has_survived() {
        assert_eq!(
            watch(|_, _| Pulse {
                has_ever_rested: false,
                ..BUSY
            }),
            (Verdict::Survived, 300)
        );
        assert_eq!(
            watch(|now, _| Pulse {
                has_unread_input: true,
                active_at: at(now),
                ..BUSY
            }),
            (Verdict::Survived, 2_000)
        );
    }

    #[test]
    fn a_program_that_neither_reads_nor_draws_hangs() {
        assert_eq!(
            watch(|_, is_nudged| Pulse {
                has_unread_input: is_nudged,
                ..BUSY
            }),
            (Verdict::Spins, 1_000)
        );
        assert_eq!(
            watch(|_, is_nudged| Pulse {
                has_unread_input: is_nudged,
                is_busy: false,
                ..BUSY
            }),
            (Verdict::Sleeps, 1_000)
        );
        assert_eq!(watch(|_, _| BUSY), (Verdict::Spins, 1_000));
    }
}
