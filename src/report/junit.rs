//! JUnit XML. It is made from the JSON report alone, so it holds nothing that the report may not.

use std::io;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::results::{Category, Report, SpecResult, Status};
use crate::text::{escape_block, escape_line};

fn status(result: &SpecResult) -> TestCaseStatus {
    let is_verdict = |category| {
        use Category::*;
        matches!(
            category,
            AssertionTimeout
                | RunTimeout
                | UnexpectedExit
                | SnapshotMismatch
                | OutputLimit
                | StateAssertionFailure
                | TerminalNotRestored
                | CommandFailure
                | Crash
                | Hang
                | MemoryLimit
                | Glitch
                | ConfinementLimit
        )
    };
    let mut status = match (result.status, &result.failure) {
        (Status::Passed, _) => return TestCaseStatus::success(),
        (Status::Skipped | Status::NotRun, _) => TestCaseStatus::skipped(),
        (_, Some(failure)) if is_verdict(failure.category) => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let Some(failure) = &result.failure else {
        status.set_message(result.status.to_string());
        return status;
    };
    let step = result
        .failed_step()
        .map(|(number, step)| format!("{number} ({})", step.action));
    let failures = [failure]
        .into_iter()
        .chain(result.other_failures())
        .map(|f| format!("{}: {}", f.category, f.message));
    let evidence = [
        ("screen", &result.evidence.screen_path),
        ("diff", &result.evidence.diff_path),
        ("output", &result.evidence.output_path),
    ];
    let evidence = evidence
        .into_iter()
        .filter_map(|(label, path)| Some(format!("{label}: {}", path.as_ref()?)));
    let description = step
        .into_iter()
        .chain(failures)
        .chain(evidence)
        .collect::<Vec<_>>()
        .join("\n");
    status
        .set_type(failure.category.to_string())
        .set_message(escape_line(&failure.message));
    status.set_description(escape_block(&description));
    status
}

/// GitLab tells cases apart by class name and name, so it comes from the path. Jenkins shows what follows its last dot.
fn class_name(spec_path: &str) -> String {
    escape_line(
        &spec_path
            .strip_suffix(".json")
            .unwrap_or(spec_path)
            .replace('.', "_")
            .replace('/', "."),
    )
}

pub fn render(report: &Report) -> io::Result<String> {
    let mut suite = TestSuite::new("playtestr");
    for result in &report.results {
        let mut case = TestCase::new(escape_line(&result.name), status(result));
        case.set_classname(class_name(&result.spec_path))
            .set_time(Duration::from_millis(result.duration_ms));
        case.extra
            .insert("file".into(), escape_line(&result.spec_path).into());
        suite.add_test_case(case);
    }
    let time = Duration::from_millis(
        report
            .results
            .iter()
            .fold(0, |sum, result| result.duration_ms.saturating_add(sum)),
    );
    suite.set_time(time);
    quick_junit::Report::new("playtestr")
        .set_time(time)
        .add_test_suite(suite)
        .to_string()
        .map_err(io::Error::other)
}
