//! Real programs, and tmux as a second opinion on their screens.

use serde_json::{Value, json};

use crate::support::*;

const MAKE_REPOSITORY: &str = "export GIT_AUTHOR_DATE=2020-02-02T12:00:00Z GIT_COMMITTER_DATE=2020-02-02T12:00:00Z TZ=UTC; \
    git init -qb main && git add notes.txt && git -c user.name=Ada -c user.email=a@example.com commit -qm 'Add the notes'";

/// A tmux server on a socket of its own, and its program.
struct Tmux<'a>(&'a Project, &'static str);

impl<'a> Tmux<'a> {
    /// Runs the command of `spec` in a directory of the same name as a workspace has.
    fn start(project: &'a Project, spec: &Value, locale: &str) -> Self {
        let words = spec["command"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap());
        let command = shlex::try_join(words).unwrap();
        let start = format!(
            "cd fixture; env -i PATH=\"$PATH\" HOME=\"$TMPDIR\" LC_ALL={locale} TERM=xterm-256color {command}"
        );
        project.copy_from(&project.path("files"), "fixture");
        // Debian's older tmux drops invalid UTF-8, as playtestr does. The current one draws U+FFFD.
        let program = if spec["version"] == 4 {
            "tmux"
        } else {
            "/usr/bin/tmux"
        };
        let tmux = Self(
            project.write(
                "tmux.conf",
                "set -g status off\nset -g default-shell /bin/sh\n",
            ),
            program,
        );
        tmux.run(&[
            "new-session",
            "-d",
            "-x",
            "80",
            "-y",
            "24",
            &format!("{start}; sleep 99"),
        ]);
        tmux
    }

    fn run(&self, arguments: &[&str]) -> String {
        let mut command = self.0.program(self.1);
        command
            .env("LC_ALL", "C.UTF-8")
            .args(["-u", "-f", "tmux.conf", "-S"])
            .arg(self.0.temp.join("tmux"))
            .args(arguments);
        Run::from(command.output().unwrap()).exits(0).stdout
    }

    /// tmux prints line drawing as letters between SO and SI.
    fn screen(&self) -> String {
        let captured = self.run(&["capture-pane", "-p", "-e"]);
        let mut drawing = false;
        let translate = |character| {
            drawing = (drawing || character == '\x0e') && character != '\x0f';
            let drawn = "jklmnqtuvwx"
                .chars()
                .zip("┘┐┌└┼─├┤┴┬│".chars())
                .find(|pair| drawing && pair.0 == character);
            drawn
                .map(|pair| pair.1)
                .or(Some(character).filter(|_| !matches!(character, '\x0e' | '\x0f')))
        };
        let sequences = regex::Regex::new("\x1b\\[[0-9;:]*m|\x1b\\]8;[^\x1b]*\x1b\\\\").unwrap();
        let text: String = sequences
            .replace_all(&captured, "")
            .chars()
            .filter_map(translate)
            .collect();
        text.lines()
            .map(|line| line.trim_end_matches(' '))
            .collect::<Vec<_>>()
            .join("\n")
            .trim_end()
            .to_string()
            + "\n"
    }

    fn take(&self, step: &Value) {
        let (action, whole) = step.as_object().unwrap().iter().next().unwrap();
        let value = whole.as_str().unwrap_or_default();
        match action.as_str() {
            "text" => _ = self.run(&["send-keys", "-l", value]),
            "key" => {
                _ = self.run(&[
                    "send-keys",
                    &value.replace("Arrow", "").replace("Ctrl", "C-"),
                ])
            }
            "resize" => {
                _ = self.run(&[
                    "resize-window",
                    "-x",
                    &whole["width"].to_string(),
                    "-y",
                    &whole["height"].to_string(),
                ])
            }
            "expect" => eventually(value, || self.screen().contains(value)),
            "expect_not" => eventually(value, || !self.screen().contains(value)),
            "snapshot" => {
                let ours = self.0.read(&format!("snapshots/{value}"));
                let shown = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    eventually("tmux agrees", || self.screen() == ours)
                }));
                assert!(
                    shown.is_ok(),
                    "tmux shows:\n{}\nplaytestr shows:\n{ours}",
                    self.screen()
                );
            }
            _ => {}
        }
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

