//! Which screen is shown: the main or the alternate one, or the one from before a synchronized update.

use std::rc::Rc;

use super::{Emulator, SavedCursor};
use crate::terminal::cells::Operation;
use crate::terminal::{Cursor, Frame, UpdateId};

/// What a switch between the main and the alternate screen does with the cursor.
#[derive(Clone, Copy, PartialEq)]
pub enum Switch {
    /// Mode 47.
    KeepingCursor,
    /// Mode 1047, which also clears the alternate screen when it is left.
    Clearing,
    /// Mode 1049, which also clears the alternate screen when it is entered.
    SavingCursor,
}

/// A synchronized update.
pub enum Update {
    Closed,
    /// `before` is what is shown meanwhile. It is not taken if the update is known to close in the same output.
    Open {
        id: UpdateId,
        before: Option<Rc<Frame>>,
    },
    /// The target has not closed it, but it is shown.
    Abandoned,
}

impl Emulator {
    pub fn enter_alternate_screen(&mut self, switch: Switch) {
        if self.modes.alternate_screen {
            return;
        }
        let cursor = self.cursor_state();
        self.saved_for_alternate = (switch == Switch::SavingCursor).then_some(cursor);
        self.last_alternate = None;
        self.hidden_main = Some(self.capture().into());
        let is_kept = self.is_alternate_kept && switch != Switch::SavingCursor;
        self.apply(if is_kept {
            Operation::ReturnToAlternateScreen
        } else {
            Operation::EnterAlternateScreen
        });
        self.modes.alternate_screen = true;
        if !is_kept {
            self.erase_placements();
        }
        if self.profile.is_modern() && switch == Switch::SavingCursor {
            self.saved = cursor;
        }
        self.finish_switch(cursor);
    }

    pub fn leave_alternate_screen(&mut self, switch: Switch) {
        if !self.modes.alternate_screen {
            return;
        }
        let mut cursor = self.cursor_state();
        self.last_alternate = Some(self.visible_frame());
        self.hidden_main = None;
        self.follow_scrolling();
        self.is_alternate_kept = self.profile.is_modern() && switch != Switch::Clearing;
        self.apply(Operation::LeaveAlternateScreen);
        self.modes.alternate_screen = false;
        if let (Switch::SavingCursor, Some(saved)) = (switch, self.saved_for_alternate) {
            // The main screen's own cursor has followed any resize, which the saved position has not.
            cursor = SavedCursor {
                position: self.position(),
                ..saved
            };
        }
        self.finish_switch(cursor);
    }

    /// The cells give each screen its own cursor and margins, and a terminal has one of each.
    fn finish_switch(&mut self, cursor: SavedCursor) {
        if self.profile.is_modern() {
            std::mem::swap(&mut self.saved, &mut self.saved_on_other_screen);
        }
        self.set_margins(self.margins);
        self.restore_cursor(cursor);
        self.change_kitty_flags(|_| {});
    }

    pub fn begin_update(&mut self) {
        if !matches!(self.update, Update::Open { .. }) {
            self.updates_opened += 1;
            let before = (!self.will_close_update).then(|| self.capture().into());
            self.update = Update::Open {
                id: UpdateId(self.updates_opened),
                before,
            };
        }
    }

    pub fn visible_frame(&mut self) -> Rc<Frame> {
        match &self.update {
            Update::Open {
                before: Some(before),
                ..
            } => before.clone(),
            _ => self.capture().into(),
        }
    }

    fn capture(&mut self) -> Frame {
        let mut rows = self.cells().rows();
        let images = self.images_in(&mut rows);
        let (row, col) = self.position();
        let linked_rows = if self.links.is_empty() {
            &[]
        } else {
            rows.as_slice()
        };
        let links = linked_rows
            .iter()
            .flat_map(|row| row.cells())
            .filter_map(|(_, style)| style.link);
        Frame {
            size: self.size,
            cursor: Cursor {
                row: row.into(),
                col: col.into(),
                visible: !self.modes.cursor_hidden,
                shape: self.cursor_shape,
            },
            title: self.title.clone(),
            clipboard: self.clipboard.clone(),
            notification: self.notification.clone(),
            links: links
                .filter_map(|id| Some((id, self.links.address(id)?.clone())))
                .collect(),
            line_ids: self
                .lines
                .as_ref()
                .map_or_else(Vec::new, |lines| lines.ids(rows.len())),
            rows,
            images,
        }
    }
}
