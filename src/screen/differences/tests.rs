use super::*;
use crate::terminal::frame_of;

fn found(old: &str, new: &str) -> Vec<String> {
    let in_words = |difference: Difference| match difference.kind {
        Kind::Style(style) => format!(
            "{} restyled{}",
            difference.old.text,
            if style.is_throughout {
                " throughout"
            } else {
                ""
            }
        ),
        Kind::Spacing(rows, cols) => format!("{} moved {rows},{cols}", difference.old.text),
        _ => format!("{}|{}", difference.old.text, difference.new.text),
    };
    between(&frame_of(old), &frame_of(new))
        .into_iter()
        .map(in_words)
        .collect()
}

#[test]
fn a_new_pointer_and_a_new_word_hide_no_number() {
    assert_eq!(
        found("> 3 Bolts left", "→ 4 Big screws left"),
        [">|→", "3|4", "Bolts|Big screws"]
    );
}

#[test]
fn what_only_makes_room_for_an_edit_is_no_difference() {
    assert_eq!(
        found(
            "┌ Stock ────┐\n│ a         │",
            "┌ Depot 2 ──┐\n│ a         │"
        ),
        ["|2", "Stock|Depot"]
    );
    assert_eq!(found("one\ntwo\nthree", "one\nnews\ntwo\nthree"), ["|news"]);
    assert_eq!(found("Name: ", "Your name: "), ["Name|Your name"]);
}

#[test]
fn spacing_counts_where_nothing_else_explains_it() {
    assert_eq!(found("one\n  two\n", "one\n two\n"), ["two moved 0,-1"]);
    assert_eq!(found("one\ntwo", "one\n\ntwo"), ["two moved 1,0"]);
}

#[test]
fn a_new_colour_is_told_from_a_lost_highlight() {
    assert_eq!(
        found("\x1b[31mone\x1b[m two", "\x1b[32mone\x1b[m two"),
        ["one restyled throughout"]
    );
    assert_eq!(found("\x1b[7mone\x1b[m two", "one two"), ["one restyled"]);
}

#[test]
fn the_cursor_and_the_title_are_compared() {
    assert_eq!(
        found("abc\x1b[D", "abc"),
        ["cursor at row 1, col 3, block|cursor at row 1, col 4, block"]
    );
    assert_eq!(found("\x1b]2;edit a\x07", "\x1b]2;edit b\x07"), ["a|b"]);
    assert!(found("a\x1b[?25l\x1b[3H", "a\x1b[?25l").is_empty());
}

#[test]
fn a_cursor_that_is_in_the_same_place_has_not_moved() {
    for blanks in [0, 1, 81, 200] {
        let screen = |word: &str| format!("{word}\r\n{}", " ".repeat(blanks));
        assert_eq!(
            found(&screen("Welcome"), &screen("Hello")),
            ["Welcome|Hello"]
        );
    }
}