fn flow_of(program: &str) -> Value {
    serde_json::from_slice(
        &std::fs::read(repository(&format!("tests/data/programs/{program}.json"))).unwrap(),
    )
    .unwrap()
}

fn agrees_with_tmux(spec: Value, locale: &str) {
    println!("{} in {locale}", spec["command"]);
    let project = Project::new().with_env("LC_ALL", locale);
    project
        .copy_from(&repository("tests/data/programs/files"), "files")
        .test_with("--update", spec.clone())
        .passes();
    project.test_file("").passes();
    let tmux = Tmux::start(&project, &spec, locale);
    let steps = spec["steps"].as_array().unwrap();
    steps[..=steps
        .iter()
        .rposition(|step| step.get("snapshot").is_some())
        .unwrap()]
        .iter()
        .for_each(|step| tmux.take(step));
}

/// On the modern terminal, with two resizes after its snapshot, and a check that the terminal is restored.
fn modernized(spec: Value) -> Value {
    let mut steps = spec["steps"].as_array().unwrap().clone();
    let after_snapshot = steps
        .iter()
        .position(|step| step.get("snapshot").is_some())
        .unwrap()
        + 1;
    let resized = [(100, 30), (60, 20)]
        .into_iter()
        .flat_map(|(width, height)| {
            let size = json!({"width": width, "height": height});
            [
                json!({"resize": size}),
                json!({"wait_for_redraw": true}),
                json!({"expect": {"regex": r"\S"}}),
                json!({"snapshot": format!("{width}.txt")}),
            ]
        });
    steps.splice(after_snapshot..after_snapshot, resized);
    *steps.last_mut().unwrap() = json!({"exit": {"code": 0, "restored": true}});
    with(spec, json!({"version": 4, "steps": steps}))
}

#[test]
#[ignore = "needs tmux, vim, less, nano, dialog and fzf"]
fn on_xterm_real_programs_look_as_they_do_in_tmux_in_both_locales() {
    for locale in ["C.UTF-8", "C"] {
        ["vim", "less", "nano", "dialog", "fzf"]
            .into_iter()
            .for_each(|program| agrees_with_tmux(flow_of(program), locale));
    }
}

macro_rules! on_the_modern_terminal {
    ($($name:ident: $spec:expr,)*) => {$(
        #[test]
        #[ignore = "needs tmux 3.6 and the program"]
        fn $name() {
            agrees_with_tmux(modernized($spec), "C.UTF-8");
        }
    )*};
}

fn flow(script: &str, steps: Value) -> Value {
    with(
        spec(4, sh(script), steps),
        json!({"workspace": {"fixture": "files", "home": "temporary"}}),
    )
}

on_the_modern_terminal! {
    vim_looks_as_in_tmux: flow_of("vim"),
    less_looks_as_in_tmux: flow_of("less"),
    nano_looks_as_in_tmux: flow_of("nano"),
    dialog_looks_as_in_tmux: flow_of("dialog"),
    fzf_looks_as_in_tmux: flow_of("fzf"),
    // With no processes and no meters, since those are never the same twice.
    htop_looks_as_in_tmux: flow(
        "printf 'config_reader_min_version=3\\ncolumn_meters_0=Blank\\ncolumn_meter_modes_0=2\\ncolumn_meters_1=Blank\\ncolumn_meter_modes_1=2\\n' >rc; \
         HTOPRC=rc exec htop -p 4194303",
        json!([
            {"expect": "Quit"}, {"key": "F2"}, {"expect": "Display options"}, {"snapshot": "a"}, {"key": "F10"},
            {"expect": "F1Help"}, {"text": "q"}, {"exit": 0},
        ]),
    ),
    tig_looks_as_in_tmux: flow(&format!("{MAKE_REPOSITORY}; exec tig"), json!([
        {"expect": "commit 1 of 1"}, {"key": "Enter"}, {"expect": "AuthorDate"}, {"snapshot": "a"}, {"text": "Q"}, {"exit": 0},
    ])),
    fish_looks_as_in_tmux: flow("exec fish --no-config -C 'function fish_prompt; echo \"sea> \"; end'", json!([
        {"expect": "sea>"}, {"text": "string repeat -n 30 abc; echo 你好 done"}, {"key": "Enter"}, {"expect": "done\nsea>"},
        {"snapshot": "a"}, {"key": "CtrlD"}, {"exit": 0},
    ])),
    lazygit_looks_as_in_tmux: flow(
        &format!("{MAKE_REPOSITORY}; exec lazygit -ucf '{}'", repository("docs/recipes/lazygit/config.yml").display()),
        json!([{"expect": "Add the no"}, {"text": "4"}, {"expect": "Patch"}, {"snapshot": "a"}, {"text": "q"}, {"exit": 0}]),
    ),
}

