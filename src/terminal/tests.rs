use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn fed(width: u16, height: u16, input: &str) -> Terminal {
    let mut terminal = Terminal::new(Size { width, height }, History::InFrames);
    terminal.feed(input.as_bytes());
    terminal
}

fn rows(terminal: &mut Terminal) -> Vec<String> {
    terminal.frame().screen().iter().map(|row| row.text().to_string()).collect()
}

#[test]
fn sequences_beyond_the_recorded_ones() {
    for (input, expected) in [
        ("a\x1bDb", ["a", " b", ""]),
        ("a\x1b[2ab\x1b[1ec", ["a  b", "    c", ""]),
        ("\x1b[1Ix", ["        x", "", ""]),
        ("ab\x1b[?1048h\x1b[3;1H\x1b[?1048lc", ["abc", "", ""]),
        ("\x1b[2;3r\x1b[?6h\x1b[2dx", ["", "", "x"]),
        ("\x1b(0\x1b7\x1b(B\x1b8q", ["─", "", ""]),
        ("\x1b(0q\x1b[2b", ["───", "", ""]),
        ("\x1b[4h\x1b(0\x1bcq", ["q", "", ""]),
        ("\x1b[3;10H❤\u{fe0f}\x1b[2;10Hab", ["", "         a", "b        ❤\u{fe0f}"]),
        ("\x1b[?47hold\x1b[?47l\x1b[?47h", ["", "", ""]),
        ("\x1b[20ha\nb", ["a", "b", ""]),
        ("\x1b[?7l0123456789\x1b[K", ["012345678", "", ""]),
        ("\x1b[?7l0123456789\x08X", ["01234567X9", "", ""]),
        ("a\u{ad}b\x1b[6GY", ["a\u{ad}b  Y", "", ""]),
    ] {
        assert_eq!(rows(&mut fed(10, 3, input)), expected, "{input:?}");
    }
}

#[test]
fn a_split_character_loses_nothing_that_follows_it() {
    let mut terminal = fed(10, 1, "");
    terminal.feed(b"\xc3");
    terminal.feed(b"\xa9a\xc3\xa9\xffz");
    assert_eq!(rows(&mut terminal), ["éaéz"]);
}

