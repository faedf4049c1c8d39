//! Giving up on a synchronized update that the target never closes.

use std::time::Duration;

use super::Moment;
use crate::terminal::UpdateId;

const SHOWN_AFTER: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct OpenUpdate {
    open: Option<(UpdateId, Moment)>,
}

impl OpenUpdate {
    pub fn observe(&mut self, now: Moment, update: Option<UpdateId>) {
        if update != self.open.map(|(known, _)| known) {
            self.open = update.map(|update| (update, now));
        }
    }

    /// When the open update is to be shown as it is.
    pub fn shown_at(&self) -> Option<Moment> {
        self.open.map(|(_, since)| since + SHOWN_AFTER)
    }
}

#[test]
fn each_update_gets_a_second_of_its_own() {
    use super::at;
    let mut open = OpenUpdate::default();
    open.observe(at(0), Some(UpdateId(1)));
    open.observe(at(900), Some(UpdateId(1)));
    assert_eq!(open.shown_at(), Some(at(1_000)));
    open.observe(at(950), Some(UpdateId(2)));
    assert_eq!(open.shown_at(), Some(at(1_950)));
    open.observe(at(960), None);
    assert_eq!(open.shown_at(), None);
}
