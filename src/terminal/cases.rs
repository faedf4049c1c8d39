//! Byte sequences, each with the screen that tmux shows for it.

use super::{History, Size, Terminal, TerminalKind};

#[derive(serde::Deserialize)]
struct Case {
    name: String,
    width: u16,
    height: u16,
    input: String,
    screen: Vec<String>,
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../../tests/data/terminal-cases.json")).unwrap()
}

fn renders_whole_and_byte_by_byte(name: &str, kind: TerminalKind) {
    let case = cases().into_iter().find(|case| case.name == name).unwrap();
    for piece_bytes in [case.input.len(), 1] {
        let mut terminal = Terminal::new(
            kind.into(),
            Size {
                width: case.width,
                height: case.height,
            },
            History::InFrames,
        );
        case.input
            .as_bytes()
            .chunks(piece_bytes)
            .for_each(|piece| terminal.feed(piece));
        let frame = terminal.frame();
        assert_eq!(
            frame
                .screen()
                .iter()
                .map(|row| row.text())
                .collect::<Vec<_>>(),
            case.screen
        );
    }
}

macro_rules! cases {
    ($($name:ident)*) => {
        $(
            mod $name {
                #[test]
                fn xterm() {
                    super::renders_whole_and_byte_by_byte(stringify!($name), super::TerminalKind::Xterm);
                }

                #[test]
                fn modern() {
                    super::renders_whole_and_byte_by_byte(stringify!($name), super::TerminalKind::Modern);
                }
            }
        )*

        #[test]
        fn every_case_has_a_test() {
            assert_eq!(cases().iter().map(|case| &case.name).collect::<Vec<_>>(), [$(stringify!($name)),*]);
        }
    };
}

cases! {
    dec_g0_box dec_g1_so_si rep_ascii hvp cbt tab_default hts tbc_all irm decawm_off nel ri_at_top hpa vpa scosc_scorc
    decsc_decrc region_lf region_ri region_su_sd region_homes_cursor origin_mode alt47_leave alt1047_enter
    alt1049_roundtrip alt1049_keeps_cursor wide_last_col combining flag replacement_char osc8 dcs_ignored sync_2026
    ich_dch_ech pending_wrap_cr decaln
}
