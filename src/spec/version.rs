//! What each spec [`Version`] allows and how it behaves. Other code asks for a [`Feature`] by name, and fields carry
//! their first version in the tables that list them.

use std::fmt;

use crate::terminal::Key;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1 = 1,
    V2,
    V3,
    V4,
    V5,
}

#[derive(Clone, Copy, Debug)]
pub enum Feature {
    /// A relative program path leads from the spec, and not from the working directory.
    ProgramPathFromSpec,
    WorkspaceWithoutFixture,
    /// Objects as the values of `text`, `expect`, `expect_not`, `snapshot` and `exit`.
    ObjectSteps,
    /// Function keys, single characters, and modifiers joined with `+`.
    AllKeys,
    /// `${spec_dir}` and `${workspace}` in the command and the environment.
    PathVariables,
    /// `LANG` and `TZ` are set, and do not come from the host.
    FixedLocale,
    MaskedWorkspacePaths,
    BaselinesPerSystem,
    /// The default terminal is `modern`, and either one has modifyOtherKeys.
    ModernTerminal,
    /// Chords such as `Ctrl+1` are allowed, and one that is sent as a plainer key is a warning.
    AllChords,
    /// `text` is typed one character at a time.
    PacedTyping,
    FullRestoreCheck,
    /// Any 32-bit code, as Windows has them.
    WideExitCodes,
    /// A carriage return that ends no line shows in a file's baseline.
    ExactFileBaselines,

    /// Comments, trailing commas, `extends`, and files without steps.
    Sharing,
    /// `${…}` in every string, and an unknown one is an error.
    Variables,
    /// A list as the value of `key`.
    KeyLists,
    StateAfterInput,
    /// Its schema describes each field for editors.
    DescribedSchema,
    /// `expect_not` may follow its `expect` with nothing between them.
    WaitingForTextToGo,
    /// The suite's steps count towards a higher limit of their own.
    MoreSteps,
    /// What only proves nothing in earlier versions does not hold at all: old text for `new` and `output`, and a
    /// covered box for `expect_not`.
    StrictMatchers,
    UnusedVariablesAreErrors,
    /// What the `modern` terminal has gained since version 4.
    ExtendedTerminal,
    /// `Super+`, F13 to F24, and more of the mouse.
    ExtendedInput,
    /// An Escape character in `text` is an error.
    BytesStep,
    /// `restored` checks all that the next program would inherit.
    InheritedStateCheck,
    /// `${run_id}`, and `<PORT:NAME>` in baselines.
    RunId,
    /// A later playtestr may know more fields.
    OpenFormat,
    /// An object as the value of `box`.
    BoxStyles,
}

impl Feature {
    pub fn since(self) -> Version {
        match self {
            Self::ProgramPathFromSpec => Version::V2,
            Self::WorkspaceWithoutFixture
            | Self::ObjectSteps
            | Self::AllKeys
            | Self::PathVariables
            | Self::FixedLocale
            | Self::MaskedWorkspacePaths
            | Self::BaselinesPerSystem => Version::V3,
            Self::ModernTerminal
            | Self::AllChords
            | Self::PacedTyping
            | Self::FullRestoreCheck
            | Self::WideExitCodes
            | Self::ExactFileBaselines
            | Self::Sharing
            | Self::Variables
            | Self::KeyLists
            | Self::StateAfterInput
            | Self::DescribedSchema
            | Self::WaitingForTextToGo
            | Self::MoreSteps => Version::V4,
            Self::StrictMatchers
            | Self::UnusedVariablesAreErrors
            | Self::ExtendedTerminal
            | Self::ExtendedInput
            | Self::BytesStep
            | Self::InheritedStateCheck
            | Self::RunId
            | Self::OpenFormat
            | Self::BoxStyles => Version::V5,
        }
    }
}

impl Version {
    pub const ALL: [Self; 5] = [Self::V1, Self::V2, Self::V3, Self::V4, Self::V5];
    pub const LATEST: Self = Self::V5;

    pub fn number(self) -> u8 {
        self as u8
    }

    pub fn has(self, feature: Feature) -> bool {
        self >= feature.since()
    }

    pub fn can_send(self, key: Key) -> bool {
        (key.has_classic_encoding() || self.has(Feature::AllChords))
            && (!key.is_extended() || self.has(Feature::ExtendedInput))
    }

    /// The names that may follow a modifier, apart from single characters.
    pub fn key_names(self) -> Vec<String> {
        Key::base_names(if self.has(Feature::ExtendedInput) {
            24
        } else {
            12
        })
    }

    pub fn modifier_names(self) -> &'static [&'static str] {
        if self.has(Feature::ExtendedInput) {
            &["Ctrl", "Alt", "Shift", "Super"]
        } else {
            &["Ctrl", "Alt", "Shift"]
        }
    }

    pub fn requires_workspace(self) -> bool {
        self == Self::V2
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
