//! The HTML page and the pictures of `demo`.

use serde_json::{Value, json};

use crate::support::*;

fn menu(steps: Value) -> Value {
    impatient(in_workspace(&["menu"], steps))
}

fn body_of(page: &str) -> &str {
    page.split_once("<main>").unwrap().1
}

/// Writes `merged.html`, and each shard's own page in `out`.
fn merge_shards(project: &Project) {
    let doubtful = json!([{"expect": "selected 0"}, {"key": "x"}, {"expect": "Menu"}]);
    let failing =
        json!([{"expect": "selected 0"}, {"key": "j"}, {"key": "Tab"}, {"expect": "selectd 1"}]);
    project
        .spec(
            "s/a.json",
            with(
                menu(failing),
                json!({"setup": [{"run": target(&["print:seeded"])}]}),
            ),
        )
        .spec("s/b.json", menu(doubtful));
    for shard in [1, 2] {
        project.run(&format!("test --shard {shard}/2 --trace=all --artifacts-dir out/evidence --report out/{shard}.json --html out/{shard}.html s"));
    }
    project
        .run("report --input out/1.json out/2.json --evidence-root out --output merged.html")
        .exits(0);
}

#[test]
fn a_page_merged_from_shards_says_all_that_the_direct_one_says() {
    let project = Project::new();
    merge_shards(&project);
    let merged = project.read("merged.html");
    for shard in ["out/1.html", "out/2.html"] {
        let direct = project.read(shard);
        assert!(
            merged.contains(body_of(&direct).split_once("</main>").unwrap().0),
            "{shard}"
        );
    }
    assert!(
        [
            "selectd 1",
            "s/a.json:5",
            "near match",
            "already true",
            "seeded",
            "UTC · took"
        ]
        .iter()
        .all(|text| merged.contains(text))
    );
    assert!(!project.read("out/1.json").contains("selectd"));
}

