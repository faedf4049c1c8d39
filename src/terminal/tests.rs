use super::*;

const BOTH: [TerminalKind; 2] = [TerminalKind::Xterm, TerminalKind::Modern];

/// The terminal of spec versions 1 to 3.
fn fed(width: u16, height: u16, input: &str) -> Terminal {
    fed_as(Profile::default(), width, height, input)
}

fn modern(width: u16, height: u16, input: &str) -> Terminal {
    fed_as(TerminalKind::Modern.into(), width, height, input)
}

fn fed_as(profile: Profile, width: u16, height: u16, input: &str) -> Terminal {
    let mut terminal = Terminal::new(profile, Size { width, height }, History::InFrames);
    terminal.feed(input.as_bytes());
    terminal
}

fn rows(terminal: &mut Terminal) -> Vec<String> {
    terminal
        .frame()
        .screen()
        .iter()
        .map(|row| row.text().to_string())
        .collect()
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
        (
            "\x1b[3;10H❤\u{fe0f}\x1b[2;10Hab",
            ["", "         a", "b        ❤\u{fe0f}"],
        ),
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
fn cells_to_the_right_of_all_printed_text_are_seen() {
    for (input, expected) in [
        ("a\t\u{301}", "a       \u{301}"),
        ("ab\r\x1b[5@", "     ab"),
    ] {
        assert_eq!(rows(&mut modern(10, 1, input)), [expected]);
    }
    let erased = modern(10, 1, "\x1b[44m\x1b[K").frame();
    assert_eq!(erased.rows[0].cell(9).1.bg, Color::Indexed(4));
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
        assert_eq!(
            String::from_utf8(fed(10, 3, query).take_replies()).unwrap(),
            answer
        );
    }
}

#[test]
fn a_synchronized_update_shows_the_frame_from_before_it() {
    let mut terminal = fed(10, 1, "\x1b[?2026hone\x1b[?2026l\x1b[?2026h\rtwo");
    assert_eq!(rows(&mut terminal), ["one"]);
    terminal.abandon_update();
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
        assert_eq!(
            fed(5, 1, &format!("\x1b[{sgr}mx")).frame().rows[0]
                .cell(0)
                .1
                .to_string(),
            style,
            "{sgr}"
        );
    }
}

#[test]
fn history_is_bounded_and_in_order() {
    let frame = fed(
        10,
        3,
        &(1..=1500)
            .map(|line| format!("{line}\r\n"))
            .collect::<String>(),
    )
    .frame();
    assert_eq!(frame.history_len(), HISTORY_ROWS);
    assert!(
        frame
            .rows
            .iter()
            .zip(499..=1500)
            .all(|(row, line)| row.text() == line.to_string())
    );
}

#[test]
fn a_flood_keeps_a_style_from_its_start_and_the_rows_outside_the_margins() {
    let flood = "line\r\n".repeat(2_000);
    let frame = fed(
        10,
        3,
        &format!("\x1b[1m\x1b[0m\x1b[31m\x1b[K\x1b[4m{flood}"),
    )
    .frame();
    assert_eq!(frame.rows[0].cell(0).1.to_string(), "fg=red underline");
    let mut terminal = fed(10, 3, "\x1b[2;3r");
    terminal.feed(format!("header\r\n{flood}").as_bytes());
    assert_eq!(rows(&mut terminal), ["header", "line", ""]);
}

#[test]
fn an_endless_control_string_stays_hidden() {
    let mut terminal = fed(10, 1, "\x1b]0;");
    (0..600).for_each(|_| terminal.feed(&[b'x'; 4096]));
    assert!(matches!(terminal.open_string, OpenString::Osc { bytes } if bytes <= 1 << 20));
    terminal.feed(b"\x07ok");
    assert_eq!(rows(&mut terminal), ["ok"]);
}

#[test]
fn mouse_events_follow_the_protocol() {
    let encode = |modes: &str, action, col| {
        MouseEvent {
            action,
            at: (0, col),
            to: (1, 1),
            modifiers: Modifiers::empty(),
        }
        .encode(fed(1, 1, modes).modes())
    };
    assert_eq!(
        encode("\x1b[?1000h", MouseAction::Click, 0).unwrap(),
        b"\x1b[M !!\x1b[M#!!"
    );
    assert_eq!(
        encode("\x1b[?9h", MouseAction::RightClick, 0).unwrap(),
        b"\x1b[M\"!!"
    );
    assert_eq!(
        encode("\x1b[?1000;1015h", MouseAction::ScrollUp, 0).unwrap(),
        b"\x1b[96;1;1M"
    );
    assert_eq!(
        encode("\x1b[?1000;1005h", MouseAction::ScrollUp, 223).unwrap(),
        "\x1b[M`\u{100}!".as_bytes()
    );
    assert!(encode("\x1b[?1000h", MouseAction::Click, 223).is_err());
    assert!(encode("\x1b[?1006h", MouseAction::Click, 0).is_err());
}

