//! The cells of the screen in which a snapshot differs from its baseline.

use std::sync::LazyLock;

use regex::Regex;

use crate::run::observers::Cells;
use crate::screen::images::IMAGE_HEADING;
use crate::screen::lines;
use crate::screen::{STYLES_HEADING, Window};
use crate::snapshot::marks;
use crate::terminal::Frame;
use crate::text::compiled;

const MAX_MARKS: usize = 300;

static PLACE_OF_STYLE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"^(\d{1,4}):(\d{1,3})-(\d{1,3}) "));

fn text_and_styles(snapshot: &str) -> (Vec<&str>, Vec<&str>) {
    let (text, styles) = snapshot
        .split_once(STYLES_HEADING)
        .unwrap_or((snapshot, ""));
    (
        text.lines()
            .filter(|line| !line.starts_with("--- cursor: ") && !line.starts_with(IMAGE_HEADING))
            .collect(),
        styles.lines().collect(),
    )
}

/// For each line of `actual` that differs, the line that it stands for. A line that has gone stands above the next.
fn counterparts<'a>(expected: &[&'a str], actual: &[&str]) -> Vec<(usize, &'a str)> {
    let mut pairs = Vec::new();
    for (gone, come) in lines::changes(expected, actual) {
        let gone = &expected[gone];
        if come.is_empty() && come.start == actual.len() {
            pairs.extend((come.start..).zip(gone.iter().copied()));
        }
        pairs.extend(
            come.enumerate()
                .map(|(index, row)| (row, gone.get(index).copied().unwrap_or(""))),
        );
    }
    pairs
}

/// Where column `col` of a masked line is in the line that was drawn. A mask may be shorter than what it hides.
fn drawn_col(col: usize, masked: &str, drawn: &str) -> usize {
    let unchanged = |line, other| {
        marks::stretches(line, other)
            .into_iter()
            .filter(|part| !part.is_changed)
            .map(|part| part.cols)
    };
    let around = unchanged(masked, drawn)
        .zip(unchanged(drawn, masked))
        .take_while(|(ours, _)| ours.start <= col)
        .last();
    around.map_or(col, |(ours, theirs)| theirs.start + col - ours.start)
}

pub fn cells(expected: &str, actual: &str, frame: &Frame, window: &Window) -> Vec<Cells> {
    let ((expected_text, expected_styles), (actual_text, actual_styles)) =
        (text_and_styles(expected), text_and_styles(actual));
    let mut found = Vec::new();
    for (row, old) in counterparts(&expected_text, &actual_text) {
        let new = actual_text.get(row).copied().unwrap_or("");
        let end = unicode_width::UnicodeWidthStr::width(old);
        for part in marks::stretches(new, old)
            .into_iter()
            .filter(|part| part.is_changed)
        {
            // What is missing at the end of a line has left its cells blank.
            let is_cut_off = part.text.is_empty()
                && part.cols.start >= unicode_width::UnicodeWidthStr::width(new);
            found.push((
                row,
                part.cols.start..part.cols.end.max(if is_cut_off {
                    end
                } else {
                    part.cols.start + 1
                }),
            ));
        }
    }
    let only_in = |own: &[&str], other: &[&str]| {
        own.iter()
            .filter(|line| !other.contains(line))
            .filter_map(|line| PLACE_OF_STYLE.captures(line))
            .map(|place| {
                let [row, first, last] = place
                    .extract()
                    .1
                    .map(|number| number.parse::<usize>().unwrap_or(1));
                (row.saturating_sub(1), first.saturating_sub(1)..last)
            })
            .collect::<Vec<_>>()
    };
    let restyled = [
        only_in(&actual_styles, &expected_styles),
        only_in(&expected_styles, &actual_styles),
    ]
    .concat();
    for place in restyled {
        if !found.iter().any(|(row, cols)| {
            *row == place.0 && cols.start < place.1.end && place.1.start < cols.end
        }) {
            found.push(place);
        }
    }
    let on_screen = |(row, cols): Cells| {
        let index = Some(window.rows.start + row).filter(|index| window.rows.contains(index))?;
        let drawn = frame.rows[index].text_in(window.cols.clone());
        let start = window.cols.start
            + drawn_col(
                cols.start,
                actual_text.get(row).unwrap_or(&""),
                drawn.trim_end(),
            );
        Some((
            index.checked_sub(frame.history_len())?,
            start..(start + cols.len()).min(window.cols.end),
        ))
    };
    found
        .into_iter()
        .take(MAX_MARKS)
        .filter_map(on_screen)
        .collect()
}

#[test]
fn the_marks_are_where_the_screen_differs() {
    use crate::spec::{Area, Rows};
    use crate::terminal::{History, Size, Terminal, TerminalKind};

    let mut terminal = Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
    terminal.feed(b"Total 10\r\nat 12:00:01 has 4 left\r\nTotal 10");
    let frame = terminal.frame();
    let in_row = |row, expected, actual| {
        cells(
            expected,
            actual,
            &frame,
            &Window::new(
                &frame,
                &Area {
                    rows: Rows::Between(row, row),
                    ..Area::SCREEN
                },
            ),
        )
    };
    assert_eq!(in_row(3, "Total 9\n", "Total 10\n"), [(2, 6..8)]);
    assert_eq!(
        in_row(2, "at <T> has 3 left\n", "at <T> has 4 left\n"),
        [(1, 16..17)]
    );
    assert_eq!(in_row(1, "Total 10 EUR\n", "Total 10\n"), [(0, 8..12)]);
    assert_eq!(
        in_row(
            1,
            "Total 10\n--- styles ---\n1:7-8 bold \"10\"\n",
            "Total 10\n--- styles ---\n"
        ),
        [(0, 6..8)]
    );
}
