//! Replacing parts of a text that is on no screen. A [`MaskedText`] remembers its placeholders, so that no later
//! replacement cuts into one.

use std::ops::Range;

pub struct MaskedText {
    pub text: String,
    /// In order.
    placeholders: Vec<Range<usize>>,
}

impl MaskedText {
    /// Each `known` in the text is a placeholder already.
    pub fn new(text: &str, known: &str) -> Self {
        Self {
            text: text.into(),
            placeholders: ranges_of(text, known),
        }
    }

    fn placeholder_around(&self, at: usize) -> Option<&Range<usize>> {
        self.placeholders
            .get(self.placeholders.partition_point(|known| known.end <= at))
            .filter(|known| known.start <= at)
    }

    /// A match may swallow whole placeholders along with other text.
    fn cuts_into_placeholder(&self, found: &Range<usize>) -> bool {
        let starts_inside =
            |known: &Range<usize>| known.start < found.start || known.end >= found.end;
        self.placeholder_around(found.start)
            .is_some_and(starts_inside)
            || self
                .placeholder_around(found.end)
                .is_some_and(|known| known.start < found.end)
    }

    /// `matches` are byte ranges of the text, in order and apart.
    pub fn replace(
        &mut self,
        matches: Vec<Range<usize>>,
        placeholder_for: impl Fn(&str) -> String,
    ) {
        let mut new = Self {
            text: String::new(),
            placeholders: Vec::new(),
        };
        let mut old_placeholders = self.placeholders.iter().peekable();
        let mut copied = 0;
        let mut copy_up_to = |end: usize, from: usize, new: &mut Self| {
            while let Some(known) = old_placeholders.next_if(|known| known.start < end) {
                if known.start >= from {
                    let start = new.text.len() + known.start - from;
                    new.placeholders.push(start..start + known.len());
                }
            }
            new.text.push_str(&self.text[from..end]);
        };
        for found in matches
            .into_iter()
            .filter(|found| !found.is_empty() && !self.cuts_into_placeholder(found))
        {
            copy_up_to(found.start, copied, &mut new);
            let start = new.text.len();
            new.text
                .push_str(&placeholder_for(&self.text[found.clone()]));
            new.placeholders.push(start..new.text.len());
            copied = found.end;
        }
        copy_up_to(self.text.len(), copied, &mut new);
        *self = new;
    }
}

pub fn ranges_of(text: &str, part: &str) -> Vec<Range<usize>> {
    text.match_indices(part)
        .map(|(start, _)| start..start + part.len())
        .collect()
}
