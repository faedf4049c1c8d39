//! The images of a frame, in SVG.

use maud::{Markup, html};

use crate::terminal::Image;

/// With cells of this width and height. `source` draws the picture to fill a square of one unit.
pub fn draw(image: &Image, (width, height): (usize, usize), source: Markup) -> Markup {
    let (top, left) = (i64::from(image.corner.0), i64::from(image.corner.1));
    let outline: String = image
        .shown
        .iter()
        .map(|(row, cols)| format!("M{} {row}h{}v1h-{1}z", cols.start, cols.len()))
        .collect();
    html! {
        g transform={ "scale(" (width) " " (height) ")" } {
            g style={ "clip-path:path('" (outline) "') view-box" } {
                g transform={ "translate(" (left) " " (top) ") scale(" (image.extent.1) " " (image.extent.0) ")" } { (source) }
            }
        }
    }
}

/// A grey box if it has no preview.
pub fn source(image: &Image) -> Markup {
    let preview = &image.picture.preview;
    html! {
        @if preview.starts_with("image/") {
            image width="1" height="1" preserveAspectRatio="none" href={ "data:" (preview) } {}
        } @else {
            rect width="1" height="1" fill="gray" {}
        }
    }
}
