//! Images in specs, baselines, pages and comparisons, and what a failure says of ignored output.

use serde_json::{Value, json};

use crate::support::*;

const RED: &str = r"printf '\033_Ga=T,c=20,r=3,f=24,s=1,v=1;/wAA\033\\\n'";
const RED_WITH_ALPHA: &str = r"printf '\033_Ga=T,c=20,r=3,s=1,v=1;/wAA/w==\033\\\n'";
const BLUE: &str = r"printf '\033_Ga=T,c=20,r=3,f=24,s=1,v=1;AAD/\033\\\n'";

fn showing(script: &str, steps: Value) -> Value {
    let spec = v5(
        sh(&format!("stty -echo; echo Title; {script}; read more")),
        steps,
    );
    with(impatient(spec), json!({"graphics": "kitty"}))
}

#[test]
fn an_image_must_cover_exactly_its_cells() {
    let image = |image: Value| json!([{"expect": {"image": image}}]);
    passes(showing(
        RED,
        image(json!({"rows": [2, 4], "cols": [1, 20]})),
    ));
    passes(showing(RED, image(json!({}))));
    fails(
        showing(RED, image(json!({"rows": [2, 5]}))),
        1,
        "assertion_timeout",
    )
    .says("The screen has 1 image: rows 2-4, cols 1-20, 1x1 pixels");
    fails(showing(":", image(json!({}))), 1, "assertion_timeout").says("The screen has no image");
    let once = json!([{"expect": {"image": {}, "count": 1}}]);
    passes(showing(RED, once.clone()));
    fails(
        showing(&format!("{RED}; {RED}"), once),
        1,
        "assertion_timeout",
    );
    Project::new()
        .test(v5(sh(RED), image(json!({}))))
        .says("go with \"graphics\"");
}

#[test]
fn a_hash_tells_one_picture_from_another() {
    let hashed = |hash: &str| json!([{"expect": {"image": {"hash": hash}}}]);
    let red = "a28d22bdf8c0";
    passes(showing(RED, hashed(red)));
    passes(showing(RED_WITH_ALPHA, hashed(red)));
    fails(showing(BLUE, hashed(red)), 1, "assertion_timeout");
    for wrong in [&red[1..], &red.to_uppercase()] {
        Project::new()
            .test(showing(RED, hashed(wrong)))
            .says("be the twelve digits");
    }
}

#[test]
fn an_old_image_is_not_new_and_a_deleted_one_is_not_still_there() {
    let after_key = |then: &str, matcher: Value| {
        let steps = json!([{"expect": {"image": {}}}, {"key": "Enter"}, {"expect": matcher}]);
        showing(&format!("{RED}; read key; {then}"), steps)
    };
    let (new, still) = (
        json!({"image": {}, "new": true}),
        json!({"image": {}, "still": true}),
    );
    passes(after_key(RED, new.clone()));
    fails(after_key(r"printf '\033[S'", new), 3, "assertion_timeout");
    passes(after_key("echo more", still.clone()));
    let project = Project::new();
    project
        .test(after_key(r"printf '\033_Ga=d\033\\'", still))
        .exits(1)
        .says("step 3");
    project
        .test_with("--deny-warnings", after_key(":", json!({"image": {}})))
        .exits(1)
        .says("step 3");
}

#[test]
fn another_picture_is_a_mismatch_and_another_encoding_is_not() {
    let project = Project::new();
    let spec = |picture| {
        showing(
            picture,
            json!([{"expect": {"image": {}}}, {"snapshot": "a.txt"}]),
        )
    };
    project
        .spec("a.json", spec(RED))
        .run("test --update a.json")
        .exits(0);
    assert!(
        project
            .read("snapshots/a.txt")
            .starts_with("Title\n--- image: rows 2-4, cols 1-20, 1x1 pixels, ")
    );
    project
        .spec("a.json", spec(RED_WITH_ALPHA))
        .run("test a.json")
        .exits(0);
    project.run("demo a.json --output demo.svg").exits(0);
    assert!(
        project
            .read("demo.svg")
            .contains("href=\"data:image/png;base64,")
    );
    project
        .spec("a.json", spec(BLUE))
        .run("test --trace --html page.html a.json")
        .exits(1)
        .says("snapshot_mismatch");
    assert!(
        project
            .read("page.html")
            .contains("href=\"data:image/png;base64,")
    );
    let masked = |picture| {
        with(
            spec(picture),
            json!({"masks": [{"region": {"rows": [2, 4]}}]}),
        )
    };
    project
        .spec("a.json", masked(RED))
        .run("test --update a.json")
        .exits(0);
    project
        .spec("a.json", masked(BLUE))
        .run("test a.json")
        .exits(0);
}