#[test]
fn the_last_mouse_encoding_wins() {
    let click = |modes| {
        MouseEvent {
            action: MouseAction::ScrollUp,
            at: (0, 0),
            to: (0, 0),
            modifiers: Modifiers::empty(),
        }
        .encode(fed(1, 1, modes).modes())
        .unwrap()
    };
    assert_eq!(click("\x1b[?1000;1006;1015h"), b"\x1b[96;1;1M");
    assert_eq!(click("\x1b[?1000;1015;1006h\x1b[?1015l"), b"\x1b[<64;1;1M");
}

#[test]
fn column_mode_clears_the_screen_only_when_it_is_allowed() {
    for kind in BOTH {
        assert_eq!(
            rows(&mut fed_as(kind.into(), 10, 1, "kept\x1b[?3;4l")),
            ["kept"]
        );
        assert_eq!(
            rows(&mut fed_as(kind.into(), 10, 1, "gone\x1b[?40h\x1b[?3l")),
            [""]
        );
    }
}

#[test]
fn new_cells_take_the_background_colour() {
    for (sequence, expected) in [
        ("\x1b[2;1H\x1b[L", "... ### ..."),
        ("\x1b[2;1H\x1b[M", "... ... ###"),
        ("\x1b[2;2H\x1b[@", "... .#. ..."),
        ("\x1b[2;2H\x1b[9P", "... .## ..."),
        ("\x1b[2S", "... ### ###"),
        ("\x1b[T", "### ... ..."),
        ("\x1b[H\x1bM", "### ... ..."),
        ("\n", "... ... ###"),
        ("\x1b[1;2r\n\n", "... ### ..."),
        ("\x1b[H\n", "... ... ..."),
    ] {
        for kind in BOTH {
            let frame = fed_as(
                kind.into(),
                3,
                3,
                &format!("abc\r\ndef\r\nghi\x1b[44m{sequence}"),
            )
            .frame();
            let sign = |row: &Row, col| {
                if row.cell(col).1.bg == Color::Indexed(4) {
                    '#'
                } else {
                    '.'
                }
            };
            let signs: Vec<String> = frame
                .screen()
                .iter()
                .map(|row| (0..3).map(|col| sign(row, col)).collect())
                .collect();
            assert_eq!(signs.join(" "), expected, "{sequence:?} on {kind:?}");
        }
    }
}

#[test]
fn text_follows_any_amount_of_binary_output() {
    let mut terminal = fed(10, 1, "");
    (0..400).for_each(|_| terminal.feed(&[0xff; 4096]));
    terminal.feed(b"ERROR");
    assert_eq!(rows(&mut terminal), ["ERROR"]);
}

#[test]
fn feeding_can_be_stopped_between_costly_pieces() {
    let mut terminal = fed(500, 200, "");
    terminal.feed_while(
        format!("{}late", "\x1b[2J".repeat(1_000)).as_bytes(),
        || false,
    );
    assert!(terminal.frame().is_blank());
}

#[test]
fn a_cluster_takes_two_cells_however_it_arrives() {
    for cluster in [
        "👩\u{200d}💻",
        "❤\u{fe0f}",
        "👍🏽",
        "🇳🇴",
        "1\u{fe0f}\u{20e3}",
        "🏳\u{fe0f}\u{200d}🌈",
        "👨\u{200d}👩\u{200d}👧",
    ] {
        let mut terminal = modern(6, 2, "");
        format!("{cluster}{cluster}ab\x1b[6Gc")
            .bytes()
            .for_each(|byte| terminal.feed(&[byte]));
        let frame = terminal.frame();
        assert_eq!(
            frame.rows[0]
                .cells()
                .map(|(text, _)| text)
                .collect::<Vec<_>>(),
            [cluster, "", cluster, "", "a", "c"]
        );
        assert_eq!(
            rows(&mut modern(3, 2, &format!("ab{cluster}c"))),
            ["ab", &format!("{cluster}c")]
        );
        assert_eq!(
            rows(&mut modern(3, 1, &format!("{cluster}\x1b[2Gx"))),
            [" x"]
        );
    }
}

#[test]
fn a_change_of_width_rewraps_the_main_screen_only() {
    let mut terminal = modern(10, 4, "0123456789ab\r\n$ ");
    terminal.resize(Size {
        width: 20,
        height: 4,
    });
    assert_eq!(rows(&mut terminal), ["0123456789ab", "$", "", ""]);
    terminal.feed(b"\x1b[?1049h\x1b[Halternate");
    terminal.resize(Size {
        width: 5,
        height: 4,
    });
    assert_eq!(rows(&mut terminal), ["alter", "", "", ""]);
    terminal.feed(b"\x1b[?1049lx");
    let frame = terminal.frame();
    assert_eq!(
        frame.rows.iter().map(Row::text).collect::<Vec<_>>()[..4],
        ["01234", "56789", "ab", "$ x"]
    );
}

