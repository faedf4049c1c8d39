//! The addresses of OSC 8 links. Cells hold a [`LinkId`], and [`Links`] holds the latest addresses, up to a bound.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroU32;
use std::rc::Rc;

const MAX_ADDRESS_BYTES: usize = 4_096;
/// Beyond this the oldest address is forgotten, and its cells are plain text.
const MAX_TOTAL_BYTES: usize = 2 << 20;
const BYTES_PER_ENTRY: usize = 64;
/// A cell has three bytes for the number. Later links are plain text.
const MAX_ID: u32 = (1 << 24) - 1;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct LinkId(pub NonZeroU32);

#[derive(Default)]
pub struct Links {
    /// Oldest first, numbered on from the forgotten ones.
    addresses: VecDeque<Rc<str>>,
    ids: HashMap<Rc<str>, LinkId>,
    forgotten: u32,
    bytes: usize,
}

impl Links {
    /// `None` for the empty address that ends a link, and for one that is too long.
    pub fn id_for(&mut self, address: &str) -> Option<LinkId> {
        if address.is_empty() || address.len() > MAX_ADDRESS_BYTES {
            return None;
        }
        if let Some(known) = self.ids.get(address) {
            return Some(*known);
        }
        let number = self.forgotten + self.addresses.len() as u32 + 1;
        let id = LinkId(NonZeroU32::new(number).filter(|_| number <= MAX_ID)?);
        let address: Rc<str> = address.into();
        self.bytes += address.len() + BYTES_PER_ENTRY;
        self.ids.insert(address.clone(), id);
        self.addresses.push_back(address);
        while self.bytes > MAX_TOTAL_BYTES {
            let oldest = self.addresses.pop_front()?;
            self.ids.remove(&oldest);
            self.bytes -= oldest.len() + BYTES_PER_ENTRY;
            self.forgotten += 1;
        }
        Some(id)
    }

    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    pub fn address(&self, id: LinkId) -> Option<&Rc<str>> {
        self.addresses
            .get((id.0.get() - 1).checked_sub(self.forgotten)? as usize)
    }
}

#[test]
fn no_number_is_used_twice() {
    let mut links = Links {
        forgotten: MAX_ID - 1,
        ..Links::default()
    };
    let last = links.id_for("a").unwrap();
    assert_eq!(links.id_for("b"), None);
    assert_eq!(links.address(last), Some(&"a".into()));
}
