//! The one owner of a run's results.

use super::{Case, Details, Period, Suite};
use crate::results::{ReportVersion, SpecResult};
use crate::suite::{Finished, Listener, Selected};

/// A report that is written while the run goes on.
pub trait LiveReport {
    fn started(&mut self, selected: &Selected);
    fn finished(&mut self, case: Case);
}

/// Keeps each result as it arrives, and shows it to a live report.
pub struct Collector<'a> {
    live: &'a mut dyn LiveReport,
    version: ReportVersion,
    start: i64,
    results: Vec<SpecResult>,
    details: Vec<Details>,
}

impl<'a> Collector<'a> {
    pub fn new(live: &'a mut dyn LiveReport) -> Self {
        Self {
            live,
            start: chrono::Utc::now().timestamp_millis(),
            version: ReportVersion::FIRST,
            results: Vec::new(),
            details: Vec::new(),
        }
    }

    pub fn into_suite(self) -> Suite {
        let period = Period {
            start: self.start,
            end: chrono::Utc::now().timestamp_millis(),
        };
        Suite {
            period: Some(period),
            ..Suite::new(self.version, self.results, self.details)
        }
    }
}

impl Listener for Collector<'_> {
    fn started(&mut self, selected: &Selected) {
        self.live.started(selected);
    }

    fn finished(&mut self, selected: &Selected, finished: Finished) {
        let (result, details) = Details::of_run(selected, finished);
        self.live.finished(Case {
            result: &result,
            details: &details,
        });
        self.version = self.version.max(ReportVersion::of(selected.version()));
        self.results.push(result);
        self.details.push(details);
    }
}