#[test]
fn a_demo_is_written_only_for_a_pass_and_hides_secrets() {
    let project = Project::new().with_env("KEY", "hunter22");
    let steps = json!([{"expect": "Key:"}, {"text": {"env": "KEY"}}, {"key": "Enter"}, {"expect": "<b> is"}, {"exit": 0}]);
    project.spec(
        "a.json",
        in_workspace(&["print:Key: ", "line", "print:<b> is {line}"], steps),
    );
    project.run("demo --output a.svg a.json").exits(0);
    let svg = project.read("a.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let mut texts: Vec<_> = document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .filter_map(|node| node.text())
        .collect();
    texts.dedup();
    assert_eq!(
        texts.iter().map(|text| text.trim()).collect::<Vec<_>>(),
        ["Key:", "Key: <SECRET>", "<b> is <SECRET>"]
    );
    assert!(svg.contains("@keyframes") && !svg.contains("<script") && !svg.contains("url("));

    project.run("demo --output a.cast a.json").exits(0);
    assert!(
        project.read("a.cast").contains("is <SECRET>") && !project.read("a.cast").contains("hun")
    );
    project
        .run("demo --step 1 --output still.svg a.json")
        .exits(0);
    assert!(
        project.read("still.svg").contains("Key:") && !project.read("still.svg").contains("SECRET")
    );
    project.run("demo --step 9 --output b.svg a.json").exits(2);
    project.run("demo --output b.gif a.json").exits(2);
    project
        .spec("a.json", failing("broken"))
        .run("demo --output a.svg a.json")
        .exits(1)
        .says("broken");
    assert_eq!(project.read("a.svg"), svg);
}

/// The specs that `tests/web/page.test.mjs` looks for.
#[cfg(unix)]
fn write_pages(project: &Project) {
    let printing =
        |text: &str, steps| impatient(in_workspace(&[&format!("print:{text}"), "line"], steps));
    let echo = "stty raw -echo min 0 time 1; printf '\\033[?1000h\\033[?1006hready'; trap 'printf \" signal\"' USR1; trap 'printf \" resized\"' WINCH; \
                n=0; while :; do [ \"$(dd bs=99 count=1 2>/dev/null | wc -c)\" = 0 ] || printf ' in%s' $((n += 1)); done";
    let inputs = json!([
        {"expect": "ready"}, {"key": "a"}, {"text": "bc"}, {"expect": "in3"}, {"paste": "def"}, {"expect": "in4"},
        {"mouse": {"action": "scroll_up", "row": 1, "col": 1}}, {"expect": "in5"}, {"signal": "USR1"}, {"expect": "signal"},
        {"resize": {"width": 110, "height": 12}}, {"expect": "resized"}, {"expect": "never", "timeout_ms": 100},
    ]);
    project.spec(
        "t/inputs.json",
        with(spec(4, sh(echo), inputs), json!({"key_delay_ms": 300})),
    );
    let gone = [
        "print:\x1b[?1049hfatal: no disk",
        "line",
        "print:\x1b[?1049l",
        "exit:3",
    ];
    project.spec(
        "t/alternate.json",
        in_workspace(
            &gone,
            json!([{"expect": "fatal"}, {"key": "Enter"}, {"exit": 0}]),
        ),
    );
    let late = in_workspace(
        &["print:fine", "await:go", "print: panic", "exit:3"],
        json!([{"expect": "fine"}, {"write": {"path": "go", "text": ""}}]),
    );
    project.spec("t/late.json", with(late, json!({"settle_ms": 9_000})));
    let long = [
        vec![json!({"expect": "item"}); 40],
        vec![json!({"expect": format!("{}THE END", "long ".repeat(60))})],
    ]
    .concat();
    project.spec("t/long.json", menu(long.into()));
    let two = json!([{"expect": "|"}, {"snapshot": "one"}, {"snapshot": {"name": "two", "region": {"rows": [2, 3]}}}]);
    project.spec(
        "t/it's two.json",
        printing("你好 12 |\n❤️🇯🇵 ab |\nabcd ef |", two),
    );
    project
        .write("t/snapshots/one", "你好 13 |\n❤️🇯🇵 ab |\nabcd ef |\n")
        .write("t/snapshots/two", "❤️🇯🇵 ab |\nabcd eg |\n");
    let dialog = "\x1b[37;44mwhite on blue\x1b[1;37;47m┌border\x1b[0m <script>alert(1)</script>";
    project.spec(
        "t/colours.json",
        printing(
            dialog,
            json!([{"expect": "border"}, {"expect": "never", "timeout_ms": 100}]),
        ),
    );
    project.spec(
        "t/setup.json",
        with(
            menu(json!([{"exit": 0}])),
            json!({"setup": [{"run": target(&["print:no such table", "exit:1"])}]}),
        ),
    );
    project.spec(
        "t/passing.json",
        menu(json!([{"expect": "Menu"}, {"key": "j"}, {"expect": "selected 1"}])),
    );
    project.spec(
        "t/secret.json",
        with(failing("x"), json!({"version": 4, "secrets": ["KEY"]})),
    );
    let counter = "stty raw -echo; n=0; printf 'count 0'; while dd bs=1 count=1 >/dev/null 2>&1; do sleep 0.02; printf '\\rcount %s' $((n += 1)); done";
    project.spec("u/late.json", spec(5, sh(counter), json!([{"expect": "count 0"}, {"key": "a"}, {"key": "a"}, {"key": "a"}, {"expect": "count 3"}])));
    let wide = format!(
        "{}far 10\nsame\nsame\n\x1b[31mred\x1b[0m\x1b[6 q",
        " ".repeat(190)
    );
    let snapshots = json!([
        {"expect": "red"}, {"snapshot": {"name": "far", "region": {"rows": [1, 1]}}}, {"snapshot": {"name": "third", "region": {"rows": [3, 3]}}},
        {"snapshot": {"name": "colour", "region": {"rows": [4, 4]}, "styles": true}},
    ]);
    project.spec(
        "u/marks.json",
        with(printing(&wide, snapshots), json!({"width": 200})),
    );
    project
        .write("u/snapshots/far", format!("{}far 9\n", " ".repeat(190)))
        .write("u/snapshots/third", "some\n")
        .write(
            "u/snapshots/colour",
            "red\n--- styles ---\n1:1-3 fg=blue \"red\"\n",
        );
    project.spec(
        "u/file.json",
        impatient(in_workspace(
            &["write:a=same", "print:same", "line"],
            json!([{"expect": "same"}, {"state": {"path": "a", "text": "some"}}]),
        )),
    );
    let log = json!({"run": sh("seq 300; printf '10%%\\r99%%\\na\\tb\\n'; exit 1")});
    project.spec(
        "u/log.json",
        with(menu(json!([{"exit": 0}])), json!({"setup": [log]})),
    );
    let cleared = ["print:goodbye", "line", "print:\x1b[2J"];
    project.spec(
        "u/cleared.json",
        in_workspace(
            &cleared,
            json!([{"expect": "goodbye"}, {"key": "Enter"}, {"exit": 0}]),
        ),
    );
    project.spec(
        "u/skipped.json",
        with(menu(json!([{"exit": 0}])), json!({"os": ["windows"]})),
    );
    project.run("test --jobs 2 --trace=all --update-to proposed --artifacts-dir evidence --html more.html u").exits(1);
    project.run("test --jobs 8 --trace=all --update-to proposed --artifacts-dir evidence --html page.html t").exits(1);

    project.spec(
        "flaky.json",
        spec(1, target(&["fail-on-run:3"]), json!([{"exit": 0}])),
    );
    project
        .run("test --repeat 5 --html repeat.html flaky.json")
        .exits(1);
    (0..1_000).for_each(|number| {
        _ = project.spec(
            &format!("many/{number:04}.json"),
            failing(&format!("screen {number}")),
        )
    });
    project
        .run("test --jobs 4 --trace --artifacts-dir evidence --html many.html many")
        .exits(1);
    for number in 0..200 {
        let spec = if number % 40 == 7 {
            failing("no such order")
        } else {
            passing()
        };
        project.spec(
            &format!("suite/order-{number:03}.json"),
            with(
                spec,
                json!({"name": format!("order number {}", 199 - number)}),
            ),
        );
    }
    project
        .run("test --jobs 4 --html suite.html suite")
        .exits(1);
    merge_shards(project);
    write_later_screens(project);
    #[cfg(target_os = "linux")]
    write_searches(project);
    project
        .run("demo --output demo.svg t/passing.json")
        .exits(0);
}

#[cfg(unix)]
fn write_later_screens(project: &Project) {
    let slow_echo = "stty raw -echo; printf up; while key=$(dd bs=1 count=1 2>/dev/null); do (sleep 0.03; printf %s $key) & done";
    let steps = json!([{"expect": "up"}, {"open": {"name": "other", "command": sh("echo there; read x")}}, {"text": "z"}, {"on": "other", "expect": "never", "timeout_ms": 100}]);
    project.spec("v/two.json", v5(sh(slow_echo), steps));
    let steps = json!([{"expect": "up"}, {"resize": {"width": 400, "height": 9}}, {"expect": "never", "timeout_ms": 100}]);
    project.spec(
        "v/wide.json",
        v5(
            sh("echo up; read x"),
            json!([steps[0], steps[1], steps[0], {"resize": {"width": 40, "height": 9}}, steps[2]]),
        ),
    );
    let report = "echo \"thread 'main' panicked at src/a.rs:1:1:\"; echo the reason; seq 60 | sed 's/^/  at frame /'; exit 101";
    project.spec("v/report.json", v5(sh(report), json!([{"survives": true}])));
    for (name, script) in [("silent", "sleep 99"), ("killed", "kill -KILL $$")] {
        let service = json!({"service": {"command": sh(script), "ready": {"output": "listening now"}}, "timeout_ms": 300});
        project.spec(
            &format!("v/{name}.json"),
            with(
                v5(sh("true"), json!([{"exit": 0}])),
                json!({"setup": [service]}),
            ),
        );
    }
    project
        .run("test --trace=all --html later.html --report later.json v")
        .exits(1);
    project
        .run("report --input later.json --evidence-root v --output bare.html")
        .exits(0);
}

#[cfg(target_os = "linux")]
fn write_searches(project: &Project) {
    let script = "while echo 'Shop: [h] guide [o] order [x] drop'; read -r line; do case $line in h) clear; echo Help for shoppers;; x) kill -ABRT $$;; o) echo Quantity; read -r n; [ \"$n\" = 0 ] && kill -SEGV $$;; esac; done";
    project.write(
        "shop.json",
        json!({"version": 5, "command": sh(script), "explore": {"ignore": ["SIGABRT"]}})
            .to_string(),
    );
    project
        .search_until(
            &["FOUND", "(after h<Enter>)"],
            "explore --seed 3 --html search.html --extends shop.json",
        )
        .exits(1);
}

#[cfg(unix)] // Its specs use signals and `stty`.
#[test]
#[ignore = "needs Node.js, Chromium and Firefox"]
fn the_page_explains_each_run_in_chromium_and_firefox() {
    let project = Project::new().with_env("KEY", "hunter22");
    write_pages(&project);
    let mut node = project.program("node");
    node.env("PAGES", &project.root)
        .arg("--test")
        .arg(repository("tests/web/page.test.mjs"));
    Run::from(node.output().unwrap()).exits(0).says("fail 0");
}
