//! A program reads the same bytes from playtestr as from a real xterm.

use serde_json::{Value, json};

use crate::support::*;

/// In xterm's font `fixed`, as width and height.
const CELL: (usize, usize) = (6, 13);
const RESOURCES: [&str; 7] = [
    "allowTcapOps: true",
    "allowWindowOps: true",
    "metaSendsEscape: true",
    "backarrowKey: false",
    "omitTranslation: fullscreen,popup-menu",
    "foreground: white",
    "background: black",
];

/// What a program that prints `output` goes on to read, split at commas: first under these steps, and then in xterm under
/// these commands of xdotool.
fn read_from_both(output: &str, inputs: &[Value], xdotool: &str) -> [Vec<String>; 2] {
    let project = Project::new();
    project.write("output", format!("{output}ready")).write(
        "read.sh",
        r#"stty raw -echo; cat output; : >ready; perl -e '$/ = ".,."; print scalar <STDIN>' >input"#,
    );
    let input = || {
        std::fs::read(project.path("input"))
            .unwrap()
            .split(|byte| *byte == b',')
            .map(|part| part.escape_ascii().to_string())
            .collect()
    };
    let end = [json!({"text": ".,."}), json!({"exit": 0})];
    let steps = [&[json!({"expect": "ready"})], inputs, &end].concat();
    project
        .test(with(
            spec(5, json!(["sh", "read.sh"]), json!(steps)),
            json!({"run_timeout_ms": 120_000}),
        ))
        .passes();
    let ours = input();
    let options = RESOURCES.map(|it| format!("-xrm '*{it}'")).join(" ");
    project.write(
        "xterm.sh",
        format!(
            "rm ready input; xterm {options} -fn fixed -b 0 -bw 0 -geometry 80x24+0+0 -e sh read.sh &\n\
             until [ -e ready ]; do sleep .05; done\n\
             xdotool mousemove 50 50 {xdotool} key period comma period; wait"
        ),
    );
    project
        .shell("LANG=C.UTF-8 timeout 120 xvfb-run -a sh xterm.sh")
        .exits(0);
    [ours, input()]
}

