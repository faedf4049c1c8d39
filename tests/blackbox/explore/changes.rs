//! What `compare` takes for a change, and what it saves of one.

use super::*;

const COMPARE: &str = "compare --seed 1 --extends base.json --old-env V=old";

/// Its program is old or new by `$V`.
fn two_builds(script: &str) -> Project {
    let with_word = format!(
        "word() {{ if [ \"$V\" = old ]; then echo \"$1\"; else echo \"$2\"; fi; }}; {script}"
    );
    project_with(&with_word, json!({"env": {"V": "new"}}))
}

pub fn changes(project: &Project) -> Vec<String> {
    let names = project.names_in("artifacts/compare").into_iter();
    names
        .filter(|name| name.starts_with("change-") && name.ends_with(".json"))
        .map(|name| format!("artifacts/compare/{name}"))
        .collect()
}

/// Finds one change, whose spec fails on the new build and passes on the old.
#[track_caller]
fn shows(script: &str, lines: &str) {
    let project = two_builds(script);
    project
        .run(&format!("{COMPARE} --time 120s --max-findings 1"))
        .exits(1)
        .says(lines)
        .says("changes=1 findings=0")
        .never_says("(no ")
        .never_says("(there was");
    let [path] = changes(&project).try_into().unwrap();
    assert_fits_schema(
        "spec",
        5,
        &serde_json::from_str(&project.read(&path)).unwrap(),
    );
    project.run(&format!("test {path}")).exits(1);
    project.write(
        "base.json",
        project
            .read("base.json")
            .replace(r#""V":"new""#, r#""V":"old""#),
    );
    project.run(&format!("test {path}")).exits(0);
}

#[test]
fn text_styles_the_cursor_and_the_title_are_compared() {
    shows(
        &menu("b) echo \"Total: $(word 4.50 4.5)\";;"),
        "  - Total: 4.50\n  + Total: 4.5\n  artifacts/compare/change-",
    );
    shows(
        &menu("b) echo \"Total: $(word 4.5 4.50)\";;"),
        "  - Total: 4.5\n  + Total: 4.50\n",
    );
    shows(
        &menu("b) echo Beans; word '' 'Debug line' | grep .;;"),
        "  + Debug line\n",
    );
    shows(
        &menu("b) printf \"\\033[$(word 31 32)mSold out\\033[m\\n\";;"),
        "  - \"Sold out\" is fg=red\n  + \"Sold out\" is fg=green\n",
    );
    shows(
        &menu("b) printf \"\\033[?25$(word h l)\";;"),
        "  + cursor hidden\n",
    );
    shows(
        &menu("b) printf \"\\033]2;$(word Beans Peas)\\007\";;"),
        "  - title \"Beans\"\n  + title \"Peas\"\n",
    );
}

#[test]
fn how_the_program_ends_is_compared() {
    shows(
        &menu("b) exit $(word 0 3);;"),
        "  - exits with code 0\n  + exits with code 3\n",
    );
    shows(&menu("b) [ $V = old ] || exit 0;;"), "  - keeps running\n");
}

#[test]
fn the_files_of_the_workspace_are_compared() {
    shows(
        &menu("b) echo \"beans,$(word 10 1)\" >cart.csv;;"),
        "  - cart.csv: beans,10\n  + cart.csv: beans,1\n",
    );
    shows(
        &menu("b) [ $V = new ] || touch saved;;"),
        "  + saved is left alone\n",
    );
}

#[test]
fn clocks_ids_and_chance_are_no_change() {
    let noise = "a) echo \"At $(date +%T.%N) by $$ in $PWD\";; b) echo \"Coin: $(od -An -N1 -tu1 /dev/urandom | sed 's/.*[02468]$/heads/; s/.*[13579]$/tails/')\"; date +%N >log;;";
    two_builds(&menu(noise))
        .run(&format!("{COMPARE} --time 4s"))
        .exits(0)
        .says("changes=0 findings=0 old-findings=0")
        .never_says("unsteady=0");
}

#[test]
fn a_clock_hides_no_change_in_its_line() {
    shows(
        &menu("b) echo \"At $(date +%T.%N) we had $(word 3 4) beans\";;"),
        "we had 3 beans\n  + At ",
    );
}

#[test]
fn a_program_that_is_all_noise_is_said_to_be() {
    let script =
        "while printf '\\033[H\\033[2J'; od -An -N64 -tx1 /dev/urandom; read -r line; do :; done";
    two_builds(script)
        .search_until(&["Little could be compared"], COMPARE)
        .exits(0)
        .says("Little could be compared")
        .says("changes=0");
}

#[test]
fn a_crash_of_both_builds_is_old_and_one_of_the_new_is_found() {
    two_builds(&menu("b) kill -SEGV $$;;"))
        .search_until(&["OLD crash"], &format!("{COMPARE} --max-findings 1"))
        .exits(0)
        .never_says(" of 0 s")
        .says("OLD crash")
        .says("changes=0 findings=0 old-findings=1");
    let project = two_builds(&menu("b) [ $V = old ] || kill -SEGV $$;;"));
    project
        .run(&format!(
            "{COMPARE} --time 120s --max-findings 1 --allow-changes"
        ))
        .exits(1)
        .says("FOUND crash")
        .says("changes=0 findings=1 old-findings=0");
}

#[test]
fn a_step_that_no_longer_holds_is_a_change_and_the_search_goes_on() {
    let project = two_builds(
        "word Welcome Hello; read -r pin; [ \"$pin\" = 86131 ] && echo \"Balance: $(word 10 11)\"; cat",
    );
    project.spec("t/login.json", json!({"version": 5, "extends": "../base.json", "steps": [{"expect": "Welcome"}, {"text": "86131\n"}, {"expect": "Balance"}]}));
    project
        .run("compare --seed 1 --time 120s --max-findings 2 --old-env V=old t")
        .exits(1)
        .says("+ Hello")
        .says("+ Balance: 11");
    project.write(
        "base.json",
        project
            .read("base.json")
            .replace("word 10 11", "word 10 10"),
    );
    project
        .run(&format!("test {}", changes(&project).join(" ")))
        .says("passed=1 failed=1");
    assert!(project.read(&changes(&project)[0]).contains("login.json"));
}

#[test]
fn allowed_changes_are_shown_in_every_report_and_merged_once() {
    let project = two_builds(&menu("b) echo \"<b>Total: $(word 1 2)\";;"));
    for seed in [1, 2] {
        let flags = format!(
            "--seed {seed} --time 120s --max-findings 1 --allow-changes --report {seed}.json"
        );
        project
            .run(&format!(
                "compare --extends base.json --old-env V=old {flags}"
            ))
            .exits(0)
            .says("changes=1");
    }
    project.report("1.json");
    for output in ["page.html", "summary.md"] {
        project
            .run(&format!(
                "report --input 1.json --input 2.json --evidence-root . --output {output}"
            ))
            .exits(0);
    }
    assert!(project.read("summary.md").starts_with("## ⚠️ "));
    let page = project.read("page.html");
    assert!(
        page.contains("1 change after")
            && page.contains("class=\"pair\"")
            && page.contains("class=\"changed\"")
            && !page.contains("<b>Total"),
        "{page}"
    );
    assert_eq!(
        project
            .read("summary.md")
            .matches("```diff\n- <b>Total: 1\n+ <b>Total: 2\n```")
            .count(),
        1
    );
}

#[test]
#[ignore = "takes half a minute"]
fn a_planted_edit_is_found_under_a_new_look_and_its_spec_passes_once_it_is_mended() {
    let project = Project::new();
    let program = command_line(&["stockroom", "fixed"]);
    let run = project.run(&format!("compare --seed 1 --time 5m --jobs 2 --max-findings 4 --env EDITS=look,wrap --old-env EDITS= -- {program}"));
    run.exits(1)
        .says("after <ArrowUp>")
        .says("+ Depot: Main menu")
        .says("changes=4");
    let [path] = changes(&project)
        .into_iter()
        .filter(|path| project.read(path).contains("ArrowUp"))
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    for (edits, code) in [("look,wrap", 1), ("look", 0), ("none", 0)] {
        project.write(
            "artifacts/compare/mended.json",
            project.read(&path).replace("look,wrap", edits),
        );
        project
            .run("test artifacts/compare/mended.json")
            .exits(code);
    }
}

#[test]
fn an_ignored_change_ends_no_search() {
    let script = format!(
        "echo \"$(word Welcome Hello)\"; {}",
        menu("b) echo \"Total: $(word 1 2)\";;")
    );
    let project = two_builds(&script);
    let compare = format!("{COMPARE} --time 120s --max-findings 1");
    project.run(&compare).exits(1).says("+ Hello");
    let [greeting] = changes(&project).try_into().unwrap();
    let name = greeting.rsplit('/').next().unwrap();
    let base = serde_json::from_str(&project.read("base.json")).unwrap();
    let ignoring = with(base, json!({"explore": {"ignore": [name]}}));
    project.write("base.json", ignoring.to_string());
    project
        .run(&compare)
        .exits(1)
        .says("IGNORED")
        .says("+ Total: 2");
}

#[test]
fn any_spec_of_a_program_can_ignore_its_change() {
    let project = two_builds("word Welcome Hello; cat");
    let plain = json!({"version": 5, "extends": "../base.json", "steps": [{"survives": true}]});
    let ignoring = with(plain.clone(), json!({"explore": {"ignore": ["Welcome"]}}));
    let compare = "compare --seed 1 --old-env V=old t";
    project
        .spec("t/a.json", plain)
        .spec("t/b.json", ignoring.clone())
        .search_until(&["IGNORED"], compare)
        .exits(0)
        .says("IGNORED");
    let of_another_program = with(ignoring, json!({"command": ["cat"]}));
    project
        .spec("t/b.json", of_another_program)
        .search_until(&["+ Hello"], compare)
        .exits(1)
        .says("+ Hello");
}

#[test]
fn a_search_that_has_stopped_for_nothing_has_no_verdict() {
    // Only the worker that searches sees the bug, and not the one that decides it.
    let in_the_search = "[ $V = new ] && { mkdir $OUT/once/made && : >$OUT/once/$PPID; [ -e $OUT/once/$PPID ]; } 2>/dev/null";
    let compare = "compare --seed 1 --time 120s --max-findings 1 --old-env V=old";
    for (command, bug) in [(UNTIL_FOUND, "kill -SEGV $$"), (compare, "echo Sold out")] {
        let project = project_with(
            &menu(&format!("b) {in_the_search} && {bug};;")),
            json!({"confine": {"write": ["once"]}, "env": {"OUT": "${spec_dir}", "V": "new"}}),
        );
        project.write("once/kept", "");
        project
            .run(&format!("{command} --extends base.json"))
            .exits(2)
            .says("did not come back; run it without --max-findings");
    }
}

#[test]
fn a_program_that_ends_on_a_resize_is_compared_up_to_its_repaint() {
    let answer = "[ \"$(dd bs=1 count=1 2>/dev/null)\" = b ] && echo \"Total: $(word 1 2)\"";
    shows(
        &format!(
            "stty -icanon -echo; echo '[b] beans'; (while :; do {answer}; done) </dev/tty & trap 'kill $!; stty sane; exit' WINCH; wait"
        ),
        "  - Total: 1\n  + Total: 2\n",
    );
}

#[test]
fn a_shortened_path_of_the_workspace_is_the_same_on_both_builds() {
    let short = "echo \"In $(dirname $PWD | tail -c 5)\"";
    two_builds(&format!("{short}; {}", menu("")))
        .run(&format!("{COMPARE} --time 2s"))
        .exits(0)
        .says("changes=0 findings=0 old-findings=0 unsteady=0");
}
