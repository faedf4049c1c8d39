//! What `modern` does, and `xterm` does not.

use super::*;

fn after(output: &[u8], is_modern: bool) -> Terminal {
    let kind = if is_modern {
        TerminalKind::Modern
    } else {
        TerminalKind::Xterm
    };
    let mut terminal = Terminal::new(kind.into(), Size::DEFAULT, History::Kept);
    terminal.feed(output);
    terminal
}

fn replies(output: &str, is_modern: bool) -> String {
    let mut terminal = after(output.replace("^[", "\x1b").as_bytes(), is_modern);
    String::from_utf8(terminal.take_replies())
        .unwrap()
        .replace('\x1b', "^[")
}

#[test]
fn new_queries_are_answered_only_by_modern() {
    for (query, answer) in [
        ("^[]4;1;?\x07", "^[]4;1;rgb:cdcd/0000/0000\x07"),
        (
            "^[]4;67;?;244;?^[\\",
            "^[]4;67;rgb:5f5f/8787/afaf^[\\^[]4;244;rgb:8080/8080/8080^[\\",
        ),
        (
            "^[]4;1;rgb:f/80/123\x07^[]4;1;?\x07",
            "^[]4;1;rgb:ffff/8080/1212\x07",
        ),
        (
            "^[]4;1;#ff8000\x07^[]104;2\x07^[]4;1;?\x07",
            "^[]4;1;rgb:ffff/8080/0000\x07",
        ),
        (
            "^[]4;1;#fff\x07^[]104\x07^[]4;1;?\x07",
            "^[]4;1;rgb:cdcd/0000/0000\x07",
        ),
        (
            "^[]10;?;?\x07",
            "^[]10;rgb:ffff/ffff/ffff\x07^[]11;rgb:0000/0000/0000\x07",
        ),
        ("^[[?996n", "^[[?997;1n"),
        ("^[[14t^[[16t", "^[[4;480;800t^[[6;20;10t"),
        ("^[[?2048h", "^[[48;24;80;480;800t"),
    ] {
        assert_eq!(
            (
                replies(query, true).as_str(),
                replies(query, false).as_str()
            ),
            (answer, ""),
            "{query}"
        );
    }
    let set_and_reset = "^[]11;rgb:11/22/33\x07^[]11;?\x07^[]111\x07^[]11;?\x07";
    assert_eq!(
        replies(set_and_reset, true),
        "^[]11;rgb:1111/2222/3333\x07^[]11;rgb:0000/0000/0000\x07"
    );
    assert_eq!(
        replies(set_and_reset, false),
        "^[]11;rgb:0000/0000/0000\x07".repeat(2)
    );
    assert_eq!(
        [true, false].map(|is_modern| replies("^[[?2031$p", is_modern)),
        ["^[[?2031;2$y", "^[[?2031;0$y"]
    );
}

#[test]
fn a_malformed_sequence_is_drawn_only_by_modern() {
    let text = |is_modern| {
        after(b"a\xffb\xe6\x97c", is_modern).frame().rows[0]
            .text()
            .to_string()
    };
    assert_eq!([text(true), text(false)], ["a\u{fffd}b\u{fffd}c", "abc"]);
}

#[test]
fn the_bell_that_ends_a_title_is_no_bell_and_progress_is_no_notification() {
    let mut terminal = after(
        b"\x07\x1b]2;title\x07\x1b]777;notify;Build;Done; really\x07\x1b]9;4;1;50\x07",
        true,
    );
    assert_eq!(
        (terminal.bells(), &*terminal.frame().notification),
        (1, "Build: Done; really")
    );
}

#[test]
fn any_output_and_any_resizes_survive_a_width_of_one() {
    let pieces = [
        "日本",
        "ab",
        "❤\u{fe0f}",
        "👩‍💻",
        "\r\n",
        "\t",
        "\x1b[4h",
        "\x1b[4l",
        "\x1b[?7l",
        "\x1b[?7h",
        "\x1b[2@",
        "\x1b[P",
        "\x1b[?1049h",
        "\x1b[?1049l",
        "\x1b[9b",
        "\x08",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let mut terminal = after(b"", true);
        terminal.follow_lines();
        for _ in 0..6 {
            let size = Size {
                width: random.u16(1..4),
                height: random.u16(1..4),
            };
            terminal.resize(size);
            terminal.feed(
                (0..8)
                    .map(|_| pieces[random.usize(..pieces.len())])
                    .collect::<String>()
                    .as_bytes(),
            );
            assert!(
                terminal
                    .frame()
                    .screen()
                    .iter()
                    .all(|row| row.len() <= usize::from(size.width))
            );
        }
    }
}

#[test]
fn mouse_events_have_modifiers_every_cell_of_a_drag_and_arrows_for_the_wheel() {
    let sent = |setup: &str, action, modifiers| {
        let event = MouseEvent {
            action,
            at: (0, 0),
            to: (1, 3),
            modifiers,
        };
        event
            .encode(after(setup.as_bytes(), true).modes())
            .ok()
            .map(|bytes| String::from_utf8(bytes).unwrap().replace('\x1b', "^["))
    };
    let (none, any_motion) = (Modifiers::empty(), "\x1b[?1003;1006h");
    assert_eq!(
        sent(any_motion, MouseAction::Move, none).unwrap(),
        "^[[<35;1;1M"
    );
    assert_eq!(sent("\x1b[?1002h", MouseAction::Move, none), None);
    assert_eq!(
        sent(
            any_motion,
            MouseAction::MiddleClick,
            Modifiers::CTRL | Modifiers::SHIFT
        )
        .unwrap(),
        "^[[<21;1;1M^[[<21;1;1m"
    );
    assert_eq!(
        sent(any_motion, MouseAction::Drag, none).unwrap(),
        "^[[<0;1;1M^[[<32;2;1M^[[<32;3;2M^[[<32;4;2M^[[<0;4;2m"
    );
    assert_eq!(
        sent("\x1b[?1049;1007;1h", MouseAction::ScrollDown, none).unwrap(),
        "^[OB"
    );
    assert_eq!(sent("\x1b[?1007h", MouseAction::ScrollDown, none), None);
}

/// Textual asks for them as soon as it hears of the terminal's pixels, and would take cells for pixels.
#[test]
fn the_mouse_is_reported_in_pixels_only_by_modern() {
    let event = MouseEvent {
        action: MouseAction::ScrollUp,
        at: (2, 7),
        to: (2, 7),
        modifiers: Modifiers::empty(),
    };
    let sent = |is_modern| {
        event
            .encode(after(b"\x1b[?1003;1006;1016h", is_modern).modes())
            .unwrap()
    };
    assert_eq!(
        [sent(true), sent(false)],
        [&b"\x1b[<64;75;50M"[..], b"\x1b[<64;8;3M"]
    );
    assert_eq!(
        [true, false].map(|is_modern| replies("^[[?1016$p", is_modern)),
        ["^[[?1016;2$y", "^[[?1016;0$y"]
    );
}