#[test]
#[ignore = "needs Ink and Textual"]
fn ink_and_textual_get_shift_enter_and_redraw_emoji() {
    for (interpreter, program) in [("node", "chat.mjs"), ("python3", "chat.py")] {
        let project = Project::new();
        let steps = json!([
            {"expect": "key=none"}, {"key": "Shift+Enter"}, {"expect": "key=shift+enter"}, {"key": "Enter"},
            {"expect": "key=enter"}, {"snapshot": "a"}, {"expect": {"text": "seen", "count": 4, "region": {"cols": [4, 7]}}},
            {"key": "q"}, {"exit": {"code": 0, "restored": true}},
        ]);
        let redrawn = "👩‍💻 seen=2 times\n❤️ seen=2 times\n👍🏽 seen=2 times\n🇯🇵 seen=2 times";
        project.write(
            "snapshots/a",
            format!("{redrawn}\n👩‍💻 never redrawn\nkey=enter\n"),
        );
        let command = json!([
            interpreter,
            repository(&format!("tests/data/programs/{program}"))
        ]);
        project
            .test_with("--deny-warnings --trace=all", spec(4, command, steps))
            .passes();
        // The redraw goes from the first row to the last, and leaves out the one between.
        let trace = project.read("spec.json.cast");
        let (_, from_first_row) = trace.split_once("2 times").unwrap();
        let (to_last_row, _) = from_first_row.split_once("enter").unwrap();
        assert!(!to_last_row.contains("never redrawn"), "{to_last_row}");
    }
}

#[test]
#[ignore = "needs vim"]
fn vim_fires_a_ctrl_enter_mapping_on_both_terminals() {
    let command = json!([
        "vim",
        "-u",
        "NONE",
        "-N",
        "-n",
        "-i",
        "NONE",
        "-c",
        "nnoremap <C-CR> ifired<Esc>"
    ]);
    let steps = json!([
        {"expect": "Vi IMproved"}, {"key": "Ctrl+Enter"}, {"expect": "fired"}, {"text": ":q!\n"}, {"exit": {"code": 0, "restored": true}},
    ]);
    for terminal in ["xterm", "modern"] {
        Project::new()
            .test_with(
                "--deny-warnings",
                with(
                    spec(4, command.clone(), steps.clone()),
                    json!({"terminal": terminal}),
                ),
            )
            .passes();
    }
}

#[test]
#[ignore = "needs git and vim"]
fn a_git_commit_through_an_editor_passes_twice_and_leaves_no_trace() {
    let project = Project::new();
    let home = project.path("home");
    let project = project.with_env("HOME", home.to_str().unwrap());
    let script = "git config --global user.name A && git config --global user.email a@example.com && mkdir new && git init -q . &&
                  git add . && git commit -q && git log --format='%s (%an)'";
    let steps = json!([{"expect": "Initial commit"}, {"text": "iFirst"}, {"key": "Escape"}, {"text": ":wq\r"}, {"expect": "First (A)"}, {"exit": 0}]);
    let workspace = json!({"fixture": "seed", "home": "temporary", "temp": "temporary"});
    let committing = with(
        spec(2, sh(script), steps),
        json!({"workspace": workspace, "env": {"GIT_EDITOR": "vim"}}),
    );
    project
        .write("seed/a.txt", "a")
        .write("home/.profile", "")
        .test(committing)
        .passes();
    project.test_file("").passes();
    assert_eq!(
        [
            project.names_in("seed"),
            project.names_in("home"),
            project.names_in(&project.temp)
        ]
        .concat(),
        ["a.txt", ".profile"]
    );
}
