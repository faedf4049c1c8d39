//! Stopping targets that take too much memory, or that are confined and take too many processes or too much disk.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Session;
use crate::process::{self, Census, Refusal};
use crate::results::Category;
use crate::run::{Bug, BugKind, RunError};
use crate::text::thousands;

const LOOK_INTERVAL: Duration = Duration::from_millis(50);
const MAX_PROCESSES: usize = 500;
pub const MAX_WORKSPACE_GROWTH: u64 = 1_000_000_000;
const MAX_NEW_FILES: u64 = 100_000;
const MEGABYTE: u64 = 1_000_000;

#[derive(Default)]
pub struct Guard {
    memory_mb: Option<u64>,
    /// Only for confined targets.
    disk: Option<Disk>,
    looked_at: Option<Instant>,
    /// How many refusals there had been before each of the last two inputs.
    earlier_refusals: Option<[usize; 2]>,
}

/// Bytes and files.
type Amount = [u64; 2];

struct Disk {
    workspace: PathBuf,
    allowed: Amount,
    /// When the workspace was last measured, it could not have passed its limit before the free space fell to this.
    measure_at: Amount,
}

fn size_of(directory: &Path) -> Amount {
    let entries = walkdir::WalkDir::new(directory)
        .follow_root_links(false)
        .into_iter()
        .flatten();
    entries.fold([0, 0], |[bytes, files], entry| {
        [
            bytes + entry.metadata().map_or(0, |metadata| metadata.len()),
            files + 1,
        ]
    })
}

impl Disk {
    fn new(workspace: &Path) -> Self {
        let (free, used) = (crate::files::free_space(workspace), size_of(workspace));
        let room = [
            MAX_WORKSPACE_GROWTH.min(free[0] / 2),
            MAX_NEW_FILES.min(free[1] / 2),
        ];
        Self {
            workspace: workspace.into(),
            allowed: [0, 1].map(|at| used[at] + room[at]),
            measure_at: [0, 1].map(|at| free[at] - room[at]),
        }
    }

    /// Asking for the free space costs little, but others use the disk too.
    fn is_overfull(&mut self, temporary_files: &[PathBuf]) -> bool {
        let free = crate::files::free_space(&self.workspace);
        // Those may lie on another disk.
        if free[0] >= self.measure_at[0]
            && free[1] >= self.measure_at[1]
            && temporary_files.is_empty()
        {
            return false;
        }
        let sizes = temporary_files
            .iter()
            .chain([&self.workspace])
            .map(|path| size_of(path));
        let used = sizes.fold([0, 0], |sum, size| [sum[0] + size[0], sum[1] + size[1]]);
        self.measure_at =
            [0, 1].map(|at| free[at].saturating_sub(self.allowed[at].saturating_sub(used[at])));
        used[0] > self.allowed[0] || used[1] > self.allowed[1]
    }
}

impl Guard {
    pub fn longest_pause(&self) -> Duration {
        if self.is_on() {
            LOOK_INTERVAL
        } else {
            Duration::MAX
        }
    }

    pub fn watches_memory(&self) -> bool {
        self.memory_mb.is_some()
    }

    fn is_for_confined(&self) -> bool {
        self.disk.is_some()
    }

    fn is_on(&self) -> bool {
        self.watches_memory() || self.is_for_confined()
    }

    fn judge(&mut self, census: &Census, temporary_files: &[PathBuf]) -> Option<RunError> {
        let passed = |what: String| {
            Some(RunError::new(
                Category::ConfinementLimit,
                format!("the confined target {what}, and was stopped"),
            ))
        };
        if let Some(disk) = &mut self.disk {
            if census.processes.len() > MAX_PROCESSES {
                return passed(format!("had more than {MAX_PROCESSES} processes"));
            } else if disk.is_overfull(temporary_files) {
                return passed("filled its workspace".into());
            }
        }
        let limit = self.memory_mb?;
        let is_over = census.memory_bytes > limit * MEGABYTE
            && process::exact_memory_bytes(census) > limit * MEGABYTE;
        is_over.then(|| {
            Bug::new(
                BugKind::Memory,
                format!("more than {} MB", thousands(limit)),
            )
            .into()
        })
    }
}

impl Session {
    pub fn guard_memory(&mut self, limit_mb: u64) {
        self.guard.memory_mb = Some(limit_mb);
    }

    pub fn guard_confined(&mut self, workspace: &Path) {
        self.guard.disk = Some(Disk::new(workspace));
    }

    /// Those that a program may not get over, in their order.
    pub fn refusals(&self) -> Vec<Refusal> {
        let mut refusals = self.tree.supervision().refusals();
        refusals.retain(|refusal| !refusal.is_routine);
        refusals
    }

    /// Call before each input.
    pub(super) fn note_refusals(&mut self) {
        if self.guard.is_for_confined() {
            let count = self.refusals().len();
            self.guard.earlier_refusals = Some([
                self.guard
                    .earlier_refusals
                    .map_or(count, |[_, latest]| latest),
                count,
            ]);
        }
    }

    /// One that was new with one of the last two inputs, since the end that it causes may overtake the next.
    pub fn latest_refusal(&self) -> Option<Refusal> {
        self.refusals()
            .into_iter()
            .skip(
                self.guard
                    .earlier_refusals
                    .map_or(0, |[earlier, _]| earlier),
            )
            .next_back()
    }

    pub(super) fn check_guard(&mut self) -> Result<(), RunError> {
        if self.tree.supervision().has_met_32_bits() {
            let error = RunError::new(
                Category::ConfinementLimit,
                "a 32-bit program cannot be confined, and was stopped",
            );
            return Err(error.with_hints(["Build it for 64 bits, or remove \"confine\".".into()]));
        }
        let looked_at = self.guard.looked_at.get_or_insert_with(Instant::now);
        if looked_at.elapsed() < LOOK_INTERVAL {
            return Ok(());
        }
        self.check_guard_at_once()
    }

    /// For a verdict, since a wait that ends early can be over before the next look.
    pub(super) fn check_guard_at_once(&mut self) -> Result<(), RunError> {
        if !self.guard.is_on() {
            return Ok(());
        }
        self.guard.looked_at = Some(Instant::now());
        let ids: Vec<_> = self
            .programs()
            .chain(&self.retired)
            .map(|program| program.id)
            .collect();
        for id in ids {
            let census = self.tree.census(id, MAX_PROCESSES + 1);
            if let Some(error) = self
                .guard
                .judge(&census, &self.tree.supervision().temporary_files())
            {
                self.tree.kill_groups(&census);
                self.has_killed = true;
                return Err(error);
            }
        }
        Ok(())
    }
}
