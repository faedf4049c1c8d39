//! Finding images on a frame.

use std::ops::Range;

use crate::spec::{ImageMatcher, index_of};
use crate::terminal::{Frame, Image};

/// How the line of an image starts in a baseline.
pub const IMAGE_HEADING: &str = "--- image: ";

/// Images that are on `before` too do not count for a matcher that wants new ones.
pub fn are_there(wanted: &ImageMatcher, frame: &Frame, before: Option<&Frame>) -> bool {
    let is_exactly = |span: Option<(i32, i32)>, length: u16, actual: Range<usize>| {
        span.is_none_or(|(first, last)| {
            let index = |position| index_of(position, length.into());
            (index(first), index(last) + 1) == (actual.start as i64, actual.end as i64)
        })
    };
    let is_wanted = |image: &&Image| {
        is_exactly(wanted.rows, frame.size.height, image.rows())
            && is_exactly(wanted.cols, frame.size.width, image.cols())
            && wanted.hash.iter().all(|hash| *hash == image.picture.hash)
    };
    let mut found: Vec<_> = frame.images.iter().filter(is_wanted).collect();
    for old in before
        .iter()
        .filter(|_| wanted.only_new)
        .flat_map(|before| &before.images)
    {
        // One that is in its place, or else one that has only scrolled.
        let is_same =
            |image: &Image| image.picture == old.picture && image.corner.1 == old.corner.1;
        let in_place = frame
            .images
            .iter()
            .find(|image| is_same(image) && image.corner == old.corner);
        let counterpart = in_place.or_else(|| frame.images.iter().find(|image| is_same(image)));
        found.retain(|image| Some(*image) != counterpart);
    }
    wanted
        .count
        .map_or(!found.is_empty(), |count| found.len() == count)
}
