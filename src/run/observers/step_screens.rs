//! The screen of each step as text, for `--show`.

use super::{Event, Observer};
use crate::screen::Masks;
use crate::spec::{Area, Detail};

#[derive(Default)]
pub struct StepScreens(pub Vec<String>);

impl Observer for StepScreens {
    fn observe(&mut self, event: Event, secrets: &Masks) {
        if let Event::StepScreen { frame, .. } = event {
            self.0
                .push(secrets.text_of(frame, &Area::SCREEN, Detail::Text));
        }
    }
}
