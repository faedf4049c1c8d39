//! The images that a program has sent by the kitty protocol, which it may show later.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{Picture, Pixels};

/// The protocol asks for such limits, and says to drop the oldest image at them.
const MAX_BYTES: usize = 256 << 20;
const MAX_IMAGES: usize = 4_096;

pub struct Stored {
    pub id: u32,
    /// What the program calls it if it has left the id to the terminal, or else 0.
    pub number: u32,
    pub pixels: Pixels,
    pub picture: Rc<Picture>,
}

#[derive(Default)]
pub struct Store {
    /// Oldest first.
    images: VecDeque<Stored>,
    ids_given: u32,
}

impl Store {
    /// From the top down, away from those that programs choose.
    pub fn new_id(&mut self) -> u32 {
        self.ids_given += 1;
        i32::MAX as u32 - self.ids_given
    }
    pub fn add(&mut self, image: Stored) {
        self.remove_if(|id| id == image.id);
        let all = self.images.iter().chain([&image]);
        let mut bytes: usize = all.map(|image| image.pixels.bytes()).sum();
        while (bytes > MAX_BYTES || self.images.len() == MAX_IMAGES)
            && let Some(oldest) = self.images.pop_front()
        {
            bytes -= oldest.pixels.bytes();
        }
        self.images.push_back(image);
    }

    pub fn remove_if(&mut self, is_meant: impl Fn(u32) -> bool) {
        self.images.retain(|image| !is_meant(image.id));
    }

    /// By its id, or else the newest with that number.
    pub fn find(&self, id: u32, number: u32) -> Option<&Stored> {
        let is_meant = |image: &&Stored| match id {
            0 => number != 0 && image.number == number,
            _ => image.id == id,
        };
        self.images.iter().rfind(is_meant)
    }
}
