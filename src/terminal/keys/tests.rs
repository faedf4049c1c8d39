use super::*;

#[track_caller]
fn assert_encodings(modes: Modes, cases: &[(&str, &str)]) {
    for (name, expected) in cases {
        let encoded = String::from_utf8(Key::parse(name).unwrap().encode(modes)).unwrap();
        assert_eq!(encoded.replace('\x1b', "^["), *expected, "{name}");
    }
}

fn kitty(bits: u8) -> Modes {
    Modes {
        kitty: KittyFlags::from_bits(bits).unwrap(),
        application_cursor: true,
        ..Modes::default()
    }
}

#[test]
fn keys_are_encoded_as_xterm_does() {
    assert_encodings(
        Modes {
            application_cursor: true,
            ..Modes::default()
        },
        &[("Home", "^[OH"), ("Delete", "^[[3~")],
    );
    assert_encodings(
        Modes::default(),
        &[
            ("ArrowUp", "^[[A"),
            ("CtrlSpace", "\0"),
            ("CtrlZ", "\x1a"),
            ("Ctrl+ArrowLeft", "^[[1;5D"),
            ("Shift+Tab", "^[[Z"),
            ("F1", "^[OP"),
            ("Shift+F5", "^[[15;2~"),
            ("F12", "^[[24~"),
            ("Alt+Ctrl+x", "^[\x18"),
            ("Alt++", "^[+"),
            ("Shift+é", "É"),
        ],
    );
    for name in [
        "",
        "F25",
        "Shift+1",
        "Ctrl+Ctrl+a",
        "Meta+a",
        "Ctrl+",
        "enter",
    ] {
        assert_eq!(Key::parse(name), None, "{name}");
    }
    assert!(!Key::parse("Ctrl+1").unwrap().has_classic_encoding());
}

#[test]
fn modify_other_keys_has_two_levels() {
    let level = |modify_other_keys| Modes {
        modify_other_keys,
        ..Modes::default()
    };
    assert_encodings(
        level(1),
        &[
            ("Ctrl+Enter", "^[[27;5;13~"),
            ("Ctrl+1", "^[[27;5;49~"),
            ("Ctrl+A", "\x01"),
            ("Shift+Tab", "^[[Z"),
        ],
    );
    assert_encodings(
        level(2),
        &[
            ("Shift+Enter", "^[[27;2;13~"),
            ("Ctrl+A", "^[[27;5;97~"),
            ("Ctrl+Shift+a", "^[[27;6;65~"),
            ("Alt+x", "^[[27;3;120~"),
            ("Shift+a", "^[[27;2;65~"),
            ("_", "^[[27;2;95~"),
            ("!", "!"),
            ("Shift+Tab", "^[[Z"),
            ("Ctrl+Backspace", "\x08"),
            ("Enter", "\r"),
            ("Ctrl+ArrowUp", "^[[1;5A"),
        ],
    );
}

#[test]
fn kitty_disambiguates_chords_and_leaves_text_alone() {
    assert_encodings(
        kitty(1),
        &[
            ("Escape", "^[[27u"),
            ("Shift+Enter", "^[[13;2u"),
            ("Ctrl+C", "^[[99;5u"),
            ("Ctrl+Shift+C", "^[[99;6u"),
            ("Alt+A", "^[[97;4u"),
            ("Shift+Tab", "^[[9;2u"),
            ("Ctrl+Space", "^[[32;5u"),
            ("F1", "^[[P"),
            ("F3", "^[[13~"),
            ("ArrowUp", "^[[A"),
            ("a", "a"),
            ("A", "A"),
            ("Enter", "\r"),
            ("Backspace", "\x7f"),
        ],
    );
}

