//! Real programs, and tmux as a second opinion on their screens.

use serde_json::{Value, json};

use crate::support::*;

/// A tmux server on a socket of its own.
struct Tmux<'a>(&'a Project);

impl Tmux<'_> {
    fn run(&self, arguments: &[&str]) -> String {
        let mut command = self.0.program("tmux");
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
            let drawn = "jklmnqtuvwx".chars().zip("┘┐┌└┼─├┤┴┬│".chars()).find(|pair| drawing && pair.0 == character);
            drawn.map(|pair| pair.1).or(Some(character).filter(|_| !matches!(character, '\x0e' | '\x0f')))
        };
        let text: String = regex::Regex::new("\x1b\\[[0-9;:]*m")
            .unwrap()
            .replace_all(&captured, "")
            .chars()
            .filter_map(translate)
            .collect();
        text.lines().map(|line| line.trim_end_matches(' ')).collect::<Vec<_>>().join("\n").trim_end().to_string() + "\n"
    }

    fn take(&self, step: &Value) {
        let (action, value) = step.as_object().unwrap().iter().next().unwrap();
        let value = value.as_str().unwrap_or_default();
        match action.as_str() {
            "text" => _ = self.run(&["send-keys", "-l", value]),
            "key" => _ = self.run(&["send-keys", &value.replace("Arrow", "").replace("Ctrl", "C-")]),
            "expect" => eventually(value, || self.screen().contains(value)),
            "expect_not" => eventually(value, || !self.screen().contains(value)),
            _ => {
                let ours = self.0.read(&format!("snapshots/{value}"));
                let shown = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    eventually("tmux agrees", || self.screen() == ours)
                }));
                assert!(shown.is_ok(), "tmux shows:\n{}\nplaytestr shows:\n{ours}", self.screen());
            }
        }
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

#[test]
#[ignore = "needs tmux, vim, less, nano, dialog and fzf"]
fn real_programs_look_as_they_do_in_tmux_in_both_locales() {
    for locale in ["C.UTF-8", "C"] {
        for program in ["vim", "less", "nano", "dialog", "fzf"] {
            println!("{program} in {locale}");
            let project = Project::new().with_env("LC_ALL", locale);
            project
                .copy_from(&repository("tests/data/programs"), ".")
                .run(&format!("test --update {program}.json"))
                .exits(0);
            project.run(&format!("test {program}.json")).exits(0);

            let spec: Value = serde_json::from_str(&project.read(&format!("{program}.json"))).unwrap();
            let command =
                shlex::try_join(spec["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap())).unwrap();
            let start = format!(
                "cd files; env -i PATH=\"$PATH\" HOME=\"$TMPDIR\" LC_ALL={locale} TERM=xterm-256color {command}"
            );
            let tmux = Tmux(project.write("tmux.conf", "set -g status off\nset -g default-shell /bin/sh\n"));
            tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", &start]);
            let steps = spec["steps"].as_array().unwrap();
            steps[..=steps.iter().position(|step| step.get("snapshot").is_some()).unwrap()]
                .iter()
                .for_each(|step| tmux.take(step));
        }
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
    let committing = with(spec(2, sh(script), steps), json!({"workspace": workspace, "env": {"GIT_EDITOR": "vim"}}));
    project.write("seed/a.txt", "a").write("home/.profile", "").test(committing).passes();
    project.test_file("").passes();
    assert_eq!(
        [project.names_in("seed"), project.names_in("home"), project.names_in(&project.temp)].concat(),
        ["a.txt", ".profile"]
    );
}

#[test]
#[ignore = "needs python3 with Textual, npm, git and tig"]
fn the_recipes_in_the_docs_pass() {
    let project = Project::new().with_env("DB_PASSWORD", "correct horse");
    project
        .copy_from(&repository("docs/recipes"), "recipes")
        .run("test --deny-warnings recipes")
        .exits(0)
        .says("passed=4");
}
