//! Sequences and keys of the modern terminal, each with a right program and a wrong one.

use serde_json::{Value, json};

use crate::support::*;

/// `^` is Escape.
fn printing(output: &str, steps: Value) -> Value {
    impatient(v5(
        json!(["printf", "%s", output.replace('^', "\x1b")]),
        steps,
    ))
}

#[test]
fn each_is_drawn_as_it_should_be() {
    let at =
        |text, row, col| json!({"text": text, "region": {"rows": [row, row], "cols": [col, -1]}});
    let styled = |style| json!({"text": "word", "style": style});
    let halves = "a1|b1\na2|b2\na3|b3";
    for (right, wrong, matcher) in [
        ("^[1;79Hab\x08X", "^[1;79HaX", at("Xb", 1, 79)),
        ("^[1;79Hab^[DX", "^[1;79HaX", at("Xb", 1, 79)),
        ("^[1;78Ha^[5bZ", "^[1;78Ha^[2bZ", at("aaaZ", 2, 1)),
        (
            "^[3;2H^7^[?1049h^[7;6H^7^[?1049l^8X",
            "^[3;2H^7^[7;6H^7^8X",
            at("X", 3, 2),
        ),
        ("^[?45h^[2H\x08X", "^[2H\x08X", at("X", 1, 80)),
        (
            "^[?47hold^[?47l^[?47h!",
            "^[?47hold^[?1047l^[?47h!",
            json!("old!"),
        ),
        (
            &format!("{halves}^[?69h^[1;2s^[S"),
            &format!("{halves}^[S"),
            json!({"lines": ["a2|b1", "a3|b2"]}),
        ),
        ("^]66;s=2;Big\x07", "^]67;s=2;Big\x07", json!("Big")),
        (
            "^]99;i=1:d=0;Done\x07^]99;i=1:p=body:e=1;YWxs\x07",
            "^]99;i=1:d=0;Done: all\x07",
            json!({"notification": "Done: all"}),
        ),
        (
            "^[4:3mword",
            "^[4mword",
            styled(json!({"underline": "curly"})),
        ),
        (
            "^[4:3m^[4mword",
            "^[21mword",
            styled(json!({"underline": "straight"})),
        ),
        (
            "^[4:5mword",
            "^[4:5m^[24mword",
            styled(json!({"underline": true})),
        ),
        (
            "^[4;58:2::255:0:0mword",
            "^[4;58:5:1;59mword",
            styled(json!({"underline_color": "#ff0000"})),
        ),
        ("^[5mword", "^[5m^[25mword", styled(json!({"blink": true}))),
    ] {
        let steps = json!([{"expect": matcher}, {"exit": 0}]);
        passes(printing(right, steps.clone()));
        Project::new()
            .test(printing(wrong, steps))
            .exits(1)
            .says("step 1");
    }
}

#[test]
fn a_baseline_has_the_shape_and_the_colour_of_an_underline() {
    let project = Project::new();
    let steps = json!([{"exit": 0}, {"snapshot": {"name": "a.txt", "styles": true}}]);
    project
        .spec("a.json", printing("^[4ma^[4:3;58:5:1mb^[0;5mc^[m", steps))
        .run("test --update a.json")
        .exits(0);
    assert_eq!(
        project.read("snapshots/a.txt"),
        "abc\n--- styles ---\n1:1-1 underline \"a\"\n1:2-2 underline_color=red underline curly \"b\"\n1:3-3 blink \"c\"\n"
    );
}

#[test]
fn restored_knows_saved_modes_progress_and_side_margins() {
    let steps = json!([{"exit": {"code": 0, "restored": true}}]);
    for (on, off, problem) in [
        ("^[?1000s^[?1000h", "^[?1000r", "mouse reporting"),
        ("^[?25s^[?25l", "^[?25r", "hidden"),
        ("^]9;4;1;40\x07", "^]9;4;0\x07", "progress"),
        ("^[?69h^[2;9s", "^[?69l", "side margins"),
    ] {
        passes(printing(&format!("{on}{off}"), steps.clone()));
        fails(printing(on, steps.clone()), 1, "terminal_not_restored").says(problem);
    }
}

#[test]
fn a_program_reads_the_right_answer_or_key() {
    for (output, key, read) in [
        ("^[0;1m^P$qm^\\", "a", "^P1$r0;1m^\\a"),
        ("^[4:3m^P$qm^\\^P$qx^\\", "a", "^P1$r0;4:3m^\\^P0$r^\\a"),
        ("^P+q436f^\\", "a", "^P1+r436f=323536^\\a"),
        (
            "^]52;c;cGx1bQ==^\\^]52;c;?^\\^]52;p;?^\\",
            "a",
            "^]52;c;cGx1bQ==^\\^]52;p;^\\a",
        ),
        ("^=", "NumpadEnter", "^OM"),
        ("^=", "NumLock+Numpad7", "7"),
        ("", "NumpadAdd", "+"),
        ("", "CapsLock+a", "A"),
        ("^[>1u", "NumLock+ArrowDown", "^[1;129B"),
        ("^[>1u", "NumpadEnter", "^[57414u"),
        ("^[>1u", "CapsLock+a", "A"),
        ("^[>5u", "Ctrl+с", "^[1089::99;5u"),
    ] {
        let project = Project::new();
        let script = format!(
            "stty raw -echo; cat output; dd bs=1 count={} of=input",
            read.len()
        );
        project.write("output", output.replace('^', "\x1b") + "ready");
        project
            .test(spec(
                5,
                sh(&script),
                json!([{"expect": "ready"}, {"key": key}, {"exit": 0}]),
            ))
            .passes();
        assert_eq!(project.read("input").replace('\x1b', "^"), read);
    }
}

#[test]
#[ignore = "needs neovim"]
fn neovim_curls_a_spelling_error_and_pastes_from_the_clipboard() {
    let setup = "set spell | let g:clipboard='osc52' | call setline(1, ['the wrod', 'plum'])";
    let steps = json!([
        {"expect": {"text": "wrod", "style": {"underline": "curly"}}},
        {"text": "j\"+yy"},
        {"expect": {"clipboard": "plum"}},
        {"text": "\"+p"},
        {"expect": {"text": "plum", "count": 2}},
    ]);
    let spec = v5(json!(["nvim", "--clean", "-n", "-c", setup]), steps);
    passes(with(
        spec,
        json!({"workspace": {"home": "temporary"}, "timeout_ms": 15_000}),
    ));
}
