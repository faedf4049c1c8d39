use super::*;
use crate::results::{Category, Failure, Status};

fn suite_of(statuses: &[Status]) -> Suite {
    let result = |(number, status): (usize, &Status)| {
        let mut result =
            Selected::from_text(Path::new(&format!("{number}.json")), String::new()).blank_result();
        if *status == Status::Failed {
            result.fail(Failure::new(Category::RunTimeout, "too <slow>"));
        }
        SpecResult {
            status: *status,
            ..result
        }
    };
    let details = statuses.iter().map(|_| Details::default()).collect();
    Suite::new(
        ReportVersion::LATEST,
        statuses.iter().enumerate().map(result).collect(),
        details,
    )
}

#[test]
fn every_format_agrees_on_whether_a_suite_is_green() {
    for (other, is_green, headline) in [
        (Status::Passed, true, "2 specs passed"),
        (Status::Skipped, true, "1 of 2 specs passed, 1 skipped"),
        (Status::Failed, false, "1 of 2 specs failed"),
        (
            Status::Cancelled,
            false,
            "Cancelled after 1 of 2 specs passed",
        ),
        (Status::NotRun, false, "Cancelled after 1 of 2 specs passed"),
    ] {
        let suite = suite_of(&[Status::Passed, other]);
        assert_eq!(
            (suite.report.summary.is_green(), suite.headline().as_str()),
            (is_green, headline)
        );
        assert_eq!(
            Format::Markdown.render(&suite).unwrap().contains('✅'),
            is_green
        );
        assert_eq!(
            Format::Html
                .render(&suite)
                .unwrap()
                .contains("<h1 class=\"passed\">"),
            is_green
        );
    }
}

#[test]
fn a_written_report_reads_back_the_same() {
    let suite = suite_of(&[Status::Failed, Status::Skipped]);
    assert_eq!(
        saved::parse(&Format::Json.render(&suite).unwrap()).unwrap(),
        suite.report
    );
}

#[test]
fn markdown_that_does_not_fit_says_what_is_left_out() {
    let text = markdown::render(&suite_of(&[Status::Failed; 50]), 1_000);
    assert!(
        text.len() <= 1_000
            && text.contains("more results did not fit")
            && !text.contains("<slow>"),
        "{text}"
    );
}
