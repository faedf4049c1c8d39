//! Holding a program against itself: its screen against a repaint, and its work against having nothing to do.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Session;
use crate::run::waits::Waited;
use crate::run::{Bug, BugKind, RunError};
use crate::screen::glitches::{self, Pair};
use crate::spec::Probe;
use crate::terminal::{Frame, Size};
use crate::text::quote;

/// A clock ticks within this, and a late repaint comes.
const STILLNESS: Duration = Duration::from_millis(1_100);
const MOST_WINDOWS: u32 = 5;
const SAMPLE: Duration = Duration::from_millis(100);
const SAMPLES_IN_A_STRETCH: u32 = 3;
const BUSY_SHARE: f64 = 0.1;
/// A program that only sets its cursor a few times a second stays below this.
const BUSY_BYTES_A_SECOND: f64 = 200.0;
const MAX_HINTS: usize = 3;

/// A program that lists the temporary folder sees the workspaces of other runs come and go.
fn differ_in_workspaces(frames: [&Frame; 2]) -> bool {
    let rows = frames[0].screen().iter().zip(frames[1].screen());
    rows.map(|(one, other)| [one.text(), other.text()])
        .filter(|[one, other]| one != other)
        .flatten()
        .any(|text| text.contains(crate::workspace::NAME_PREFIX))
}

fn glitch(kind: BugKind, hints: impl IntoIterator<Item = String>) -> RunError {
    RunError::from(kind.glitch().expect("the kind is one of a glitch"))
        .with_hints(hints.into_iter().take(MAX_HINTS))
}

/// What a program has done in a stretch of time.
struct Work {
    share_of_a_core: f64,
    bytes_a_second: f64,
}

impl Session {
    /// `window` is that of settling. A fault must last for all of `limit`.
    pub fn probe(
        &mut self,
        probe: Probe,
        window: Duration,
        limit: Duration,
    ) -> Result<(), RunError> {
        self.extend_run(limit * 2);
        match probe {
            Probe::Frames => self.require_whole_frames(),
            _ if self.exit_status().is_some() => Ok(()),
            Probe::Repaint => self.require_same_repaint(window, limit.min(STILLNESS)),
            Probe::Idling => self.require_idling(limit),
            Probe::Hangup => self.require_rest_after_hangup(limit),
        }
    }

    fn require_whole_frames(&self) -> Result<(), RunError> {
        let gaps = glitches::broken_frames(self.frame());
        if gaps.is_empty() {
            return Ok(());
        }
        Err(glitch(
            BugKind::Border,
            gaps.iter().map(|(row, cols)| {
                format!(
                    "Row {} has no side of its frame in column {}.",
                    row + 1,
                    cols.end
                )
            }),
        ))
    }

    /// `None` if the screen does not come to rest.
    fn settled(&mut self, window: Duration) -> Result<Option<Rc<Frame>>, RunError> {
        let deadline = self.deadline_in(window * MOST_WINDOWS + SAMPLE * 10);
        self.pace(deadline)?;
        let has_settled = self.settle(
            window,
            deadline,
            |session| session.frame().clone(),
            |_| false,
        )?;
        Ok((has_settled && self.exit_status().is_none()).then(|| self.frame().clone()))
    }

    fn repaint(&mut self, window: Duration) -> Result<Option<Rc<Frame>>, RunError> {
        let size = self.frame().size;
        self.resize(Size {
            height: size.height + 1,
            ..size
        })?;
        self.settled(window)?;
        if self.exit_status().is_some() {
            return Ok(None);
        }
        self.resize(size)?;
        self.settled(window)
    }