#[test]
fn two_pictures_that_fill_the_window_pass_no_limit_and_reach_the_page() {
    let picture =
        r"printf '\033_Ga=T,C=1,s=800,v=480;'; head -c 1536000 /dev/zero | base64; printf '\033\\'";
    let steps = json!([{"expect": "done"}, {"expect": {"image": {}, "count": 2}}, {"exit": 3}]);
    let spec = showing(
        &format!("{picture}; {picture}; echo done; exit").replace("base64", "base64 | tr -d '\\n'"),
        steps,
    );
    let project = Project::new();
    project.spec(
        "a.json",
        with(
            spec,
            json!({"timeout_ms": 30_000, "run_timeout_ms": 90_000}),
        ),
    );
    project
        .run("test --trace --html page.html a.json")
        .exits(1)
        .says("step 3");
    assert!(
        project
            .read("page.html")
            .contains("href=\"data:image/png;base64,")
    );
}

#[test]
fn a_failure_names_what_was_ignored() {
    let after = |script: &str| {
        let spec = v5(
            sh(&format!("{script}; read more")),
            json!([{"expect": "never"}]),
        );
        fails(impatient(spec), 1, "assertion_timeout")
    };
    after(RED)
        .says("set \"graphics\": \"kitty\"")
        .never_says("slow");
    after(r"printf '\033Pq~\033\\'").says("set \"graphics\": \"sixel\"");
    after(r"printf '\033]1337;File=inline=1:AAAA\007'").says("set \"graphics\": \"iterm2\"");
    after(r"printf '\033[1;1;2;2$z\033#6\033]5522;secret\007\033[?77h'")
        .says("ignored these sequences: CSI 1$z, ESC #6, OSC 5522, CSI ?77h.");
    after(r"printf '\033[?12h\033]133;A\007hello'").never_says("ignored");
    let by_file = showing(
        r"printf '\033_Ga=T,t=f,f=100;L2E=\033\\'",
        json!([{"expect": {"image": {}}}]),
    );
    fails(by_file, 1, "assertion_timeout").says("An image was refused: it came by a file");
}

#[cfg(target_os = "linux")]
#[test]
fn a_comparison_shows_another_picture() {
    let project = Project::new();
    let program =
        |picture| format!("stty -echo; echo Title; {picture}; while read key; do :; done");
    project
        .write("old.sh", program(RED))
        .write("same.sh", program(RED_WITH_ALPHA))
        .write("new.sh", program(BLUE));
    let spec = v5(sh("exec sh \"$SCRIPT\""), json!([{"expect": "Title"}]));
    for (script, seconds, status) in [("same.sh", 2, 0), ("new.sh", 120, 1)] {
        let fields =
            json!({"graphics": "kitty", "workspace": {}, "env": {"SCRIPT": project.path(script)}});
        project.spec("a.json", with(spec.clone(), fields));
        let old = project.path("old.sh");
        let run = project.run(&format!(
            "compare --time {seconds} --max-findings 1 --old-env 'SCRIPT={}' a.json",
            old.display()
        ));
        run.exits(status).says(if status == 0 {
            "changes=0"
        } else {
            "+ an image in rows 2-4, cols 1-20"
        });
    }
    let [change] = crate::explore::changes::changes(&project)
        .try_into()
        .unwrap();
    project.run(&format!("test {change}")).exits(1);
    project.write("new.sh", program(RED_WITH_ALPHA));
    project.run(&format!("test {change}")).exits(0);
}

#[test]
#[ignore = "needs chafa, timg and img2sixel"]
fn real_programs_show_a_picture_with_the_next_text_below_it() {
    let png = repository("docs/recipes/chafa/stripes.png");
    for (graphics, command, rows) in [
        ("kitty", "chafa -f kitty -s 20x5", 5),
        ("sixel", "chafa -f sixels -s 20x5", 5),
        ("iterm2", "chafa -f iterm -s 20x5", 5),
        ("kitty", "timg -pk -g20x5", 3),
        ("iterm2", "timg -pi -g20x5", 3),
        ("sixel", "img2sixel", 3),
    ] {
        // A sixel leaves the cursor on its last row, and these programs add no line feed to one.
        let end = if graphics == "sixel" { "echo" } else { ":" };
        let script = format!(
            "echo Title; {command} '{}'; {end}; printf next",
            png.display()
        );
        let steps = json!([
            {"expect": {"image": {"rows": [2, rows + 1]}}},
            {"expect": {"text": "next", "region": {"rows": [rows + 2, rows + 2]}}},
            {"exit": 0},
        ]);
        passes(with(v5(sh(&script), steps), json!({"graphics": graphics})));
    }
}
