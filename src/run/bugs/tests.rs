use super::*;
use crate::terminal::{History, Size, TerminalKind};

const PYTHON: &str = "Traceback (most recent call last):\n  File \"/app/cart/main.py\", line 3, in <module>\n    pay()\n  File \"/app/cart/pay.py\", line 9, in pay\n    1 / 0\nZeroDivisionError: division by zero\n";

struct Case<'a> {
    status: ExitStatus,
    earlier: &'a str,
    output: &'a str,
    input: &'a str,
    left_broken: Vec<&'static str>,
}

fn exit(code: u32, output: &str) -> Case<'_> {
    Case {
        status: ExitStatus::Code(code),
        earlier: "",
        output,
        input: "",
        left_broken: Vec::new(),
    }
}

fn judge(case: Case) -> Option<String> {
    let [earlier, output] = [case.earlier, case.output].map(|text| text.replace('\n', "\r\n"));
    let mut terminal = Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
    terminal.feed(earlier.as_bytes());
    let bug = in_ending(&Ending {
        status: case.status,
        last_output: &output,
        all_output: &(earlier + &output),
        input: case.input,
        screen_before: &terminal.frame(),
        is_confined: true,
        left_broken: case.left_broken,
    });
    bug.map(|bug| format!("{}: {}", bug.kind, bug.place))
}

#[test]
fn each_runtimes_report_names_its_place_whatever_the_exit_code() {
    for (output, place) in [
        (
            "\nthread 'main' (7) panicked at term/src/ui/prompt.rs:769:9:\nboom\nnote: run with\n",
            "panicked at src/ui/prompt.rs:769",
        ),
        (
            "thread 'main' panicked at 'boom', src/main.rs:2:5\n",
            "panicked at src/main.rs:2",
        ),
        (PYTHON, "ZeroDivisionError at cart/pay.py:9"),
        (
            "╭── Traceback (most rec ─╮\n│ /lib/widgets/_text_ar │\n│ ea.py:12 in undo       │\n╰────╯\nValueError: no\nrow\n",
            "ValueError at widgets/_text_area.py:12",
        ),
        (
            "TypeError: no\n    at emit (node:events:5:1)\n    at go (/a/lib/pick.js:9:3)\n\nNode.js v24.1.0\n",
            "TypeError at lib/pick.js:9",
        ),
        (
            "panic: no\n\ngoroutine 1 [running]:\nmain.f()\n\t/a/src/recover.go:4 +0x1\npanic({0x1})\n\t/go/src/runtime/panic.go:7 +0x1\nmain.g()\n\t/a/src/tui/light.go:12 +0x1\n",
            "panic at src/tui/light.go:12",
        ),
        (
            "Exception in thread \"main\" java.lang.Error: no\n\tat java.base/java.util.List.get(List.java:1)\n\tat app.Cart.pay(Cart.java:8)\n",
            "java.lang.Error at Cart.java:8",
        ),
        (
            "SUMMARY: AddressSanitizer: heap-use-after-free /a/b/c.c:5 in f\nShadow\n",
            "AddressSanitizer: heap-use-after-free at b/c.c:5",
        ),
        ("free(): invalid pointer\n", "free(): invalid pointer"),
        (
            "app: list.c:7: get: Assertion `i < n' failed.\n",
            "assertion at list.c:7",
        ),
        ("Sorry! Nano crashed!  Code: 11.\n", "Nano crashed"),
    ] {
        for code in [0, 1] {
            assert_eq!(
                judge(exit(code, output)),
                Some(format!("crash: {place}")),
                "{output}"
            );
        }
    }
}

#[test]
fn what_only_looks_like_a_crash_is_none() {
    let survived = format!("{PYTHON}>>> \n");
    let in_help = format!("For example:\n{PYTHON}a\nb\nc\nd\ne\n");
    let interrupted = PYTHON.replace("ZeroDivisionError: division by zero", "KeyboardInterrupt");
    let refused = PYTHON.replace("ZeroDivisionError", "PermissionError");
    let example = PYTHON.replace("/app/cart/", "");
    let handled = format!("{PYTHON}Using the default.\nSaved. Bye\n");
    for case in [
        exit(2, "error: no such file\n"),
        exit(0, &survived),
        exit(0, &in_help),
        exit(0, &example),
        exit(1, &interrupted),
        exit(1, &refused),
        exit(0, "You crashed! Score: 3\n"),
        exit(0, "Servers: 3 running, 0 crashed\n"),
        exit(1, "Your rocket crashed.\n"),
        exit(0, &handled),
        exit(139, "bye\n"),
        Case {
            earlier: &survived,
            ..exit(0, PYTHON)
        },
        Case {
            input: "app crashed",
            ..exit(1, "unknown: app crashed\n")
        },
    ] {
        let output = case.output;
        assert_eq!(judge(case), None, "{output}");
    }
}

#[test]
fn a_long_message_hides_no_crash() {
    let output = format!("{PYTHON}{}", "detail\n".repeat(200));
    assert_eq!(
        judge(exit(1, &output)).unwrap(),
        "crash: ZeroDivisionError at cart/pay.py:9"
    );
}

#[cfg(unix)] // Windows has no signals.
#[test]
fn only_a_fault_or_an_abort_is_a_fatal_signal() {
    let killed = |number: i32| Case {
        status: ExitStatus::Signal(number as u8),
        left_broken: vec!["echo is off"],
        ..exit(0, "")
    };
    assert_eq!(
        judge(killed(libc::SIGSEGV)).unwrap(),
        "crash: killed by SIGSEGV"
    );
    assert_eq!(
        judge(exit(139, "Segmentation fault (core dumped)\n")).unwrap(),
        "crash: killed by SIGSEGV"
    );
    for number in [
        libc::SIGINT,
        libc::SIGQUIT,
        libc::SIGTERM,
        libc::SIGKILL,
        libc::SIGXFSZ,
    ] {
        assert_eq!(judge(killed(number)), None);
    }
    assert_eq!(
        judge(Case {
            earlier: "Send signal:\n11 SIGSEGV\n15 SIGTERM\n",
            ..killed(libc::SIGSEGV)
        }),
        None
    );
}

#[test]
fn a_broken_terminal_counts_only_after_an_end_of_its_own() {
    let broken = |code| Case {
        left_broken: vec!["echo is off"],
        ..exit(code, "")
    };
    assert_eq!(judge(broken(0)).unwrap(), "terminal: echo is off");
    assert_eq!(judge(broken(130)), None);
}

#[test]
fn only_a_spinning_hang_and_a_memory_finding_stand_for_each_other() {
    let (spinning, asleep) = (Bug::hang(true), Bug::hang(false));
    let memory = Bug::new(BugKind::Memory, "more than 1,000 MB");
    let crash = |place| Bug::new(BugKind::Crash, place);
    assert!(spinning.may_show_as(&memory) && memory.may_show_as(&spinning));
    assert!(!asleep.may_show_as(&memory) && !memory.may_show_as(&asleep));
    assert!(!asleep.may_show_as(&spinning) && !memory.may_show_as(&crash("a.rs:1")));
    assert!(crash("a.rs:1").may_show_as(&crash("a.rs:1")));
    assert!(!crash("a.rs:1").may_show_as(&crash("a.rs:2")));
}
