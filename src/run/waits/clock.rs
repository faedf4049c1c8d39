//! The time by which a spec waits: the machine's time, less what the target has spent waiting for a CPU.
//!
//! A [`Clock`] is shown the process tree's [`Usage`] now and then, and decides how much of the time since the last
//! look counts. Where it cannot know, it counts too little: that makes a wait longer, and never a verdict wrong.

use std::ops::Add;
use std::time::{Duration, Instant};

use crate::process::Usage;

/// The shortest time between two looks, and the most that counts of a stretch about which little is known. A spec
/// that is over sooner than this pays for no look at all.
const PERIOD: Duration = Duration::from_millis(10);
/// While nothing changes, the time to the next look is this fraction of how long that has been so.
const BACKOFF_DIVISOR: u32 = 4;
/// The CPU time of ended children is reported in ticks. This much of it may be owed or saved from look to look.
const CPU_SLACK: Duration = Duration::from_millis(20);

/// A point in a session's time, counted from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Duration);

impl Moment {
    pub const START: Self = Self(Duration::ZERO);

    /// Zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, length: Duration) -> Self {
        Self(self.0 + length)
    }
}

/// What the tree did between two looks.
#[derive(Clone, Copy, PartialEq)]
enum Stretch {
    /// It wants a CPU now. A wait in progress is not reported, so only the CPU time that it got counts.
    Runnable,
    /// It waits for the disk now. That counts if it has run since the last look, and so is not stuck.
    OnDisk,
    /// It is asleep now, with the same threads as before, and they report how long they waited.
    Measured { queued: Duration },
    /// It is asleep now, but threads came or went, and their waits went with them.
    Unmeasured,
}

pub struct Clock {
    looked_at: Instant,
    counted: Moment,
    usage: Usage,
    /// How much of the tree's CPU time has been counted.
    counted_cpu: Duration,
    /// Idle time is reported in ticks too. This much is left from earlier looks.
    saved_idle: Duration,
    stretch: Stretch,
    /// For how long the stretches have been of one kind.
    steady_for: Duration,
    starved_for: Duration,
}

impl Clock {
    pub fn new(started: Instant) -> Self {
        Self {
            looked_at: started,
            counted: Moment::START,
            usage: Usage::default(),
            counted_cpu: Duration::ZERO,
            saved_idle: Duration::ZERO,
            stretch: Stretch::Unmeasured,
            steady_for: Duration::ZERO,
            starved_for: Duration::ZERO,
        }
    }

    /// A little of the time since the last look is taken on trust, so the next look may set the clock back by that.
    pub fn read(&self, wall: Instant) -> Moment {
        self.counted + (wall - self.looked_at).min(2 * PERIOD)
    }

    /// How long the target is known to have waited for a CPU.
    pub fn starved_for(&self) -> Duration {
        self.starved_for
    }

    /// How long a wait for `until` may sleep before the tree is looked at.
    pub fn longest_sleep(&self, wall: Instant, until: Moment) -> Duration {
        let mut left = until.since(self.read(wall));
        if self.stretch == Stretch::Runnable && !left.is_zero() {
            // The last bit of a starved target's time can be long in coming, and looking for it takes CPU time too.
            left = left.max(PERIOD / 4);
        }
        left.min(self.pause().saturating_sub(wall - self.looked_at))
    }

    /// No wait may end on time that was taken on trust.
    pub fn needs_look(&self, wall: Instant, until: Moment) -> bool {
        wall - self.looked_at >= PERIOD || self.read(wall) >= until
    }

    /// Something is likely to happen now, so the next look comes soon.
    pub fn expect_activity(&mut self) {
        self.steady_for = Duration::ZERO;
    }

    fn pause(&self) -> Duration {
        PERIOD.max(self.steady_for / BACKOFF_DIVISOR)
    }

