use super::*;
use crate::terminal::{History, Size, TerminalKind};

const PYTHON: &str = "Traceback (most recent call last):\n  File \"/app/cart/main.py\", line 3, in <module>\n    pay()\n  File \"/app/cart/pay.py\", line 9, in pay\n    1 / 0\nZeroDivisionError: division by zero\n";

struct Case<'a> {
    status: ExitStatus,
    carrier: Fate,
    earlier: &'a str,
    output: &'a str,
    input: &'a str,
    left_broken: Vec<&'static str>,
}

fn exit(code: u32, output: &str) -> Case<'_> {
    Case {
        status: ExitStatus::Code(code),
        carrier: Fate::Alive,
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
        status: Some(case.status),
        carrier: case.carrier,
        names: &["nano".into()],
        last_output: &output,
        all_output: &(earlier + &output),
        input: case.input,
        screen_before: &terminal.frame(),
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
        (
            "free(): invalid pointer\nSorry! Nano crashed!  Code: 6.\n",
            "free(): invalid pointer",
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
    let example = PYTHON.replace("/app/cart/", "");
    let handled = format!("{PYTHON}Using the default.\nSaved. Bye\n");
    for case in [
        exit(2, "error: no such file\n"),
        exit(0, &survived),
        exit(0, &in_help),
        exit(0, &example),
        exit(1, &interrupted),
        exit(0, "You crashed! Score: 3\n"),
        exit(0, "Servers: 3 running, 0 crashed\n"),
        exit(1, "Your rocket crashed.\n"),
        exit(0, &handled),
        exit(0, "5 services up, nothing crashed\n"),
        exit(1, "Worker crashed, 4 left\n"),
        exit(1, "notes.txt:3: Assertion total > 0 failed\n"),
        exit(0, "The log has: free(): invalid pointer\n"),
        exit(0, "Segmentation fault\n"),
        exit(0, "Running on\n\nNode.js v24.1.0\n"),
        exit(1, "a.rb:1:in `gets': Interrupt (Interrupt)\n"),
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
fn a_runtimes_refusal_to_start_or_to_go_on_is_a_crash() {
    for (output, place) in [
        (
            "  File \"/a/cart/pay.py\", line 1\n    def (\n        ^\nSyntaxError: invalid syntax\n",
            "SyntaxError at cart/pay.py:1",
        ),
        (
            "pay.rb: pay.rb:2: syntax error, unexpected end-of-input (SyntaxError)\n",
            "SyntaxError at pay.rb:2",
        ),
        (
            "pay.rb:3:in `pop': No live threads left. Deadlock? (fatal)\n",
            "fatal at pay.rb:3",
        ),
    ] {
        assert_eq!(judge(exit(1, output)), Some(format!("crash: {place}")));
    }
}

#[test]
fn an_error_that_the_program_has_caught_and_printed_is_none() {
    let printed = "Error: no such order\n    at go (/a/lib/pick.js:9:3)\n";
    assert_eq!(judge(exit(1, printed)), None);
    assert!(judge(exit(1, &format!("{printed}\nNode.js v24.1.0\n"))).is_some());
    let goes_on = format!("{PYTHON}Using the default.\n");
    assert_eq!(
        judge(exit(0, &goes_on)).is_none(),
        cfg!(target_os = "linux")
    );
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

/// Each file holds what the runtime has printed in a terminal, without its colours.
#[cfg(unix)] // Windows has no signals.
#[test]
fn the_reports_of_real_runtimes_name_the_programs_own_code() {
    let (failed, aborted) = (ExitStatus::Code(1), ExitStatus::Signal(libc::SIGABRT as u8));
    for (name, status, place) in [
        (
            "python-local-class",
            failed,
            "pay.<locals>.Declined at cart/local.py:3",
        ),
        (
            "python-library",
            failed,
            "json.decoder.JSONDecodeError at cart/lib.py:3",
        ),
        ("python-bar", failed, "AttributeError at cart/bar.py:4"),
        ("python-group", failed, "ExceptionGroup at cart/group.py:1"),
        ("node-string", failed, "a value thrown at cart/throw.js:1"),
        (
            "node-rejection",
            failed,
            "UnhandledPromiseRejection at process/promises:392",
        ),
        ("node-named", failed, "Declined at cart/named.js:1"),
        ("node-library", failed, "SyntaxError at cart/parse.js:1"),
        ("bun-error", failed, "TypeError at cart/null.js:1"),
        ("bun-string", failed, "a thrown value"),
        (
            "java-lines",
            failed,
            "java.lang.IllegalStateException at Cart.java:1",
        ),
        ("ruby", failed, "RuntimeError at pay.rb:3"),
        ("ruby-library", failed, "JSON::ParserError at lib.rb:2"),
        ("ocaml", failed, "Failure"),
        ("go-library", failed, "panic at cart/pay.go:4"),
        ("better-panic", failed, "panicked at src/bin/better.rs:2"),
        ("human-panic", failed, "panicked at src/bin/human.rs:2"),
        ("zig", aborted, "panic at cart/pay.zig:5"),
        ("glibc-assertion", aborted, "assertion at assert.c:2"),
        (
            "rust-allocation",
            aborted,
            "memory allocation of N bytes failed",
        ),
        ("dotnet", aborted, "System.FormatException at net/Cart.cs:2"),
        (
            "dotnet",
            ExitStatus::Code(0xE043_4352),
            "System.FormatException at net/Cart.cs:2",
        ),
    ] {
        let path = format!(
            "{}/tests/data/crashes/{name}.txt",
            env!("CARGO_MANIFEST_DIR")
        );
        let output = std::fs::read_to_string(path).unwrap();
        assert_eq!(
            judge(Case {
                status,
                ..exit(0, &output)
            }),
            Some(format!("crash: {place}")),
            "{name}"
        );
    }
}

#[test]
fn the_exception_code_of_dotnet_is_a_crash_by_itself() {
    assert_eq!(
        judge(exit(0xE043_4352, "")).unwrap(),
        "crash: killed by exception 0xe0434352"
    );
}

#[cfg(unix)] // Windows has no signals.
#[test]
fn behind_a_wrapper_its_words_count_only_where_the_system_does_not_say() {
    let behind = |carrier, output| {
        judge(Case {
            carrier,
            ..exit(0, output)
        })
    };
    let (fault, said) = (
        Fate::Ended(ExitStatus::Signal(libc::SIGSEGV as u8)),
        "Segmentation fault\nBye\n",
    );
    assert_eq!(
        behind(fault, "Permission denied\nBye\n").unwrap(),
        "crash: killed by SIGSEGV"
    );
    assert_eq!(
        behind(Fate::EndedUnseen, said).unwrap(),
        "crash: killed by SIGSEGV"
    );
    assert_eq!(behind(Fate::Ended(ExitStatus::Code(0)), said), None);
    assert_eq!(behind(Fate::EndedUnseen, "Aborted!\n"), None);
}
