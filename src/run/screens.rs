//! The screens of several terminals as one text, which is how the evidence keeps them.

const HEADING: &str = "==> terminal ";
/// So that no row can pass for a heading.
const INDENT: &str = "  ";

pub fn join<'a>(screens: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let mut joined = String::new();
    for (name, screen) in screens {
        joined += &format!("{HEADING}{name}\n");
        for row in screen.lines() {
            joined += format!("{INDENT}{row}").trim_end();
            joined.push('\n');
        }
    }
    joined
}

/// Each name with its screen. Empty unless `text` is a joined one.
pub fn terminal_screens(text: &str) -> Vec<(&str, String)> {
    let mut screens: Vec<(&str, String)> = Vec::new();
    for line in text.lines() {
        match (line.strip_prefix(HEADING), screens.last_mut()) {
            (Some(name), _) => screens.push((name, String::new())),
            (None, Some((_, screen))) => {
                *screen += &format!("{}\n", line.strip_prefix(INDENT).unwrap_or(line))
            }
            (None, None) => break,
        }
    }
    screens
}

#[test]
fn a_row_that_looks_like_a_heading_stays_a_row() {
    let screens = vec![
        ("bob", "==> terminal main\n\n  x\n".to_string()),
        ("main", String::new()),
    ];
    assert_eq!(terminal_screens(&join(screens.clone())), screens);
    assert!(terminal_screens("a\n==> terminal b\n").is_empty());
}
