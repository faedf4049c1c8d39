//! Screens as pictures. A [`Palette`] gives cells their colours, and `svg` draws a [`Film`] of [`Shot`]s.

pub mod images;
mod palette;
pub mod svg;

use std::time::Duration;

use serde_json::json;

use crate::terminal::{Frame, Profile};
pub use palette::Palette;

/// A screen, and when it appeared.
pub struct Shot {
    pub at: Duration,
    pub frame: Frame,
}

pub struct Film {
    pub title: String,
    pub terminal: Profile,
    /// Never empty.
    pub shots: Vec<Shot>,
    pub length: Duration,
}

impl Film {
    /// An asciicast that paints each shot, so that it holds nothing that the shots do not.
    pub fn to_cast(&self) -> String {
        let size = self.shots[0].frame.size;
        let header =
            json!({"version": 2, "width": size.width, "height": size.height, "title": self.title});
        let mut lines = vec![header];
        let mut shown: Option<&Frame> = None;
        for Shot { at, frame } in &self.shots {
            if shown.is_some_and(|shown| shown.size != frame.size) {
                lines.push(json!([at.as_secs_f64(), "r", frame.size.to_string()]));
            }
            lines.push(json!([at.as_secs_f64(), "o", frame.paint(shown)]));
            shown = Some(frame);
        }
        lines.push(json!([self.length.as_secs_f64(), "o", ""]));
        lines.iter().map(|line| format!("{line}\n")).collect()
    }
}