#[test]
fn each_screen_has_its_own_bounded_stack_of_kitty_flags() {
    let mut terminal = modern(
        10,
        1,
        "\x1b[>1u\x1b[?u\x1b[?1049h\x1b[?u\x1b[>8u\x1b[=3;2u\x1b[=1;3u\x1b[?u\x1b[?1049l\x1b[?u\x1b[<u\x1b[?u",
    );
    assert_eq!(
        terminal.take_replies(),
        b"\x1b[?1u\x1b[?0u\x1b[?10u\x1b[?1u\x1b[?0u"
    );
    terminal.feed(format!("{}\x1b[<9999u\x1b[?u\x1b[?2027$p", "\x1b[>1u".repeat(5_000)).as_bytes());
    assert_eq!(terminal.take_replies(), b"\x1b[?0u\x1b[?2027;1$y");
}

#[test]
fn the_terminal_of_older_specs_ignores_both_key_protocols() {
    let mut terminal = fed(10, 1, "\x1b[>1u\x1b[>4;2m\x1b[?u\x1b[?4m");
    assert_eq!(
        (terminal.modes(), terminal.take_replies()),
        (Modes::default(), vec![])
    );
    let mut terminal = fed_as(
        TerminalKind::Xterm.into(),
        10,
        1,
        "\x1b[>1u\x1b[>4;2m\x1b[?u\x1b[?4m",
    );
    assert_eq!(terminal.take_replies(), b"\x1b[>4;2m");
}

#[test]
fn marks_and_links_have_bounds() {
    let frame = modern(10, 1, &format!("e{}", "\u{301}".repeat(10_000))).frame();
    assert_eq!(frame.rows[0].cell(0).0.chars().count(), 16);
    let links: String = (0..3_000)
        .map(|n| format!("\x1b]8;;{n:01000}\x07x"))
        .collect();
    let frame = modern(100, 30, &links).frame();
    assert!(
        frame.links.len() < 2_000
            && frame
                .address(frame.rows[29].cell(99).1)
                .unwrap()
                .ends_with("2999")
    );
}

#[test]
fn a_line_keeps_its_id_as_it_scrolls() {
    for kind in BOTH {
        for scrolling in ["\r\n", "0123456789", "語語語語語", "\x1b[S", "\x1b[H\x1b[M"] {
            let mut terminal = fed_as(kind.into(), 10, 3, "");
            terminal.follow_lines();
            terminal.feed(b"a\r\nb\r\nc");
            let before = terminal.frame();
            terminal.feed(scrolling.as_bytes());
            let after = terminal.frame();
            assert_eq!(
                after.line_ids[after.history_len()..][..2],
                before.line_ids[1..],
                "{scrolling:?} on {kind:?}"
            );
        }
    }
}

#[test]
fn behind_conpty_a_taller_window_gets_blank_rows() {
    for kind in [TerminalKind::Xterm, TerminalKind::Modern] {
        let profile = Profile {
            grows_downwards: true,
            ..kind.into()
        };
        let mut terminal = Terminal::new(
            profile,
            Size {
                width: 5,
                height: 2,
            },
            History::InFrames,
        );
        terminal.feed(b"a\r\nb\r\nc");
        terminal.resize(Size {
            width: 5,
            height: 4,
        });
        terminal.feed(b"!");
        assert_eq!(
            terminal
                .frame()
                .rows
                .iter()
                .map(Row::text)
                .collect::<Vec<_>>(),
            ["a", "b", "c!", "", ""]
        );
    }
}

#[test]
fn a_frame_is_the_same_in_another_process() {
    let mut terminal = Terminal::new(
        TerminalKind::Modern.into(),
        Size::DEFAULT,
        History::InFrames,
    );
    terminal.follow_lines();
    terminal.feed(
        "\x1b[1;31m日本\x1b[8m隠\x1b[0m \x1b]8;;https://example.com\x07link\x1b]2;title\x07"
            .as_bytes(),
    );
    let frame = terminal.frame();
    let sent = serde_json::to_string(&frame).unwrap();
    assert_eq!(serde_json::from_str::<Frame>(&sent).unwrap(), *frame);
}

#[test]
fn an_osc_string_keeps_any_number_of_semicolons_however_it_is_split() {
    let address = format!("https://example.com/{}", "a;".repeat(40));
    let output = format!("[]\x1b]2;{address}\x07;\x1b]8;;{address}\x1b\\x;\x1b[1;3m");
    for piece_bytes in [1, 2, 3, 1_000] {
        let mut terminal =
            Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
        output
            .as_bytes()
            .chunks(piece_bytes)
            .for_each(|piece| terminal.feed(piece));
        let frame = terminal.frame();
        assert_eq!((frame.rows[0].text(), &frame.title), ("[];x;", &address));
        assert_eq!(
            frame.address(frame.rows[0].cell(3).1),
            Some(address.as_str())
        );
    }
}

#[test]
fn the_primary_selection_is_not_the_clipboard() {
    for (targets, copied) in [
        ("c", "abc"),
        ("", "abc"),
        ("pc", "abc"),
        ("p", ""),
        ("0", ""),
    ] {
        let mut terminal =
            Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
        terminal.feed(format!("\x1b]52;{targets};YWJj\x07").as_bytes());
        assert_eq!(&*terminal.frame().clipboard, copied, "{targets}");
    }
}