#[test]
#[ignore = "needs xterm, Xvfb and xdotool"]
fn keys_are_sent_as_it_sends_them() {
    let mut bases = vec![
        ("Enter", "Return"),
        ("Tab", "Tab"),
        ("Escape", "Escape"),
        ("Backspace", "BackSpace"),
        ("Space", "space"),
    ];
    bases.extend([
        ("ArrowUp", "Up"),
        ("Home", "Home"),
        ("Delete", "Delete"),
        ("F1", "F1"),
        ("F5", "F5"),
        ("a", "a"),
        ("i", "i"),
    ]);
    let signs = "A=A _=underscore @=at ^=asciicircum {=braceleft ~=asciitilde !=exclam ?=question +=plus :=colon \
                 1=1 2=2 3=3 8=8 9=9 /=slash [=bracketleft \\=backslash `=grave -=minus ;=semicolon";
    let signs: Vec<_> = signs
        .split_whitespace()
        .map(|pair| (&pair[..1], &pair[2..]))
        .collect();
    let mut keys = Vec::new();
    for modifiers in [
        "",
        "Shift+",
        "Ctrl+",
        "Alt+",
        "Ctrl+Shift+",
        "Alt+Shift+",
        "Ctrl+Alt+",
    ] {
        // Shift with a sign depends on the layout, and Ctrl+A is how Ctrl+a is written.
        let signs = signs.iter().filter(|(ours, _)| {
            !modifiers.contains("Shift") && (*ours != "A" || !modifiers.contains("Ctrl"))
        });
        keys.extend(bases.iter().chain(signs).map(|(ours, theirs)| {
            (
                format!("{modifiers}{ours}"),
                format!("{}{theirs}", modifiers.to_lowercase()),
            )
        }));
    }
    // The X server takes these for itself.
    keys.retain(|(ours, _)| !ours.starts_with("Ctrl+Alt+F") && ours != "Ctrl+Alt+Backspace");
    // xterm drops the Alt here, and today's terminals do not.
    keys.retain(|(ours, _)| ours != "Alt+Shift+Tab");
    let mut differences = Vec::new();
    for level in 0..=2 {
        let pressed: Vec<_> = keys
            .iter()
            .flat_map(|(ours, _)| [ours.as_str(), ","])
            .collect();
        let names: String = keys
            .iter()
            .map(|(_, theirs)| format!("{theirs} comma "))
            .collect();
        let [ours, theirs] = read_from_both(
            &format!("\x1b[>4;{level}m"),
            &[json!({"key": pressed})],
            &format!("key --delay 4 {names}"),
        );
        assert_eq!(ours.len(), theirs.len());
        for (((name, _), ours), theirs) in keys.iter().zip(ours).zip(theirs) {
            if ours != theirs {
                differences.push(format!("level {level}, {name}: {ours} and not {theirs}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs xterm, Xvfb and xdotool"]
fn queries_are_answered_as_it_answers_them() {
    let mut queries: Vec<String> = (0..=255)
        .map(|index| format!("^[]4;{index};?\x07"))
        .collect();
    queries.extend(
        [
            "^[[5n^[[3;7H^[[6n^[[18t^[[>4;2m^[[?4m^[[>4m^[[?4m",
            "^[]10;?^[\\^[]11;?\x07^[]12;?\x07^[]10;?;?;?\x07^[]4;1;?;2;?^[\\",
            "^[]4;1;rgb:f/80/12;2;#ff8000\x07^[]4;1;?;2;?\x07",
            "^[]4;3;rgb:1234/567/89ab;4;#abc\x07^[]4;3;?;4;?\x07",
            "^[]104;1\x07^[]4;1;?;2;?\x07^[]104\x07^[]4;2;?\x07",
            "^[]10;#102030;#405060;#708090\x07^[]10;?;?;?\x07",
            "^[]111\x07^[]10;?;?;?\x07^[]110\x07^[]112\x07^[]10;?;?;?\x07",
            "^[[0;1m^[P$qm^[\\^[[0;4;31;48;5;200m^[P$qm^[\\^[[0;92;48;2;1;2;3m^[P$qm^[\\^[[m^[P$qr^[\\^[P$qx^[\\",
            "^[P+q436f^[\\^[[?1000s^[[?1000h^[[?1000r^[[?1000$p",
            "^[[1;79Hab\x08^[[6n^[[1;79Hab^[[D^[[6n^[[1;78Ha^[[5b^[[6n",
            "^[[3;2H^[7^[[?1049h^[[7;6H^[7^[[?1049l^[8^[[6n",
            "^[[?45h^[[2H\x08^[[6n^[[1;79Hab\x08^[[6n^[[?45l",
            "^[[?69h^[[3;6s^[[2;3Habcdef^[[6n\r^[[6n^[[9C^[[6n^[[9D^[[6n\t^[[6n^[P$qs^[\\^[[?6h^[[2;2H^[[6n^[[?6;69l",
            "^[[4$p^[[20$p^[[4;20h^[[4$p^[[20$p^[[4;20l^[[99$p^[[?9999$p",
        ]
        .map(String::from),
    );
    for mode in [
        1, 5, 6, 7, 9, 25, 45, 47, 66, 69, 1000, 1002, 1003, 1005, 1006, 1007, 1015, 1016, 1047,
        1049, 2004,
    ] {
        queries.push(format!(
            "^[[?{mode}$p^[[?{mode}h^[[?{mode}$p^[[?{mode}l^[[?{mode}$p"
        ));
    }
    let output = queries.concat().replace("^[", "\x1b") + "\x1b[?7;25h";
    let [ours, theirs] = read_from_both(&output, &[], "").map(|input| input.concat());
    let [ours, theirs] = [&ours, &theirs].map(|input| input.split("\\x1b").collect::<Vec<_>>());
    assert!(ours.len() > 300);
    let differences: Vec<_> = ours
        .iter()
        .zip(&theirs)
        .filter(|(ours, theirs)| ours != theirs)
        .collect();
    assert_eq!((differences, ours.len()), (vec![], theirs.len()));
}

#[test]
#[ignore = "needs xterm, Xvfb and xdotool"]
fn the_mouse_is_reported_as_it_reports_it() {
    let pointer = |col: usize| format!("mousemove {} {}", col * CELL.0 - 3, 4 * CELL.1 - 2);
    for modes in ["1000", "1002;1005", "1002;1006", "1002;1015"] {
        let (mut steps, mut commands) = (Vec::new(), pointer(9));
        for (action, button) in [
            ("click", 1),
            ("middle_click", 2),
            ("right_click", 3),
            ("scroll_up", 4),
            ("scroll_down", 5),
        ] {
            steps.push(json!({"mouse": {"action": action, "row": 4, "col": 9}}));
            commands += &format!(" click {button}");
            for modifier in ["Ctrl", "Alt"] {
                // xterm resets itself at this one.
                if (modifier, action) == ("Alt", "middle_click") {
                    continue;
                }
                steps.push(json!({"mouse": {"action": action, "row": 4, "col": 9, "modifiers": [modifier]}}));
                commands += &format!(" keydown {modifier} click {button} keyup {modifier}");
            }
        }
        steps.push(
            json!({"mouse": {"action": "drag", "row": 4, "col": 9, "to": {"row": 4, "col": 10}}}),
        );
        commands += &format!(" mousedown 1 {} mouseup 1", pointer(10));
        let [ours, theirs] = read_from_both(&format!("\x1b[?{modes}h"), &steps, &commands);
        assert_eq!(ours, theirs, "{modes}");
    }
}

#[test]
#[ignore = "needs xterm, Xvfb and xdotool"]
fn the_keypad_is_sent_as_it_sends_it() {
    let keys = [json!({"key": ["NumpadEnter", "NumpadAdd", "NumpadMultiply"]})];
    for mode in ["", "\x1b="] {
        let [ours, theirs] = read_from_both(mode, &keys, "key KP_Enter KP_Add KP_Multiply");
        assert_eq!(ours, theirs);
    }
}
