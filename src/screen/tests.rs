use std::rc::Rc;

use serde_json::{Value, json};

use super::*;
use crate::spec::{Detail, parse_matcher};
use crate::terminal::{History, Size, Terminal};

const SIZE: Size = Size {
    width: 10,
    height: 3,
};

fn drawn(output: &str) -> Rc<Frame> {
    let mut terminal = Terminal::new(
        crate::terminal::TerminalKind::Modern.into(),
        SIZE,
        History::InFrames,
    );
    terminal.feed(output.replace('\n', "\r\n").as_bytes());
    terminal.frame()
}

fn matches(output: &str, matcher: Value) -> bool {
    holds(
        &parse_matcher(&matcher.to_string(), SIZE).unwrap(),
        &drawn(output),
    )
}

#[test]
fn text_is_found_across_a_wrap_but_not_across_a_line_end() {
    assert!(matches("0123456789abc", json!("89ab")));
    assert!(!matches("0123456789\nabc", json!("89ab")));
    assert!(!matches(
        "0123456789abc",
        json!({"text": "89ab", "region": {"cols": [1, 9]}})
    ));
}

#[test]
fn a_trailing_space_matches_a_blank_cell_only() {
    assert!(matches("count: 1", json!("count: 1 ")));
    assert!(!matches("count: 10", json!("count: 1 ")));
}

#[test]
fn matches_are_counted_without_overlap() {
    assert!(matches("aaaaa", json!({"text": "aa", "count": 2})));
}

#[test]
fn a_space_between_words_is_checked_only_for_what_shows_on_it() {
    assert!(matches(
        "\x1b[1ma\x1b[m \x1b[1mb",
        json!({"text": "a b", "style": {"bold": true}})
    ));
    assert!(!matches(
        "\x1b[7ma\x1b[m \x1b[7mb",
        json!({"text": "a b", "style": {"inverse": true}})
    ));
}

#[test]
fn rows_count_from_the_screen_unless_the_history_is_asked_for() {
    let frame = drawn("1\n2\n3\n4\n5");
    let first_row = Area {
        rows: Rows::Between(1, 1),
        ..Area::default()
    };
    let text = |area| Masks::default().text_of(&frame, &area, Detail::Text);
    assert_eq!(text(first_row.clone()), "3\n");
    assert_eq!(
        text(Area {
            scrollback: true,
            ..first_row
        }),
        "1\n"
    );
}

#[test]
fn a_secret_is_hidden_where_the_screen_wrapped_it() {
    let masks = Masks::new(Vec::new(), ["hunter2-hunter2"]);
    assert_eq!(
        masks.text_of(&drawn("a hunter2-hunter2"), &Area::SCREEN, Detail::Text),
        "a <SECRET>\n"
    );
}

fn inside(screen: &str, title: &str) -> Result<String, BoxError> {
    let mut terminal = Terminal::new(
        crate::terminal::TerminalKind::Modern.into(),
        Size::DEFAULT,
        History::Dropped,
    );
    terminal.feed(screen.replace('\n', "\r\n").as_bytes());
    let (frame, area) = (
        terminal.frame(),
        Area {
            box_title: Some(title.into()),
            ..Area::SCREEN
        },
    );
    Window::locate(&frame, &area).map(|_| Masks::default().text_of(&frame, &area, Detail::Text))
}

#[test]
fn a_box_may_have_a_scroll_bar_a_footer_and_neighbours() {
    let screen = "╭─Files─╮┌─Log──┐\n│a.txt  ▐│first │\n│語     ││Files │\n╰1 of 2─╯└──────┘";
    assert_eq!(inside(screen, "Files").unwrap(), "a.txt\n語\n");
    assert_eq!(inside(screen, "Log").unwrap(), "first\nFiles\n");
    assert_eq!(
        inside("┌─A─┬─B─┐\n│ a │ b │\n└───┴───┘", "B").unwrap(),
        " b\n"
    );
    assert_eq!(
        inside("╭─┐cpu┌─╮\n│ 12%   │\n╰───────╯", "cpu").unwrap(),
        " 12%\n"
    );
}

#[test]
fn of_nested_boxes_the_inner_one_counts() {
    assert_eq!(
        inside(
            "┌─Edit───┐\n│┌Edit┐  │\n││in  │  │\n│└────┘  │\n└────────┘",
            "Edit"
        )
        .unwrap(),
        "in\n"
    );
}

#[test]
fn a_box_must_be_whole_and_the_only_one() {
    assert_eq!(
        inside("┌A┐┌A┐\n│1││2│\n└─┘└─┘", "A"),
        Err(BoxError::Several)
    );
    assert_eq!(inside("┌─A─┐\n│ a │", "A"), Err(BoxError::Broken));
    assert_eq!(
        inside("┌─┐ A ┌─┐\n│ │   │ │\n└─┘   └─┘", "A"),
        Err(BoxError::Missing)
    );
}
