//! Output that a terminal could be tempted to keep without limit.

use serde_json::json;

use crate::harness::Project;

/// A name, what comes once, and what then comes again and again.
const KINDS: [(&str, &str, &str); 6] = [
    (
        "combining marks on one letter",
        "a",
        "\u{301}\u{302}\u{303}\u{304}",
    ),
    (
        "combining marks on every letter",
        "",
        "a\u{301}\u{302}\u{303}\u{304}",
    ),
    (
        "a new link for every letter",
        "",
        "\x1b]8;;https://example.com/{n}\x1b\\a",
    ),
    ("kitty pushes", "", "\x1b[>1u"),
    ("clipboard writes", "", "\x1b]52;c;YWJjYWJjYWJj\x07"),
    ("an open control string", "\x1b]0;", "no end in sight "),
];

pub fn run() {
    for (name, start, repeated) in KINDS {
        let [less, more] = [10_000_000, 50_000_000].map(|bytes| {
            let instructions = [
                format!("print:{start}"),
                format!("repeat:{},{repeated}", bytes / repeated.len()),
            ];
            let peak = |terminal, (width, height)| {
                let fields = json!({
                    "version": 4, "terminal": terminal, "width": width, "height": height,
                    "max_output_bytes": 99_000_000, "steps": [{"exit": 0}],
                });
                Project::new(1, &instructions.each_ref().map(String::as_str), fields).usage()[0]
            };
            let sizes = [(2, 1), (500, 200)];
            ["xterm", "modern"]
                .iter()
                .flat_map(|terminal| sizes.map(|size| peak(terminal, size)))
                .fold(0.0, f64::max)
        });
        println!("  {name}: peak {less:.1} MB after 10 MB, {more:.1} MB after 50 MB");
    }
}
