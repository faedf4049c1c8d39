//! What files of versions 3 and 4 spell differently. They are read into today's model, and nothing outside this file
//! tells them from version 5.

use super::variables::Use;
use crate::spec::{Action, Check, State, Step, Weakness, environment};

/// The number that a file declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spelling(pub u8);

/// The only variables of version 3, and its way to write a plain `${`.
const FORMS_IN_COMMANDS: [&str; 3] = ["$${", "${spec_dir}", "${workspace}"];

impl Spelling {
    pub const LATEST: Self = Self(5);

    /// A string as today's version would write it. Version 3 has variables only in its command and environment.
    pub fn respell(self, written: String, purpose: Use) -> String {
        if self.has_variables_everywhere() {
            return written;
        } else if purpose != Use::Launch {
            return environment::escape(&written);
        }
        let (mut respelt, mut rest) = (String::new(), written.as_str());
        while let Some((at, form)) = FORMS_IN_COMMANDS
            .iter()
            .filter_map(|form| Some((rest.find(form)?, form)))
            .min()
        {
            respelt += &environment::escape(&rest[..at]);
            respelt += form;
            rest = &rest[at + form.len()..];
        }
        respelt + &environment::escape(rest)
    }

    pub fn has_variables_everywhere(self) -> bool {
        self.0 >= 4
    }

    pub fn starts_on_classic_terminal(self) -> bool {
        self.0 < 4
    }

    /// Otherwise every port is `<PORT>` in a baseline.
    pub fn names_ports_in_baselines(self) -> bool {
        self == Self::LATEST
    }

    /// Whether the file may have what version 5 refuses: an Escape in `text`, a variable that nothing uses, and one
    /// that is named `run_id`.
    pub fn is_lenient(self) -> bool {
        self < Self::LATEST
    }

    /// Gives a step the meaning that it was written with.
    pub fn migrate(self, step: &mut Step) {
        step.is_one_write = self.0 < 4;
        step.hides_returns = self.0 < 4;
        step.lets_box_close = self.0 == 4;
        // Version 3 takes a variable in a path literally, which its author cannot have meant.
        if let Action::State(State {
            path,
            check: Check::Absent,
        }) = &step.action
            && !self.has_variables_everywhere()
            && path.relative.contains("${")
        {
            step.weakness = Some(Weakness::LiteralPath);
        }
    }

    /// A spec that was valid when it was written stays so, with a warning.
    pub fn only_warns_of(self, weakness: Weakness, action: &Action) -> bool {
        let is_refused_since_5 = weakness == Weakness::ControlCharacterInPath
            || matches!(action, Action::ExpectStill(_));
        self.0 < 4 || (self.0 == 4 && is_refused_since_5)
    }
}

#[test]
fn version_3_has_two_variables_and_only_in_what_it_launches() {
    let written = "${spec_dir}/a ${x} $${workspace} ${workspace}";
    let respelt = |number, purpose| Spelling(number).respell(written.into(), purpose);
    assert_eq!(
        respelt(3, Use::Launch),
        "${spec_dir}/a $${x} $${workspace} ${workspace}"
    );
    assert_eq!(
        respelt(3, Use::Text),
        "$${spec_dir}/a $${x} $$${workspace} $${workspace}"
    );
    assert_eq!(respelt(4, Use::Text), written);
}