#[test]
fn queries_are_answered() {
    for (query, answer) in [
        ("ab\x1b[6n", "\x1b[1;3R"),
        ("\x1b[2;3r\x1b[?6h\x1b[6n", "\x1b[1;1R"),
        ("0123456789\x1b[6n", "\x1b[1;10R"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[c", "\x1b[?62;22c"),
        ("\x1b[>c", "\x1b[>1;10;0c"),
        ("\x1b[18t", "\x1b[8;3;10t"),
        ("\x1b[?2026$p\x1b[?2027$p", "\x1b[?2026;2$y\x1b[?2027;0$y"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x07"),
    ] {
        assert_eq!(String::from_utf8(fed(10, 3, query).take_replies()).unwrap(), answer);
    }
}

#[test]
fn a_synchronized_update_shows_the_frame_from_before_it() {
    let mut terminal = fed(10, 1, "\x1b[?2026hone\x1b[?2026l\x1b[?2026h\rtwo");
    assert_eq!(rows(&mut terminal), ["one"]);
    terminal.close_update();
    assert_eq!(rows(&mut terminal), ["two"]);
}

#[test]
fn every_spelling_of_a_style_is_read() {
    for (sgr, style) in [
        ("1;31", "fg=red bold"),
        ("38:2::1:2:3", "fg=#010203"),
        ("48;5;200;4:3", "bg=200 underline"),
        ("58;2;1;3;7;32", "fg=green"),
        ("1m\x1b[58:5:1", "bold"),
        ("1m\x1b[", "plain"),
    ] {
        assert_eq!(fed(5, 1, &format!("\x1b[{sgr}mx")).frame().rows[0].cell(0).1.to_string(), style, "{sgr}");
    }
}

#[test]
fn history_is_bounded_and_in_order() {
    let frame = fed(10, 3, &(1..=1500).map(|line| format!("{line}\r\n")).collect::<String>()).frame();
    assert_eq!(frame.history_len(), HISTORY_ROWS);
    assert!(frame.rows.iter().zip(499..=1500).all(|(row, line)| row.text() == line.to_string()));
}

#[test]
fn a_flood_keeps_a_style_from_its_start_and_the_rows_outside_the_margins() {
    let flood = "line\r\n".repeat(2_000);
    let frame = fed(10, 3, &format!("\x1b[1m\x1b[0m\x1b[31m\x1b[K\x1b[4m{flood}")).frame();
    assert_eq!(frame.rows[0].cell(0).1.to_string(), "fg=red underline");
    let mut terminal = fed(10, 3, "\x1b[2;3r");
    terminal.feed(format!("header\r\n{flood}").as_bytes());
    assert_eq!(rows(&mut terminal), ["header", "line", ""]);
}

#[test]
fn an_endless_control_string_stays_hidden() {
    let mut terminal = fed(10, 1, "\x1b]0;");
    (0..200).for_each(|_| terminal.feed(&[b'x'; 4096]));
    assert!(terminal.bytes_in_control_string <= MAX_CONTROL_STRING);
    terminal.feed(b"\x07ok");
    assert_eq!(rows(&mut terminal), ["ok"]);
}

#[test]
fn keys_are_encoded_as_xterm_does() {
    let application = Modes { application_cursor: true, ..Modes::default() };
    assert_eq!(Key::parse("Home").unwrap().encode(application).unwrap(), b"\x1bOH");
    for (name, bytes) in [
        ("ArrowUp", "\x1b[A"),
        ("CtrlSpace", "\0"),
        ("CtrlZ", "\x1a"),
        ("Ctrl+ArrowLeft", "\x1b[1;5D"),
        ("Shift+Tab", "\x1b[Z"),
        ("F1", "\x1bOP"),
        ("Shift+F5", "\x1b[15;2~"),
        ("F12", "\x1b[24~"),
        ("Alt+Ctrl+x", "\x1b\x18"),
        ("Alt++", "\x1b+"),
        ("Shift+é", "É"),
    ] {
        assert_eq!(Key::parse(name).unwrap().encode(Modes::default()).unwrap(), bytes.as_bytes(), "{name}");
    }
    for name in ["", "F13", "Ctrl+1", "Shift+1", "Ctrl+Ctrl+a", "Meta+a", "Ctrl+", "enter"] {
        assert_eq!(Key::parse(name), None, "{name}");
    }
}

#[test]
fn mouse_events_follow_the_protocol() {
    let encode = |modes: &str, action, col| fed(1, 1, modes).modes().mouse.encode(action, (0, col), (1, 1));
    assert_eq!(encode("\x1b[?1000h", MouseAction::Click, 0).unwrap(), b"\x1b[M !!\x1b[M#!!");
    assert_eq!(encode("\x1b[?9h", MouseAction::RightClick, 0).unwrap(), b"\x1b[M\"!!");
    assert_eq!(encode("\x1b[?1000;1015h", MouseAction::ScrollUp, 0).unwrap(), b"\x1b[96;1;1M");
    assert_eq!(encode("\x1b[?1000;1005h", MouseAction::ScrollUp, 223).unwrap(), "\x1b[M`\u{100}!".as_bytes());
    assert!(encode("\x1b[?1000h", MouseAction::Click, 223).is_err());
    assert!(encode("\x1b[?1006h", MouseAction::Click, 0).is_err());
}

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let text = |pattern: &str| proptest::string::string_regex(pattern).unwrap().prop_map(String::into_bytes);
    prop_oneof![
        text("[a-z ]{1,12}"),
        text("[é語❤\u{fe0f}\u{301}\u{200d}🇳\u{fffd}\u{fdd1}]{1,4}"),
        text("[\x08\t\n\r\x0e\x0f\x18\x1b]"),
        text("\x1b([78DEHMc]|#8|[()][0B])"),
        text("\x1b\\[([0-9]|1[0-9]|65535)?(;[0-9])?[@A-MPSTXZ`abdefghlmnrsu]"),
        text("\x1b\\[\\?(6|7|47|1047|1048|1049|2026)[hl]"),
        text("\x1b[\\]P_](2;)?[a-zé]{0,4}(\x07|\x1b\\\\)?"),
        prop::collection::vec(any::<u8>(), 1..5),
    ]
}

/// Mostly log lines, with now and then something that must not be skipped.
fn log_piece() -> impl Strategy<Value = Vec<u8>> {
    let pattern =
        "([a-zé\u{301} ]{0,14}(\x1b\\[(0|1|7|22|3[0-2]|4[0-2]|1;0)m|\x1b\\[[0-3][KG]|\x08)?){1,2}(\r\n|\r\n|\n|\r)";
    prop_oneof![12 => proptest::string::string_regex(pattern).unwrap().prop_map(String::into_bytes), 1 => piece()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_screen_does_not_depend_on_how_bytes_are_split(
        phases in prop::collection::vec((1..12u16, 1..6u16, prop::collection::vec(piece(), 0..25)), 1..4),
        splits in prop::collection::vec(1..7usize, 1..8),
    ) {
        let (mut whole, mut split) = (fed(1, 1, ""), fed(1, 1, ""));
        for (width, height, pieces) in phases {
            let bytes = pieces.concat();
            whole.resize(Size { width, height });
            split.resize(Size { width, height });
            whole.feed(&bytes);
            let (mut rest, mut lengths) = (bytes.as_slice(), splits.iter().cycle());
            while !rest.is_empty() {
                let (chunk, tail) = rest.split_at(rest.len().min(*lengths.next().unwrap()));
                split.feed(chunk);
                rest = tail;
            }
            prop_assert_eq!(whole.frame(), split.frame());
            prop_assert_eq!(whole.take_replies(), split.take_replies());
        }
    }

    #[test]
    fn skipping_lines_that_scroll_away_changes_no_frame(
        (width, height) in (1..12u16, 1..5u16),
        bursts in prop::collection::vec(prop::collection::vec(log_piece(), 0..40), 1..4),
    ) {
        let [mut skipping, mut watched] = [(); 2].map(|()| Terminal::new(Size { width, height }, History::Dropped));
        for burst in bursts {
            for piece in burst {
                skipping.feed(&piece);
                watched.feed(&piece);
                watched.frame();
            }
            prop_assert_eq!(skipping.frame(), watched.frame());
        }
    }
}
