//! How far a search gets, and what it says of that.

use super::*;

/// Only its help page names its keys. Sorting two items aborts.
const NOTES: &str = r#"stty raw -echo; key() { dd bs=1 count=1 2>/dev/null | tr '\r' '\n' | tr -dc 'a-zA-Z?'; }; items=; n=0
while printf '\033[?25l\033[2J\033[HNotes\r\n%b' "$items"; do case $(key) in
  '?') printf '\033[2J\033[HKeys\r\n  W      add a note\r\n  zQ     sort the notes\r\n  ctrl+y   print them\r\n'; key >/dev/null;;
  W) printf 'Title: '; stty icanon icrnl echo; read -r t; stty raw -echo; t=$(echo "$t" | tr -dc a-z | cut -c-20); [ $${#t} -gt 3 ] && items="$items- $t\r\n" && n=$((n + 1));;
  z) [ "$(key)" = Q ] && [ $n -gt 1 ] && $SORT;;
esac; done"#;

fn notes(sort: &str) -> Project {
    project_with(
        &NOTES.replace("$SORT", sort),
        json!({"explore": {"avoid": ["Ctrl+Y"]}}),
    )
}

#[test]
fn it_uses_a_help_page_and_makes_data() {
    notes("kill -ABRT $$")
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("zQ");
}

#[test]
fn it_names_the_screens_and_the_keys_that_did_nothing() {
    let run = notes(":")
        .search_until(
            &["  Keys  (after ?)", "never had an effect: <Ctrl+Y>"],
            "explore --seed 1 --extends base.json",
        )
        .exits(0);
    run.says("  Keys  (after ?)")
        .says("never had an effect: <Ctrl+Y>")
        .says("new screen");
}

/// The way that a search lists for the screen with `title` leads there.
#[track_caller]
fn lists_a_way_to(title: &str, script: &str) {
    let project = project_with(script, json!({}));
    let listed = format!("  {title}  (after ");
    let run = project
        .search_until(&[&listed], "explore --seed 1 --extends base.json")
        .says(&listed);
    let line = run
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix(&listed));
    let way = line.unwrap().strip_suffix(')').unwrap();
    let mut replay = project.command("try --confine --extends base.json --print last");
    Run::from(replay.arg(format!("--keys={way}")).output().unwrap())
        .exits(0)
        .says(title);
}

#[test]
fn a_listed_way_keeps_a_key_that_changed_nothing_on_the_screen() {
    let script = "stty raw -echo; cart=; while printf '\\033[H\\033[2JShop (ctrl+p: put in, v: view)'; do case $(dd bs=1 count=1 2>/dev/null | tr '\\020' P) in \
        P) cart=full;; v) [ -z \"$cart\" ] || { printf '\\033[H\\033[2JBasket of pears'; dd bs=1 count=1 >/dev/null 2>&1; };; esac; done";
    lists_a_way_to("Basket of pears", script);
}

#[test]
fn a_listed_way_keeps_a_round_trip_that_its_screen_needs() {
    let script = "stty raw -echo; cart=; while printf '\\033[H\\033[2JShop (p: put in, v: view)'; do case $(dd bs=1 count=1 2>/dev/null) in \
        p) cart=full; printf '\\033[H\\033[2JThank you'; dd bs=1 count=1 >/dev/null 2>&1;; \
        v) [ -z \"$cart\" ] || { printf '\\033[H\\033[2JBasket of pears (full)'; dd bs=1 count=1 >/dev/null 2>&1; };; esac; done";
    lists_a_way_to("Basket of pears (full)", script);
}

#[test]
fn the_users_keys_are_favoured() {
    let script = "stty raw -echo; echo up; while :; do seen=$(printf %s \"$seen\" | tail -c2)$(dd bs=1 count=1 2>/dev/null); [ \"$seen\" = ZXV ] && kill -ABRT $$; done";
    project_with(script, json!({"explore": {"keys": ["ZXV"]}}))
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("ZXV");
    project_with("cat", json!({"explore": {"keys": ["Ctl+S"]}}))
        .run("explore --extends base.json")
        .exits(2)
        .says("such as \"Ctrl+S\"");
}

