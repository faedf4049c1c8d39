//! Finding a text in a stream that is not kept.

pub struct Finder {
    wanted: String,
    /// The end of what has passed, where a match may have begun.
    tail: Vec<u8>,
    is_found: bool,
}

impl Finder {
    pub fn new(wanted: &str) -> Self {
        Self {
            wanted: wanted.into(),
            tail: Vec::new(),
            is_found: false,
        }
    }

    pub fn is_for(&self, text: &str) -> bool {
        self.wanted == text
    }

    pub fn has_found(&self, text: &str) -> bool {
        self.is_found && self.wanted == text
    }

    pub fn start_over(&mut self) {
        self.tail.clear();
        self.is_found = false;
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        if !self.is_found {
            self.tail.extend(bytes);
            self.is_found = memchr::memmem::find(&self.tail, self.wanted.as_bytes()).is_some();
            self.tail
                .drain(..self.tail.len().saturating_sub(self.wanted.len()));
        }
    }
}

#[test]
fn a_text_is_found_across_reads_until_it_starts_over() {
    let mut finder = Finder::new("ready");
    ["is re", "a", "dy!"]
        .iter()
        .for_each(|piece| finder.feed(piece.as_bytes()));
    assert!(finder.has_found("ready"));
    finder.start_over();
    finder.feed(b"dy");
    assert!(!finder.has_found("ready"));
}
