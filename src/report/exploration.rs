//! What searches for bugs have reached and found, beyond what a report may hold.

use serde::{Deserialize, Serialize};

use crate::output::{DIM, Lines, PLAIN, RED};
use crate::results::Report;
use crate::terminal::Frame;
use crate::text::{counted, thousands};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Exploration {
    /// Those with the shortest way first.
    pub screens: Vec<Reached>,
    pub asides: Vec<Aside>,
    /// What was not reached, in sentences.
    pub gaps: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Reached {
    /// The page or dialog that it is part of, and what is its own.
    pub group: String,
    pub title: String,
    /// The inputs that lead there, as `--keys` takes them. Empty for the first screen.
    pub way: String,
    pub command: Option<String>,
    pub text: String,
    pub width: u16,
}

/// What a finding is, and how to come upon it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Story {
    pub title: String,
    pub way: String,
    pub command: Option<String>,
    pub walk: Vec<Stop>,
    /// What differs, as in a diff.
    pub lines: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stop {
    pub caption: String,
    pub screen: Frame,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beside: Option<Beside>,
}

/// The screen that a stop's own is held against. It comes first in each pair.
#[derive(Clone, Serialize, Deserialize)]
pub struct Beside {
    pub screen: Frame,
    pub names: [String; 2],
    pub marks: [Vec<crate::screen::differences::Cells>; 2],
}

/// What was seen, and does not fail the search.
#[derive(Serialize, Deserialize)]
pub struct Aside {
    pub label: String,
    pub reason: String,
    pub story: Story,
    pub screen: String,
}

pub fn when_on(way: &str) -> String {
    if way.is_empty() {
        "at the start".into()
    } else {
        format!("after {way}")
    }
}

impl Stop {
    /// For the console: both of its screens, if it has two, with signs below the marked cells.
    pub fn marked(&self) -> Lines {
        let mut lines = Lines::default();
        let Some(Beside {
            screen,
            names,
            marks,
        }) = &self.beside
        else {
            return lines;
        };
        for (side, frame) in [screen, &self.screen].into_iter().enumerate().rev() {
            lines.add(&[(DIM, &format!("  ┌─ {}", names[side]))]);
            let is_marked = |row: usize| marks[side].iter().any(|(marked, _)| *marked == row);
            for (index, row) in frame
                .screen()
                .iter()
                .enumerate()
                .filter(|(index, row)| !row.text().is_empty() || is_marked(*index))
            {
                lines.add(&[(DIM, "  │ "), (PLAIN, row.text())]);
                for (_, cols) in marks[side].iter().filter(|(marked, _)| *marked == index) {
                    lines.add(&[
                        (DIM, "  │ "),
                        (RED, &(" ".repeat(cols.start) + &"^".repeat(cols.len()))),
                    ]);
                }
            }
        }
        lines.add(&[(DIM, "  └─")]);
        lines.add(&[]);
        lines
    }
}

impl Reached {
    pub fn name(&self) -> String {
        if self.group == self.title {
            self.title.clone()
        } else {
            format!("{} › {}", self.group, self.title)
        }
    }
}

impl Exploration {
    /// What both have is kept once.
    pub fn absorb(&mut self, other: Self) {
        self.screens.extend(other.screens);
        self.screens.sort_by_key(|screen| screen.way.len());
        let mut names = std::collections::HashSet::new();
        self.screens.retain(|screen| names.insert(screen.name()));
        self.asides.extend(other.asides);
        self.asides
            .retain(|aside| names.insert(format!("{} {}", aside.label, aside.story.title)));
        self.gaps.extend(other.gaps);
        self.gaps.retain(|gap| names.insert(gap.clone()));
    }

    /// `None` for a report of no search.
    pub fn headline(&self, report: &Report) -> Option<String> {
        let searches = &report.searches;
        let most_screens = searches.iter().map(|search| search.screens).max()?;
        let changes = report
            .results
            .iter()
            .filter(|result| result.is_a_change())
            .count();
        let findings = report
            .results
            .iter()
            .filter(|result| result.finding.is_some())
            .count()
            - changes;
        let findings = match (
            searches.iter().any(|search| search.comparison.is_some()),
            changes,
            findings,
        ) {
            (false, _, 0) => "No findings".into(),
            (false, ..) => counted(findings, "finding"),
            (true, 0, 0) => "No changes".into(),
            (true, _, 0) => counted(changes, "change"),
            (true, ..) => format!(
                "{}, {}",
                counted(changes, "change"),
                counted(findings, "finding")
            ),
        };
        let mut labels: Vec<_> = self.asides.iter().map(|aside| &aside.label).collect();
        labels.sort();
        let asides: String = labels
            .chunk_by(|one, other| one == other)
            .map(|same| format!(", {} {}", same.len(), same[0]))
            .collect();
        let caveat = if report.results.iter().all(|result| result.is_of_a_spec()) {
            ""
        } else {
            "Cut short. "
        };
        let inputs = thousands(
            searches
                .iter()
                .fold(0, |sum, search| search.inputs.saturating_add(sum)),
        );
        let seeds: Vec<_> = searches
            .iter()
            .map(|search| search.seed.to_string())
            .collect();
        let noun = if seeds.len() == 1 { "seed" } else { "seeds" };
        let screens = counted(most_screens.max(self.screens.len()), "screen");
        Some(format!(
            "{caveat}{findings}{asides} after {inputs} inputs on {screens}, with {noun} {}",
            seeds.join(", ")
        ))
    }
}

/// For a finding or a change that is saved at this path.
pub fn keep_command(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    let [finding, output] = [path, &format!("tests/terminal/{name}")].map(crate::text::shell_word);
    format!("playtestr keep {finding} --output {output}")
}
