//! Letting a program end by itself, which runs its last code, and lets a coverage tool write its data.

use std::rc::Rc;
use std::time::Duration;

use super::Search;
use super::driver::{Driver, End};
use super::walk::Walk;
use crate::explore::moves::Move;
use crate::spec::{Action, Header, Step};

const COVERAGE_VARIABLES: [&str; 5] = [
    "COVERAGE_PROCESS_START",
    "NODE_V8_COVERAGE",
    "LLVM_PROFILE_FILE",
    "GOCOVERDIR",
    "GCOV_PREFIX",
];
const LAUNCHES_PER_EXIT: u8 = 16;
const MAX_EXITS: usize = 200;
const TRIED_EXITS: usize = 3;
const LONGEST_EXIT: Duration = Duration::from_secs(2);

fn measures_coverage(header: &Header) -> bool {
    let mut names = header
        .env
        .iter()
        .map(|(name, _)| name)
        .chain(&header.inherit_env);
    names.any(|name| COVERAGE_VARIABLES.contains(&name.as_str()))
}

impl Search<'_> {
    pub(super) fn note_exit(&mut self, shape: u64, made: &Move) {
        if self.exits.len() < MAX_EXITS && !self.exits.contains(&(shape, made.clone())) {
            self.exits.push((shape, made.clone()));
        }
    }

    pub(super) fn leave(
        &mut self,
        shape: u64,
        driver: &mut Driver,
        walk: &mut Walk,
    ) -> Result<(), End> {
        let is_measured = measures_coverage(&driver.root.header) && driver.tape.is_none();
        if !is_measured && self.random.u8(..LAUNCHES_PER_EXIT) > 0 {
            return Ok(());
        }
        let mut exits = self.exits.clone();
        exits.sort_by_key(|(known, made)| (*known != shape, made.len()));
        for input in exits
            .into_iter()
            .take(if is_measured { TRIED_EXITS } else { 1 })
            .flat_map(|(_, made)| made)
        {
            self.send(&Rc::new(input), false, driver, walk)?;
        }
        // How it takes a signal is no part of the search, so nothing is judged from here on.
        if is_measured
            && driver
                .live
                .perform(&Step::new(Action::Signal("INT")))
                .is_ok()
        {
            let _ = driver.live.wait_for_screen(LONGEST_EXIT, |_| false);
        }
        Ok(())
    }
}
