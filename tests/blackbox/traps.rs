use serde_json::json;

use crate::support::*;
use crate::trap_cases::Trap;

fn gives_its_right_result(name: &str, terminal: Option<&str>) {
    let trap = Trap::all()
        .into_iter()
        .find(|trap| trap.name == name)
        .unwrap();
    let project = Project::new();
    trap.baselines
        .iter()
        .for_each(|(name, text)| _ = project.write(&format!("snapshots/{name}"), text));
    let run = project.test(trap.spec(terminal));
    let run = match trap.step {
        Some(step) => run.fails_at(step, &trap.result),
        None => run.passes(),
    };
    assert_eq!(run.result["cleanup"]["confirmed_exited"], true);
    assert!(!project.has("deleted"), "cleanup answered a prompt");
    assert!(
        !project.has("pid") || !is_alive(&project, "pid"),
        "a process was left"
    );
    match name {
        "overlong_line" => _ = run.says("kept only 4,095 bytes").says("got 4095"),
        "slow_line" => _ = project.test_file("--update").passes().never_says("updated"),
        _ => {}
    }
}

macro_rules! traps {
    ($($(#[$attribute:meta])* $name:ident)*) => {
        $(
            #[test]
            $(#[$attribute])*
            fn $name() {
                for terminal in [None, Some("xterm"), Some("modern")] {
                    gives_its_right_result(stringify!($name), terminal);
                }
            }
        )*

        #[test]
        fn every_trap_has_a_test() {
            assert_eq!(Trap::all().iter().map(|trap| &trap.name).collect::<Vec<_>>(), [$(stringify!($name)),*]);
        }
    };
}

traps! {
    output_before_exit visible_rows_only split_character prompt_with_space space_is_not_a_digit prompt_then_raw_mode
    stale_snapshot cursor_query application_cursor_keys escape_then_key half_drawn_frame update_left_open late_line
    slow_line large_input_echoed large_input_unread
    #[cfg_attr(not(target_os = "linux"), ignore = "needs the line buffer of Linux")]
    overlong_line background_job
    #[cfg_attr(not(target_os = "linux"), ignore = "needs the setsid program")]
    daemon interrupt segfault waiting_prompt waiting_prompt_ignoring_signals resize_through_wide_character
    endless_output controlling_terminal
}

#[test]
fn ctrl_c_works_from_a_runner_that_was_started_with_signals_ignored() {
    let project = Project::new();
    project.spec(
        "spec.json",
        spec(
            1,
            sh("echo UP; sleep 99"),
            json!([{"expect": "UP"}, {"key": "CtrlC"}, {"exit": 130}]),
        ),
    );
    project
        .shell("trap '' INT QUIT TSTP HUP CHLD; exec \"$0\" test spec.json")
        .exits(0);
}

#[test]
fn a_program_that_cannot_be_executed_is_a_launch_failure_with_its_cause() {
    for (contents, mode, cause) in [
        ("#!/no/such/interpreter\n", "755", "/no/such/interpreter"),
        ("#!/bin/sh\r\n", "755", "LF line ends"),
        ("touch launched\n", "755", "format error"),
        ("\u{feff}#!/bin/sh\n", "755", "no byte-order mark"),
        ("#!/bin/sh\n", "644", "not executable"),
        ("", "644", "Its path leads from the working directory"),
    ] {
        let project = Project::new();
        project
            .write("source", contents)
            .shell(&format!("cp source program && chmod {mode} program"))
            .exits(0);
        project
            .test(spec(1, json!(["./program"]), json!([{"exit": 0}])))
            .fails("launch_failure")
            .says(cause);
        assert!(!project.has("launched"));
    }
}

#[test]
#[ignore = "needs python3"]
fn python_gets_a_key_typed_just_before_it_flushes_its_input() {
    let program = "print('READY', flush=True)\nimport json, tty, os\ntty.setraw(0)\nprint('got', os.read(0, 1))";
    let steps = json!([{"expect": "READY"}, {"text": "x"}, {"expect": "got b'x'"}]);
    Project::new()
        .test_with(
            "--repeat 10",
            spec(1, json!(["python3", "-c", program]), steps),
        )
        .passes();
}

#[test]
#[ignore = "needs python3"]
fn python_curses_reads_an_arrow_key() {
    let program = "import curses\ndef ask(s):\n s.addstr('READY')\n return s.getkey()\nprint(curses.wrapper(ask))";
    let steps = json!([{"expect": "READY"}, {"key": "ArrowUp"}, {"expect": "KEY_UP"}]);
    Project::new()
        .test(spec(1, json!(["python3", "-c", program]), steps))
        .passes();
}