    pub fn look(&mut self, wall: Instant, usage: Usage) {
        let length = wall - self.looked_at;
        let stretch = self.stretch_up_to(&usage);
        // Having overslept, this process was starved or paused itself.
        let longest = length.min(self.pause() + PERIOD);
        let counted = match stretch {
            Stretch::Runnable => self
                .take_cpu_time(&usage, longest)
                .max(self.take_idle_time(&usage, longest)),
            Stretch::OnDisk if usage.cpu == self.usage.cpu => Duration::ZERO,
            Stretch::OnDisk => length
                .saturating_sub(self.queued_since_last_look(&usage).unwrap_or(length))
                .min(longest),
            // It may have been held up in the kernel by a process that was starved, which no figure shows.
            Stretch::Measured { queued } if self.stretch == Stretch::Runnable => {
                length.saturating_sub(queued).min(PERIOD)
            }
            Stretch::Measured { queued } => length.saturating_sub(queued).min(longest),
            Stretch::Unmeasured => length.min(PERIOD),
        };
        if stretch != Stretch::Runnable {
            self.counted_cpu = usage.cpu;
        }
        if !matches!(stretch, Stretch::Unmeasured | Stretch::OnDisk) {
            self.starved_for += length - counted;
        }
        let is_steady = std::mem::discriminant(&stretch) == std::mem::discriminant(&self.stretch);
        self.steady_for = if is_steady && stretch != Stretch::Unmeasured {
            self.steady_for + length
        } else {
            Duration::ZERO
        };
        self.counted = self.counted + counted;
        self.looked_at = wall;
        self.stretch = stretch;
        self.usage = usage;
    }

    fn stretch_up_to(&self, usage: &Usage) -> Stretch {
        if usage.runnable > 0 {
            return Stretch::Runnable;
        }
        if usage.on_disk > 0 {
            return Stretch::OnDisk;
        }
        if usage.population != self.usage.population {
            return Stretch::Unmeasured;
        }
        match (self.usage.queued, usage.queued) {
            (Some(before), Some(now)) => Stretch::Measured {
                queued: now.saturating_sub(before),
            },
            _ if usage.cpu == self.usage.cpu => Stretch::Measured {
                queued: Duration::ZERO,
            },
            _ => Stretch::Unmeasured,
        }
    }

    fn queued_since_last_look(&self, usage: &Usage) -> Option<Duration> {
        Some(usage.queued?.saturating_sub(self.usage.queued?))
    }

    /// For a tree whose CPU time cannot all be seen: nobody waited for a CPU while one had nothing to do.
    fn take_idle_time(&mut self, usage: &Usage, longest: Duration) -> Duration {
        let (Some(before), Some(now)) = (self.usage.idle, usage.idle) else {
            return Duration::ZERO;
        };
        let available =
            self.saved_idle + now.saturating_sub(before) / usage.cores.saturating_sub(1).max(1);
        let time = available.min(longest);
        self.saved_idle = (available - time).min(CPU_SLACK);
        time
    }