#[test]
fn kitty_reports_releases_alternates_all_keys_and_text() {
    assert_encodings(
        kitty(3),
        &[
            ("a", "a^[[97;1:3u"),
            ("ArrowUp", "^[[A^[[1;1:3A"),
            ("Enter", "\r"),
        ],
    );
    assert_encodings(
        kitty(5),
        &[("Ctrl+Shift+a", "^[[97:65;6u"), ("Ctrl++", "^[[61:43;6u")],
    );
    assert_encodings(
        kitty(8),
        &[
            ("a", "^[[97u"),
            ("A", "^[[97;2u"),
            ("Enter", "^[[13u"),
            ("Space", "^[[32u"),
        ],
    );
    assert_encodings(
        kitty(25),
        &[
            ("a", "^[[97;;97u"),
            ("!", "^[[49;2;33u"),
            ("Ctrl+A", "^[[97;5u"),
            ("É", "^[[233;2;201u"),
        ],
    );
    assert_encodings(
        kitty(31),
        &[
            ("A", "^[[97:65;2;65u^[[97:65;2:3u"),
            ("Enter", "^[[13u^[[13;1:3u"),
        ],
    );
}

#[test]
fn a_chord_that_is_lost_is_known() {
    let sent_as = |name, modes| {
        Key::parse(name)
            .unwrap()
            .sent_as(modes)
            .map(|key| key.to_string())
    };
    for (chord, plain) in [
        ("Shift+Enter", "Enter"),
        ("Ctrl+Shift+a", "Ctrl+A"),
        ("Ctrl+Alt+Enter", "Alt+Enter"),
        ("Ctrl+1", "1"),
    ] {
        assert_eq!(sent_as(chord, Modes::default()).as_deref(), Some(plain));
        assert_eq!(sent_as(chord, kitty(1)), None);
    }
    assert!(
        ["Shift+A", "Shift+Tab", "Alt+Shift+x", "Ctrl+C"]
            .iter()
            .all(|name| sent_as(name, Modes::default()).is_none())
    );
}

#[test]
fn from_version_5_a_modifier_has_events_of_its_own_where_all_keys_are_reported() {
    let extended = |bits| Modes {
        reports_modifier_keys: true,
        ..kitty(bits)
    };
    assert_encodings(
        extended(8),
        &[("a", "^[[97u"), ("A", "^[[57441;2u^[[97;2u")],
    );
    let chord = "^[[57442;5u^[[57441;6u^[[13;6u^[[13;6:3u^[[57441;5:3u^[[57442;1:3u";
    assert_encodings(extended(10), &[("Ctrl+Shift+Enter", chord)]);
    assert_encodings(extended(3), &[("Ctrl+A", "^[[97;5u^[[97;5:3u")]);
}

#[test]
fn super_and_the_higher_function_keys() {
    assert_encodings(
        Modes::default(),
        &[
            ("F13", "^[[25~"),
            ("Ctrl+F20", "^[[34;5~"),
            ("F24", "^[[45~"),
            ("Super+a", "a"),
        ],
    );
    assert_encodings(
        kitty(1),
        &[
            ("F13", "^[[57376u"),
            ("Shift+F24", "^[[57387;2u"),
            ("Super+a", "^[[97;9u"),
            ("Super+Home", "^[[1;9H"),
        ],
    );
    assert_eq!(
        Key::parse("Super+a").unwrap().sent_as(Modes::default()),
        Key::parse("a")
    );
}

#[test]
fn a_held_key_is_one_press_its_repeats_and_one_release() {
    let held = |name, modes| {
        let events = [KeyEvent::Press, KeyEvent::Repeat, KeyEvent::Release];
        String::from_utf8(
            events
                .map(|event| Key::parse(name).unwrap().encode_event(event, modes))
                .concat(),
        )
        .unwrap()
        .replace('\x1b', "^[")
    };
    assert_eq!(held("ArrowDown", kitty(3)), "^[[B^[[1;1:2B^[[1;1:3B");
    assert_eq!(held("a", kitty(3)), "aa^[[97;1:3u");
    assert_eq!(held("a", kitty(11)), "^[[97u^[[97;1:2u^[[97;1:3u");
    assert_eq!(held("Enter", kitty(3)), "\r\r");
    assert_eq!(held("ArrowDown", Modes::default()), "^[[B^[[B");
}