#[test]
fn a_program_whose_coverage_is_measured_ends_by_itself() {
    let script = format!(
        "echo >>$GOCOVERDIR/starts; trap 'echo >>$GOCOVERDIR/ends' EXIT; trap exit INT; {}",
        menu("")
    );
    let project = project_with(
        &script,
        json!({"confine": {"write": ["log"]}, "env": {"GOCOVERDIR": "${spec_dir}/log"}}),
    );
    project
        .write("log/ends", "")
        .run("explore --seed 1 --time 3s --extends base.json")
        .exits(0);
    let [starts, ends] = ["log/starts", "log/ends"].map(|file| project.read(file).len());
    assert!(
        ends > 0 && ends * 10 >= (starts - 1) * 9,
        "{ends} of {starts}"
    );
}

#[test]
fn it_gets_past_a_login_that_types_a_secret() {
    let script = format!(
        "echo Password; read -r word; [ \"$word\" = hunter22 ] || exit; {}",
        menu("b) kill -SEGV $$;;")
    );
    let steps = json!([{"expect": "Password"}, {"text": {"env": "PW"}}, {"key": "Enter"}, {"expect": "Choose"}]);
    let project = Project::new().with_env("PW", "hunter22");
    project.spec("login.json", v5(sh(&script), steps));
    let run = project
        .run(&format!("{UNTIL_FOUND} login.json"))
        .exits(1)
        .says("<step:2>");
    let way = run
        .stdout
        .split_once("  after ")
        .unwrap()
        .1
        .split("  (")
        .next()
        .unwrap();
    project
        .run(&format!("try --extends login.json --keys '{way}'"))
        .exits(1)
        .says("SIGSEGV")
        .never_says("hunter22");
}

#[test]
fn every_way_that_is_printed_can_be_taken_again() {
    let project = Project::new();
    let program = command_line(&["stockroom", "fixed"]);
    let run = project
        .run(&format!(
            "explore --seed 1 --time 3s --report r.json --html page.html -- {program}"
        ))
        .exits(0);
    let search: Value = serde_json::from_str(
        project
            .read("artifacts/explore/search-1.jsonl")
            .lines()
            .next()
            .unwrap(),
    )
    .unwrap();
    let screens = search["exploration"]["screens"].as_array().unwrap();
    assert!(screens.len() > 3);
    for way in run
        .stdout
        .lines()
        .filter_map(|line| line.split_once("  (after ")?.1.strip_suffix(')'))
    {
        assert!(screens.iter().any(|screen| screen["way"] == way), "{way}");
    }
    // Only the last screen matters here, so no window is waited for on the way.
    project.write(
        "base.json",
        json!({"version": 5, "settle_ms": 10, "workspace": {}}).to_string(),
    );
    for screen in screens {
        let command = screen["command"].as_str().unwrap().replacen(
            "playtestr try",
            "$0 try --print last --extends base.json",
            1,
        );
        project
            .shell(&command)
            .exits(0)
            .says(screen["title"].as_str().unwrap().trim_end_matches('…'));
    }
}

#[test]
fn merged_searches_keep_their_seeds_counts_and_screens() {
    let project = project_with(&menu("b) echo Baked beans today;;"), json!({}));
    for seed in [1, 2] {
        project
            .run(&format!(
                "explore --seed {seed} --time 2s --report {seed}.json --extends base.json"
            ))
            .exits(0);
    }
    project
        .run("report --input 1.json 2.json --evidence-root . --output all.html")
        .exits(0);
    let page = project.read("all.html");
    for text in [
        "No findings after",
        "with seeds 1, 2",
        "Seed 2: inputs=",
        "Baked beans today",
        "--extends=base.json",
    ] {
        assert!(page.contains(text), "{text}");
    }
}
