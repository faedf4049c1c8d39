//! A unified diff with its changed cells marked.

use maud::{Markup, html};

use super::grid;
use crate::report::console::show_invisible;
use crate::snapshot::marks::{self, Stretch};
use crate::text::escape_line;

const HEADER_LINES: usize = 2;

struct Line<'a> {
    /// With its sign.
    text: &'a str,
    class: &'static str,
    /// Its number in the new text, from 1.
    number: usize,
    /// The line that it replaces or is replaced by, with its sign.
    counterpart: Option<&'a str>,
}

fn lines(diff: &str, header_lines: usize) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut next_number: usize = 1;
    for (index, text) in diff.lines().enumerate() {
        let class = match text.chars().next() {
            _ if index < header_lines => "head",
            Some('+') => "added",
            Some('-') => "removed",
            Some(' ') => "same",
            _ => "head",
        };
        if let Some((_, new_range)) = text
            .strip_prefix("@@")
            .and_then(|ranges| ranges.split_once('+'))
        {
            next_number = new_range
                .split([',', ' '])
                .next()
                .and_then(|start| start.parse().ok())
                .unwrap_or(1);
        }
        lines.push(Line {
            text,
            class,
            number: next_number,
            counterpart: None,
        });
        next_number = next_number.saturating_add(matches!(class, "added" | "same").into());
    }
    let is_one_change = |above: &Line, below: &Line| {
        matches!(
            (above.class, below.class),
            ("removed", "removed" | "added") | ("added", "added")
        )
    };
    for change in lines.chunk_by_mut(is_one_change) {
        let (removed, added) =
            change.split_at_mut(change.partition_point(|line| line.class == "removed"));
        let [old, new] = [&*removed, &*added].map(|lines| {
            lines
                .iter()
                .map(|line| line.text.get(1..).unwrap_or_default())
                .collect::<Vec<_>>()
        });
        for (gone, come) in crate::screen::lines::pairs(&old, &new) {
            (removed[gone].counterpart, added[come].counterpart) =
                (Some(added[come].text), Some(removed[gone].text));
        }
    }
    lines
}

pub fn render(title: &str, diff: &str) -> Markup {
    html! { figure { figcaption { (escape_line(title)) } (marked(diff, HEADER_LINES)) } }
}

/// Lines with their signs, but with no header and no numbers.
pub fn of_lines(lines: &[String]) -> Markup {
    marked(&lines.join("\n"), 0)
}

fn marked(diff: &str, header_lines: usize) -> Markup {
    let shown = |text: &str| escape_line(&show_invisible(text));
    html! {
            div.diff tabindex="0" {
                @for line in lines(diff, header_lines) {
                    div class=(line.class) {
                        @let text = shown(line.text);
                        @let sign = if line.class == "head" { 0 } else { 1 };
                        span.gutter data-row=[(header_lines > 0 && matches!(line.class, "added" | "same")).then_some(line.number)] { (&text[..sign]) }
                        @match line.counterpart {
                            None => (grid::cells(&text[sign..])),
                            Some(other) => {
                                @for Stretch { text, is_changed, .. } in marks::stretches(&text[1..], &shown(other)[1..]) {
                                    @if is_changed { mark { (grid::cells(text)) } } @else { (grid::cells(text)) }
                                }
                            }
                        }
                    }
                }
            }
    }
}

#[test]
fn only_the_cells_that_differ_are_marked() {
    let diff = crate::snapshot::diff("a", "top\n你好 12 <b>\n", "top\n你们 13 <b>\n");
    assert!(render("", &diff).0.contains(
        r#"+</span><i class="wide">你</i><mark><i class="wide">们</i></mark> 1<mark>3</mark> &lt;b&gt;"#
    ));
}
