//! Seeded property tests of both terminals.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let text = |pattern: &str| {
        proptest::string::string_regex(pattern)
            .unwrap()
            .prop_map(String::into_bytes)
    };
    prop_oneof![
        text("[a-z ]{1,12}"),
        text("[é語❤\u{fe0f}\u{301}\u{200d}🇳\u{fffd}\u{fdd1}]{1,4}"),
        text("[\x08\t\n\r\x0e\x0f\x18\x1b]"),
        text("\x1b([78DEHMc]|#8|[()][0B])"),
        text("\x1b\\[([0-9]|1[0-9]|65535)?(;[0-9])?[@A-MPSTXZ`abdefghlmnrsu]"),
        text("\x1b(\\[[<>=?]1?u|\\]8;;[ab]?\x07|\\[(0|8|9|44)m)|[👩💻🏽]"),
        text("\x1b\\[\\?(6|7|47|1047|1048|1049|2026)[hl]"),
        text("\x1b[\\]P_](2;)?[a-zé]{0,4}(\x07|\x1b\\\\)?"),
        text("\x1b\\[(\\?(45|69)[hl]|[1-4];[2-9]s|\\?7[sr])"),
        prop::collection::vec(any::<u8>(), 1..5),
    ]
}

/// Mostly log lines, with now and then something that must not be skipped.
fn log_piece() -> impl Strategy<Value = Vec<u8>> {
    let pattern = "([a-zé\u{301} ]{0,14}(\x1b\\[(0|1|7|22|3[0-2]|4[0-2]|1;0)m|\x1b\\[[0-3][KG]|\x08)?){1,2}(\r\n|\r\n|\n|\r)";
    prop_oneof![12 => proptest::string::string_regex(pattern).unwrap().prop_map(String::into_bytes), 1 => piece()]
}

fn kind() -> impl Strategy<Value = TerminalKind> {
    prop_oneof![Just(TerminalKind::Xterm), Just(TerminalKind::Modern)]
}

/// What both terminals implement. Left out are the known differences:
/// - a resize, clusters that are wider than their first character, conceal, strikethrough and links, by design;
/// - bold together with dim, since `xterm` keeps only the later of the two;
/// - changes to half of a wide character, where `vt100` keeps more or less of the old one;
/// - what `modern` does as xterm, and `xterm` as it was released: a step back from a pending wrap, a repeat beyond the
///   edge, a saved cursor for each screen, an alternate screen that is kept, and blinking;
/// - inserting and deleting lines outside the scrolling region, which only `vt100` carries out.
fn shared_piece() -> impl Strategy<Value = String> {
    let text = |pattern: &str| proptest::string::string_regex(pattern).unwrap();
    prop_oneof![
        text("[a-z é]{1,12}"),
        text("[\t\n\r\x0e\x0f]"),
        text("\x1b\\[[1-4]G(\x08|\x1b\\[[0-9]D|[a-z]\x1b\\[1G\x1b\\[[0-3]b)"),
        text("\x1b([DEHMc]|#8|[()][0B])"),
        text("(\x1b7|\x1b\\[s|\x1b\\[\\?1048h)[a-z\r\n]{0,9}(\x1b8|\x1b\\[u|\x1b\\[\\?1048l)"),
        text("\x1b\\[([0-9]|1[0-9]|65535)?(;[0-9])?[@A-CE-KPSTXZ`adefghln]"),
        text("\x1b\\[r\x1b\\[[1-5]H\x1b\\[[0-9][LM]"),
        text("\x1b\\[[0-3];[0-5]r"),
        text("\x1b\\[(0|1|3|4|7|22|24|27|3[0-2]|4[0-2]|49|38;5;200)m"),
        text("\x1b\\[\\?((6|7|25|1049|2026)[hl]|1047l|1049h\x1b\\[\\?1047l\x1b\\[\\?47h)"),
        text("\x1b\\[2K\r語e\u{301}\r\x1b\\[2K"),
    ]
}

fn appearance(frame: &Frame) -> (Vec<Vec<(&str, Style)>>, Cursor) {
    let cols = 0..usize::from(frame.size.width);
    (
        frame
            .screen()
            .iter()
            .map(|row| cols.clone().map(|col| row.cell(col)).collect())
            .collect(),
        frame.cursor,
    )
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
        kind in kind(),
    ) {
        let [mut whole, mut split] = [(); 2].map(|()| Terminal::new(kind.into(), Size::DEFAULT, History::InFrames));
        whole.follow_lines();
        split.follow_lines();
        for (width, height, pieces) in phases {
            let bytes = pieces.concat();
            whole.resize(Size::clamped(width, height));
            split.resize(Size::clamped(width, height));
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
    fn the_terminals_agree_on_the_sequences_that_they_share(
        (width, height) in (4..12u16, 2..6u16),
        pieces in prop::collection::vec(shared_piece(), 0..30),
    ) {
        let mut terminals = [TerminalKind::Xterm, TerminalKind::Modern]
            .map(|kind| Terminal::new(kind.into(), Size { width, height }, History::Dropped));
        let [xterm, modern] = terminals.each_mut().map(|terminal| {
            terminal.feed(pieces.concat().as_bytes());
            (terminal.frame(), terminal.take_replies())
        });
        prop_assert_eq!((appearance(&xterm.0), xterm.1), (appearance(&modern.0), modern.1));
    }

    #[test]
    fn skipping_lines_that_scroll_away_changes_no_frame(
        (width, height) in (1..12u16, 1..5u16),
        bursts in prop::collection::vec(prop::collection::vec(log_piece(), 0..40), 1..4),
    ) {
        let size = Size { width, height };
        let [mut skipping, mut watched] = [(); 2].map(|()| Terminal::new(Profile::default(), size, History::Dropped));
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
