//! Findings that are no crashes, and rules that take steps.

use super::*;

/// `key` reads one byte. The programs end only once their terminal has closed.
const HELPERS: &str = "stty -icanon -echo; key() { k=$(dd bs=1 count=1 2>/dev/null); [ -n \"$k\" ] || [ -t 0 ] || exit; }; ";

fn program(script: &str, steering: Value) -> Project {
    let explore = with(json!({"hang_ms": 1000}), steering);
    project_with(
        &format!("{HELPERS}{script}"),
        json!({"env": {"FIXED": ""}, "explore": explore}),
    )
}

fn fix(project: &Project) {
    project.write(
        "base.json",
        project
            .read("base.json")
            .replace(r#""FIXED":"""#, r#""FIXED":"yes""#),
    );
}

/// The finding fails until the program is fixed, and a search of the fixed one finds nothing.
#[track_caller]
fn finds(project: &Project, kind: &str, category: &str) -> Run {
    let run = project
        .run(&format!(
            "{UNTIL_FOUND} --extends base.json --html page.html"
        ))
        .exits(1)
        .says(&format!("FOUND {kind}: "));
    let (path, _) = only_finding(project);
    assert!(
        path.starts_with(&format!("artifacts/explore/{kind}-")),
        "{path}"
    );
    project.run(&format!("test {path}")).exits(1).says(category);
    fix(project);
    project.run(&format!("test {path}")).exits(0);
    project
        .run("explore --seed 1 --time 2s --extends base.json")
        .exits(0)
        .says("findings=0");
    run
}

#[test]
fn another_runs_workspace_in_a_listing_is_not_stale() {
    for (prefix, status) in [("playtestr-workspace-", 0), ("notes-", 1)] {
        let script = format!(
            "draw() {{ printf '\\033[?25l\\033[H{prefix}%s' $1; }}; trap 'draw bbbbbb' WINCH; draw aaaaaa; \
            exec 3<&0; cat <&3 >/dev/null & while ! wait $!; do kill -0 $! || break; done"
        );
        let project = program(&script, json!({}));
        let steps = json!([{"expect": "aaaaaa"}, {"survives": "repaint"}]);
        let spec = json!({"version": 5, "extends": "base.json", "steps": steps});
        project.write("listing.json", spec.to_string());
        project.run("test listing.json").exits(status);
    }
}

#[test]
fn a_cell_that_a_repaint_clears_is_stale() {
    let script = "draw() { printf '\\033[?25l\\033[H[t] toggle\\r\\nFruit: %s' $fruit; [ -z \"$FIXED\" ] || printf '\\033[K'; }; fruit=Banana; \
        trap 'printf \"\\033[2J\"; draw' WINCH; exec 3<&0; while draw; do dd bs=1 count=1 <&3 >k 2>/dev/null & while ! wait $!; do kill -0 $! || break; done; [ -t 0 ] || exit; [ \"$(cat k)\" = t ] && fruit=Fig; done";
    let project = program(script, json!({}));
    finds(&project, "stale", "glitch: part of the screen stays wrong")
        .says("│ Fruit: Figana\n  │           ^^^\n")
        .says("After a repaint");
    assert!(project.read("page.html").contains("class=\"pair\""));
}

#[test]
fn keys_that_are_lost_in_one_write_are_found() {
    let script = "row=0; while printf '\\033[H\\033[2JRow %s of 9' $row; do dd bs=64 count=1 >k 2>/dev/null; [ -t 0 ] || exit; downs=$(tr -cd B <k | wc -c); \
        [ -z \"$FIXED\" ] && [ $downs -gt 1 ] && downs=1; row=$(((row + downs) % 9)); done";
    finds(&program(script, json!({})), "burst", "assertion_timeout")
        .says("Row 3 of 9")
        .says("With the keys in one write");
}

#[test]
fn keys_are_not_held_against_a_screen_that_is_too_small() {
    let script = "row=0; while printf '\\033[H\\033[2J%s %s' $title $row; do dd bs=64 count=1 >k 2>/dev/null; [ -t 0 ] || exit; downs=$(tr -cd B <k | wc -c); \
        title=; [ $(stty size | cut -d' ' -f2) -lt 80 ] && title=Narrow; [ -n \"$title\" -a $downs -gt 1 ] && downs=1; row=$(((row + downs) % 9)); done";
    let steps = json!([{"expect": "0"}, {"resize": {"width": 10, "height": 24}}, {"key": "x"}, {"expect": "Narrow"}]);
    program(script, json!({"ignore": ["stale"]}))
        .spec(
            "t/narrow.json",
            json!({"version": 5, "extends": "../base.json", "steps": steps}),
        )
        .run("explore --seed 1 --time 4s t")
        .exits(0)
        .says("findings=0");
}

#[test]
fn nothing_is_held_against_a_screen_that_has_been_too_small() {
    // Once it has had another width, a password makes it lose keys and leave a cell behind.
    let script = "draw() { printf '\\033[?25l\\033[H%s\\r\\nRow %s of 9\\r\\n%s' $title $row $fruit; }; title=First; row=0; fruit=Banana; \
        trap '[ $title = First -a $(stty size | cut -d\\  -f2) != 80 ] && title=Other; printf \"\\033[2J\"; draw' WINCH; exec 3<&0; \
        while draw; do dd bs=64 count=1 <&3 >k 2>/dev/null & while ! wait $!; do kill -0 $! || break; done; \
        [ -t 0 ] || exit; downs=$(tr -cd B <k | wc -c); [ $title = Other -a \"$(cksum <k)\" = \"$(printf open-sesame | cksum)\" ] && title=Later fruit=Fig; \
        [ $title = Later -a $downs -gt 1 ] && downs=1; row=$(((row + downs) % 9)); done";
    let search = |width: u16, how: &str| {
        let resize = |width| json!({"resize": {"width": width, "height": 24}});
        let steps = json!([{"expect": "First"}, resize(width), {"expect": "Other"}, resize(80), {"survives": true},
            {"bytes": "open-sesame"}, {"expect": "Later"}]);
        let spec = json!({"version": 5, "extends": "../base.json", "steps": steps});
        let project = program(script, json!({"avoid": ["open"]}));
        project.spec("t/resized.json", spec);
        project.run(&format!("explore --seed 1 {how} t"))
    };
    search(90, "--time 120s --jobs 5 --max-findings 2")
        .exits(1)
        .says("FOUND stale")
        .says("FOUND burst");
    search(20, "--time 4s").exits(0).says("findings=0");
}

#[test]
fn a_prompt_that_drops_what_was_typed_ahead_loses_no_keys() {
    let script = "echo 'Press any key'; while [ $(dd bs=64 count=1 2>/dev/null | wc -c) -gt 3 ]; do :; done; \
        printf '\\033[H\\033[2JWelcome'; cat >/dev/null";
    program(script, json!({}))
        .run("explore --seed 1 --time 4s --extends base.json")
        .exits(0)
        .says("findings=0");
}

#[test]
fn a_frame_that_only_wide_text_breaks_is_found() {
    let script = "stty icanon echo; while echo 'Name:'; read -r name; do echo '+----------+'; case $name in 日本|aaaa) ;; *) name=none;; esac; \
        [ $name = 日本 -a -z \"$FIXED\" ] && pad=' ' || pad=; echo \"| $name$pad     |\"; echo '+----------+'; done";
    finds(
        &program(script, json!({"words": ["日本"]})),
        "border",
        "Row 4 has no side",
    )
    .says("With narrow text");
}

#[test]
fn needless_work_is_found_but_no_animation_and_no_job() {
    let redrawing = "(while [ -z \"$FIXED\" ]; do printf '\\033[HAll is quiet here, and nothing has changed.'; sleep 0.02; done) & echo Hi; cat >/dev/null";
    finds(&program(redrawing, json!({})), "idle", "bytes a second");
    for script in [
        "(n=0; while :; do n=$((n + 1)); printf '\\033[HWorking on a long list of items: %s' $n; sleep 0.02; done) & cat >/dev/null",
        "(for n in $(seq 25); do printf '\\033[HLoading a long list of items from the disk'; sleep 0.02; done) & echo Hi; cat >/dev/null",
    ] {
        passes(v5(sh(script), json!([{"survives": "idling"}])));
    }
}

#[test]
fn spinning_after_a_hangup_is_found_and_a_plain_survives_is_no_stricter() {
    let script =
        "stty icanon echo; echo '>'; while :; do read -r line || [ -z \"$FIXED\" ] || exit; done";
    let project = program(script, json!({"avoid": ["Ctrl+D"]}));
    project
        .spec(
            "plain.json",
            json!({"version": 5, "extends": "base.json", "steps": [{"survives": true}]}),
        )
        .run("test plain.json")
        .exits(0);
    finds(&project, "orphan", "with SIGHUP ignored");
    let ignoring = program(script, json!({"avoid": ["Ctrl+D"], "ignore": ["orphan"]}));
    ignoring
        .run("explore --seed 1 --time 8s --extends base.json")
        .exits(0)
        .says("IGNORED orphan");
}

#[test]
fn a_program_that_ends_on_a_hangup_need_not_restore_its_terminal() {
    let script =
        "stty raw -echo; printf '\\033[?1049h\\033[?25lready'; dd bs=1 count=1 2>/dev/null";
    let after =
        |input: Value, check: Value| v5(sh(script), json!([{"expect": "ready"}, input, check]));
    passes(after(
        json!({"survives": true}),
        json!({"survives": "hangup"}),
    ));
    Project::new()
        .test_with(
            "",
            after(json!({"key": "q"}), json!({"survives": "hangup"})),
        )
        .exits(1)
        .says("terminal_not_restored");
}

#[test]
fn a_rule_takes_its_steps_wherever_it_applies() {
    let script = "view=List; n=0; while printf '\\033[H\\033[2J%s with %s items: [o] open [p] plus [u] undo [x] close' $view $n; do key; case $k in \
        o) view=Dialog;; x) [ $n = 0 -o -n \"$FIXED\" ] && view=List;; p) n=$((n + 1));; u) [ $n -gt 1 -a -z \"$FIXED\" ] || n=$((n - 1));; esac; done";
    let closing =
        json!({"rules": [{"when": "Dialog", "do": [{"key": "x"}], "expect": "List with"}]});
    finds(&program(script, closing), "rule", "assertion_timeout")
        .says("when \"Dialog\", after {\"key\": \"x\"}, expect \"List with\"");
    let undoing = json!({"rules": [{"when": "items", "do": [{"text": "pu"}], "undoes": true}]});
    finds(&program(script, undoing), "rule", "assertion_timeout").says("the screen is as before");
}

#[test]
fn a_rule_that_cannot_act_is_refused() {
    for (rule, cause) in [
        (
            json!({"when": "a", "undoes": true}),
            "must come with \"when\" and \"do\"",
        ),
        (json!({"when": "a", "do": [{"key": "x"}]}), "expect"),
        (
            json!({"when": "a", "do": [{"run": ["true"]}], "undoes": true}),
            "a rule takes only the steps",
        ),
        (
            json!({"when": "a", "do": [{"key": "x"}], "undoes": true, "expect": "b"}),
            "undoes",
        ),
        (json!({"never": "a", "do": [{"key": "x"}]}), "do"),
    ] {
        program("cat", json!({"rules": [rule]}))
            .run("explore --extends base.json")
            .exits(2)
            .says(cause);
    }
}