    fn require_same_repaint(
        &mut self,
        window: Duration,
        stillness: Duration,
    ) -> Result<(), RunError> {
        let is_line_mode = self.terminal().is_line_mode();
        let Some(first) = self.settled(window)? else {
            return Ok(());
        };
        if is_line_mode
            || first.size.height == crate::terminal::MAX_HEIGHT
            || self.watch_window(self.deadline_in(stillness), |session| {
                !session.frame().has_same_text(&first)
            })? == Waited::Held
        {
            return Ok(());
        }
        let shown = self.frame().clone();
        let stale_in = |repainted: Option<Rc<Frame>>| {
            repainted
                .map(|repainted| (glitches::stale_cells(&shown, &repainted), repainted))
                .filter(|(cells, repainted)| {
                    !cells.is_empty() && !differ_in_workspaces([&shown, repainted])
                })
        };
        if stale_in(self.repaint(window)?).is_none() {
            return self.bug_in_ending().map_or(Ok(()), |bug| Err(bug.into()));
        }
        let Some((marks, repainted)) = stale_in(self.settled(stillness.max(window))?) else {
            return Ok(());
        };
        // A program that counts its repaints has not been wrong.
        if !self
            .repaint(window)?
            .is_some_and(|again| again.has_same_text(&repainted))
        {
            return Ok(());
        }
        let hint = |(row, _): &(usize, _)| match [&shown, &repainted]
            .map(|frame| frame.screen()[*row].text())
        {
            [before, after] if before == after => {
                format!("Row {} has other styles after a repaint.", row + 1)
            }
            [before, after] => format!(
                "Row {} is {}, and after a repaint {}.",
                row + 1,
                quote(before),
                quote(after)
            ),
        };
        // It has other causes than a cell that was left behind, and so must not be hidden by one.
        let is_of_a_highlight = shown.has_same_text(&repainted)
            && marks.iter().any(|(row, cols)| {
                shown.screen()[*row]
                    .text_in(cols.clone())
                    .contains(char::is_alphanumeric)
            });
        let error = if is_of_a_highlight {
            RunError::from(Bug::new(
                BugKind::Stale,
                "text has the wrong style until it is repainted",
            ))
            .with_hints(marks.iter().map(hint).take(MAX_HINTS))
        } else {
            glitch(BugKind::Stale, marks.iter().map(hint))
        };
        self.stale = Some(Pair {
            frames: [repainted.without_history(), shown.without_history()],
            names: ["After a repaint", "As it was shown"],
            marks,
        });
        Err(error)
    }

    /// `None` if the screen changes meanwhile. One look may catch it between clearing and drawing.
    fn work_in_a_stretch(&mut self, shown: &Frame) -> Result<Option<Work>, RunError> {
        let Some(id) = self.terminal().program.as_ref().map(|program| program.id) else {
            return Ok(None);
        };
        // Time in which it has waited for a core must not make a spinning program look idle.
        let (started, cpu, bytes) = (
            self.real_now(),
            self.tree.cpu_time_at_terminal(id),
            self.display().output_bytes(),
        );
        for _ in 0..SAMPLES_IN_A_STRETCH {
            self.watch_window(self.deadline_in(SAMPLE), |_| false)?;
            if self.watch_window(self.deadline_in(SAMPLE / 4), |session| {
                session.frame().screen() == shown.screen()
            })? != Waited::Held
            {
                return Ok(None);
            }
        }
        let seconds = self
            .real_now()
            .since(started)
            .max(SAMPLE * SAMPLES_IN_A_STRETCH)
            .as_secs_f64();
        Ok(Some(Work {
            share_of_a_core: self
                .tree
                .cpu_time_at_terminal(id)
                .saturating_sub(cpu)
                .as_secs_f64()
                / seconds,
            bytes_a_second: (self.display().output_bytes() - bytes) as f64 / seconds,
        }))
    }

    /// That of the last stretch, if it `is_too_much` in all of them.
    fn lasting_work(
        &mut self,
        limit: Duration,
        is_too_much: impl Fn(&Work) -> bool,
    ) -> Result<Option<Work>, RunError> {
        let (shown, started) = (self.frame().clone(), Instant::now());
        loop {
            match self.work_in_a_stretch(&shown)?.filter(&is_too_much) {
                Some(_) if started.elapsed() < limit => {}
                work => return Ok(work),
            }
        }
    }

    fn require_idling(&mut self, limit: Duration) -> Result<(), RunError> {
        let work = self.lasting_work(limit, |work| {
            work.share_of_a_core > BUSY_SHARE || work.bytes_a_second > BUSY_BYTES_A_SECOND
        })?;
        match work.filter(|_| !self.is_excused()) {
            Some(work) => Err(glitch(
                BugKind::Idle,
                [format!(
                    "It took {:.0}% of a core, and wrote {:.0} bytes a second.",
                    work.share_of_a_core * 100.0,
                    work.bytes_a_second
                )],
            )),
            None => Ok(()),
        }
    }

    fn require_rest_after_hangup(&mut self, limit: Duration) -> Result<(), RunError> {
        // A command that the program is running is not its own doing.
        if self.is_excused() {
            return Ok(());
        }
        self.hang_up()?;
        self.wait_until(self.deadline_in(SAMPLE), Self::has_ended)?;
        let work = self.lasting_work(limit, |work| work.share_of_a_core > BUSY_SHARE)?;
        work.map_or(Ok(()), |work| {
            Err(glitch(
                BugKind::Orphan,
                [format!(
                    "It took {:.0}% of a core, with SIGHUP ignored as under nohup.",
                    work.share_of_a_core * 100.0
                )],
            ))
        })
    }
}
