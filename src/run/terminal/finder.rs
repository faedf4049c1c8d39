//! Counting a text in a stream that is not kept.

#[derive(Clone)]
pub struct Finder {
    wanted: String,
    /// The end of what has passed, where a match may have begun.
    tail: Vec<u8>,
    count: usize,
}

impl Finder {
    pub fn new(wanted: &str) -> Self {
        Self {
            wanted: wanted.into(),
            tail: Vec::new(),
            count: 0,
        }
    }

    pub fn wanted(&self) -> &str {
        &self.wanted
    }

    /// Matches do not overlap.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.tail.extend(bytes);
        let mut used = 0;
        for start in memchr::memmem::find_iter(&self.tail, &self.wanted) {
            self.count += 1;
            used = start + self.wanted.len();
        }
        self.tail
            .drain(..used.max(self.tail.len().saturating_sub(self.wanted.len())));
    }
}

#[test]
fn a_text_is_counted_once_however_reads_split_it() {
    let mut finder = Finder::new("aba");
    ["a", "b", "ab", "a", "", "ba!ab", "a"]
        .iter()
        .for_each(|piece| finder.feed(piece.as_bytes()));
    assert_eq!(finder.count(), 3);
}
