//! The screen of each step as text, for `--show`.

use super::{Event, Observer};
use crate::screen::Masks;
use crate::spec::{Area, Detail};

#[derive(Default)]
pub struct StepScreens(Vec<(String, bool)>);

impl StepScreens {
    pub fn into_texts(self) -> Vec<String> {
        let doubts = super::doubtful(&self.0);
        let with_doubt = |((text, _), is_doubtful)| {
            if is_doubtful {
                format!("{text}({})\n", super::DOUBT)
            } else {
                text
            }
        };
        self.0.into_iter().zip(doubts).map(with_doubt).collect()
    }
}

impl Observer for StepScreens {
    fn observe(&mut self, event: Event, secrets: &Masks) {
        if let Event::StepScreen { frame, is_late, .. } = event {
            self.0
                .push((secrets.text_of(frame, &Area::SCREEN, Detail::Text), is_late));
        }
    }
}