    /// How long the CPU time that is not counted yet would have taken on an idle machine, up to `longest`.
    fn take_cpu_time(&mut self, usage: &Usage, longest: Duration) -> Duration {
        let side_by_side = usage.runnable.min(usage.cores).max(1);
        let time = (usage.cpu.saturating_sub(self.counted_cpu) / side_by_side).min(longest);
        let counted_cpu = self.counted_cpu + time * side_by_side;
        self.counted_cpu =
            counted_cpu.clamp(usage.cpu.saturating_sub(CPU_SLACK), usage.cpu + CPU_SLACK);
        time
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Population;

    fn ms(milliseconds: u64) -> Duration {
        Duration::from_millis(milliseconds)
    }

    /// One thread that has had `cpu` and has waited for `queued` milliseconds.
    fn asleep(cpu: u64, queued: u64) -> Usage {
        let population = Population {
            threads: vec![1],
            ended_children: 0,
        };
        Usage {
            runnable: 0,
            cores: 2,
            cpu: ms(cpu),
            queued: Some(ms(queued)),
            population,
            ..Usage::default()
        }
    }

    /// Runs the clock for a second, looking whenever it asks. Gives the counted milliseconds and the number of looks.
    fn after_a_second(usage_at: impl Fn(u64) -> Usage) -> (u64, usize) {
        let started = Instant::now();
        let mut clock = Clock::new(started);
        let (mut wall, mut looks) = (started, 0);
        while wall < started + ms(1_000) {
            wall = (wall + clock.longest_sleep(wall, Moment(ms(9_000)))).min(started + ms(1_000));
            clock.look(wall, usage_at((wall - started).as_millis() as u64));
            looks += 1;
        }
        (clock.read(wall).0.as_millis() as u64, looks)
    }

    #[test]
    fn a_silent_target_gets_the_machines_time_for_few_looks() {
        let (counted, looks) = after_a_second(|_| asleep(1, 0));
        assert!(
            counted == 1_000 && looks < 25,
            "{counted} ms, {looks} looks"
        );
    }

    #[test]
    fn a_target_that_gets_no_cpu_gets_no_time() {
        assert_eq!(
            after_a_second(|_| Usage {
                runnable: 1,
                ..asleep(0, 0)
            })
            .0,
            0
        );
    }

    #[test]
    fn a_spinning_target_gets_the_time_that_it_ran() {
        assert_eq!(
            after_a_second(|now| Usage {
                runnable: 1,
                ..asleep(now / 10, 0)
            })
            .0,
            100
        );
        let (counted, _) = after_a_second(|now| Usage {
            runnable: 8,
            ..asleep(now * 2, 0)
        });
        assert!(
            counted > 990,
            "eight threads that fill both cores only wait for each other: {counted}"
        );
    }

    #[test]
    fn a_target_that_keeps_writing_to_the_disk_gets_its_time_but_one_that_is_stuck_there_gets_none()
    {
        assert!(
            after_a_second(|now| Usage {
                on_disk: 1,
                ..asleep(now / 5, 0)
            })
            .0 >= 980
        );
        assert_eq!(
            after_a_second(|_| Usage {
                on_disk: 1,
                ..asleep(0, 0)
            })
            .0,
            0
        );
    }

    #[test]
    fn a_target_whose_work_cannot_be_seen_gets_the_time_for_which_a_core_was_idle() {
        let beside_idle = |share: u64| {
            after_a_second(|now| Usage {
                runnable: 1,
                idle: Some(ms(now * share / 100)),
                ..asleep(0, 0)
            })
            .0
        };
        assert!(beside_idle(100) >= 980 && beside_idle(0) == 0);
    }

    #[test]
    fn the_end_of_a_stall_that_no_figure_shows_counts_for_little() {
        let (counted, _) = after_a_second(|now| Usage {
            runnable: u32::from(now < 1_000),
            ..asleep(0, 0)
        });
        assert_eq!(counted, 10);
    }

    #[test]
    fn a_wait_that_ended_between_two_looks_does_not_count() {
        let (counted, _) = after_a_second(|now| asleep(1, now / 2));
        assert!((500..=510).contains(&counted), "{counted}");
    }

    #[test]
    fn little_counts_of_a_long_stretch_in_which_children_ended() {
        let started = Instant::now();
        let mut clock = Clock::new(started);
        clock.look(started + ms(10), asleep(1, 0));
        let mut later = asleep(1, 0);
        later.population.ended_children = 1;
        clock.look(started + ms(500), later);
        assert_eq!(clock.read(started + ms(500)), Moment(ms(20)));
    }

    #[test]
    fn a_wait_never_ends_without_a_look() {
        let started = Instant::now();
        let clock = Clock::new(started);
        assert!(!clock.needs_look(started + ms(3), Moment(ms(150))));
        assert!(clock.needs_look(started + ms(3), Moment(ms(2))));
    }
}
