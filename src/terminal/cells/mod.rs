//! What holds a terminal's cells. [`Cells`] is the boundary between the two terminals: `xterm` puts `vt100` behind it,
//! and `modern` puts `alacritty_terminal`. Neither parses output or knows of modes, queries or keys.

mod jump_scroll;
mod modern;
mod xterm;

use super::images::Tile;
use super::{History, Row, Size, Style, TerminalKind};

/// The first and last row of the scrolling region, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Margins {
    pub top: u16,
    pub bottom: u16,
}

impl Margins {
    pub fn of(size: Size) -> Self {
        Self {
            top: 0,
            bottom: size.height - 1,
        }
    }

    pub fn contains(self, row: u16) -> bool {
        (self.top..=self.bottom).contains(&row)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Printing {
    pub insert: bool,
    pub autowrap: bool,
}

impl Printing {
    pub const USUAL: Self = Self {
        insert: false,
        autowrap: true,
    };
}

/// Which part of a line or of the screen is erased, counted from the cursor.
#[derive(Clone, Copy)]
pub enum Extent {
    ToEnd = 0,
    FromStart = 1,
    Whole = 2,
}

/// Rows and columns count from 0, on the whole screen. New blank cells take the pen's background.
#[derive(Clone, Copy)]
pub enum Operation {
    MoveTo(u16, u16),
    MoveToRow(u16),
    MoveToColumn(u16),
    Forward(u16),
    Backward(u16),
    CarriageReturn,
    LineFeed,
    ReverseLineFeed,
    InsertCells(u16),
    DeleteCells(u16),
    EraseCells(u16),
    InsertLines(u16),
    DeleteLines(u16),
    ScrollUp(u16),
    ScrollDown(u16),
    EraseLine(Extent),
    EraseScreen(Extent),
    EraseHistory,
    SetPen(Style),
    /// This and the next two are only for `modern`. They stand at the cursor, which does not move.
    PutTiles(Tile, u16),
    /// The first and the last column.
    SetSides(Option<(u16, u16)>),
    /// With what it held when it was left.
    ReturnToAlternateScreen,
    /// This and those below leave the cursor anywhere, except that the main screen keeps its own.
    SetMargins(Margins),
    EnterAlternateScreen,
    LeaveAlternateScreen,
    Reset,
}

/// In rows upwards, since some moment.
#[derive(Clone, Copy, Default)]
pub struct Scrolling {
    total: i32,
    least: i32,
    most: i32,
}

impl Scrolling {
    #[inline]
    pub fn add(&mut self, rows: i32) {
        // Far beyond any screen, and far from an overflow.
        self.total = (self.total + rows).clamp(-1 << 20, 1 << 20);
        self.least = self.least.min(self.total);
        self.most = self.most.max(self.total);
    }

    /// Three moves that end at the same place, and push the same rows out.
    pub fn moves(self) -> [i32; 3] {
        let lowest = if self.least < 0 {
            self.least
        } else {
            self.total
        };
        [self.most, lowest - self.most, self.total - lowest]
    }
}

pub trait Cells {
    /// Printable ASCII, printed as usual.
    fn print_plain(&mut self, text: &str);
    fn print(&mut self, character: char, printing: Printing);
    fn apply(&mut self, operation: Operation);
    /// Row and column. The column equals the width while a wrap is pending.
    fn cursor(&mut self) -> (u16, u16);
    /// Also resets the margins.
    fn resize(&mut self, size: Size);
    /// The history if frames are to hold it, then the screen.
    fn rows(&mut self) -> Vec<Row>;

    fn put_history_in_frames(&mut self);
    /// Since the last call.
    fn take_scrolling(&mut self) -> Scrolling {
        Scrolling::default()
    }
    /// Called after each piece of output, so that no backlog builds up.
    fn catch_up(&mut self) {}
}

pub fn new(kind: TerminalKind, size: Size, history: History) -> Box<dyn Cells> {
    match kind {
        TerminalKind::Xterm => Box::new(xterm::XtermCells::new(size, history)),
        TerminalKind::Modern => Box::new(modern::ModernCells::new(size, history)),
    }
}
