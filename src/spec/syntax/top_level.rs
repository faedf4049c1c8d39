//! The fields at the top level of a spec, and their limits.

use super::field::{Field, Kind, Limit, field};
use super::steering;
use super::{commands, masks, steps};
use crate::spec::Version::{V1, V2, V5};
use crate::terminal::{MAX_HEIGHT, MAX_WIDTH, Size};

pub const MAX_MASKS: usize = 100;
pub const WIDTH: Limit = Limit {
    min: 1,
    max: MAX_WIDTH as u64,
    default: Size::DEFAULT.width as u64,
};
const HEIGHT: Limit = Limit {
    min: 1,
    max: MAX_HEIGHT as u64,
    default: Size::DEFAULT.height as u64,
};
pub const TIMEOUT: Limit = Limit {
    min: 1,
    max: 120_000,
    default: 3_000,
};
pub const RUN_TIMEOUT: Limit = Limit {
    min: 1,
    max: 3_600_000,
    default: 30_000,
};
const STARTUP_TIMEOUT: Limit = Limit {
    min: 0,
    max: 120_000,
    default: 0,
};
const SETTLE: Limit = Limit {
    min: 1,
    max: 60_000,
    default: 150,
};
const KEY_DELAY: Limit = Limit {
    min: 0,
    max: 60_000,
    default: 0,
};
pub const OUTPUT: Limit = Limit {
    min: 1,
    max: 1_000_000_000,
    default: 2_000_000,
};

pub const WIDTH_FIELD: Field = field(
    "width",
    V1,
    Kind::Limit(WIDTH),
    "The terminal's width in columns.",
);
pub const HEIGHT_FIELD: Field = field(
    "height",
    V1,
    Kind::Limit(HEIGHT),
    "The terminal's height in rows.",
);
pub const KEY_DELAY_FIELD: Field = field(
    "key_delay_ms",
    V5,
    Kind::Limit(KEY_DELAY),
    "The least time between two inputs, for a program that takes quick typing for a paste.",
);

const WORKSPACE_FIELDS: &[Field] = &[
    field(
        "fixture",
        V2,
        Kind::Path,
        "A directory below this file's, which each run gets a copy of.",
    ),
    field(
        "cwd",
        V2,
        Kind::Path,
        "Where the target starts, inside the copy.",
    ),
    field(
        "home",
        V2,
        Kind::Word("temporary"),
        "Gives the run an empty home directory of its own.",
    ),
    field(
        "temp",
        V2,
        Kind::Word("temporary"),
        "Gives the run a temp directory of its own.",
    ),
    field(
        "extends",
        V5,
        Kind::True,
        "Takes what is not given here from the base's workspace.",
    ),
];

/// None is marked as required, since a base may give it.
pub const FIELDS: &[Field] = &[
    field(
        "$schema",
        V1,
        Kind::AnyText,
        "The schema that an editor checks this file against. playtestr ignores it.",
    ),
    field(
        "version",
        V1,
        Kind::Version,
        "The version of the spec format.",
    ),
    field(
        "name",
        V1,
        Kind::AnyText,
        "What reports call this test. By default, the file's name.",
    ),
    commands::COMMAND,
    field(
        "cwd",
        V1,
        Kind::AnyText,
        "Where the target starts, from this file's directory. Not with a workspace.",
    ),
    field(
        "env",
        V1,
        Kind::Variables,
        "Environment variables for the target, commands and services.",
    ),
    field(
        "inherit_env",
        V1,
        Kind::VariableNames,
        "Names of host variables to pass on.",
    ),
    WIDTH_FIELD,
    HEIGHT_FIELD,
    field(
        "timeout_ms",
        V1,
        Kind::Limit(TIMEOUT),
        "How long each step may wait, not counting time that the target waits for a CPU.",
    ),
    field(
        "run_timeout_ms",
        V1,
        Kind::Limit(RUN_TIMEOUT),
        "How long the whole spec may take, set-up included.",
    ),
    field(
        "startup_timeout_ms",
        V1,
        Kind::Limit(STARTUP_TIMEOUT),
        "How long the target may take to draw something. 0 turns this wait off.",
    ),
    field(
        "max_output_bytes",
        V1,
        Kind::Limit(OUTPUT),
        "How much the target, a command or a service may write.",
    ),
    field(
        "steps",
        V1,
        steps::STEPS,
        "What to do and what to check, in order. A file without steps is a base.",
    ),
    field(
        "workspace",
        V2,
        Kind::Object(WORKSPACE_FIELDS),
        "Gives each run a fresh directory to start in.",
    ),
    field(
        "settle_ms",
        V5,
        Kind::Limit(SETTLE),
        "How long the screen must stay the same to count as settled.",
    ),
    field(
        "os",
        V5,
        Kind::Systems,
        "The systems that this spec runs on. Elsewhere it is skipped.",
    ),
    field(
        "masks",
        V5,
        Kind::AnyList(&Kind::Shared(&masks::SHARED), MAX_MASKS),
        "What to hide in snapshots because it varies.",
    ),
    field(
        "terminal",
        V5,
        Kind::Setting(&["modern", "xterm"]),
        "The terminal to emulate.",
    ),
    field(
        "background",
        V5,
        Kind::Setting(&["dark", "light"]),
        "What the terminal answers when it is asked for its colours.",
    ),
    field(
        "graphics",
        V5,
        Kind::Choice(|| {
            crate::terminal::Graphics::NAMED
                .map(|(name, _)| name)
                .into()
        }),
        "The protocol by which the terminal shows images. It raises the default of max_output_bytes to 200,000,000.",
    ),
    KEY_DELAY_FIELD,
    field(
        "extends",
        V5,
        Kind::Text,
        "A file to take fields from, by its path from this one.",
    ),
    field("vars", V5, Kind::Variables, "Values for ${NAME}."),
    field(
        "define",
        V5,
        Kind::Definitions,
        "Named lists of steps, for use.",
    ),
    field(
        "setup",
        V5,
        Kind::SetupSteps,
        "Steps to take before the target starts: run, write, service, state and use.",
    ),
    field(
        "secrets",
        V5,
        Kind::VariableNames,
        "Names of host variables to pass on, whose values are hidden wherever they show.",
    ),
    commands::STDIN,
    commands::STDOUT,
    commands::STDERR,
    field(
        "answer_queries",
        V5,
        Kind::Flag,
        "With false, the terminal answers no query, so that steps can answer late, wrongly or never.",
    ),
    field(
        "teardown",
        V5,
        Kind::TeardownSteps,
        "Commands that are always run, after the programs have stopped and before the services do.",
    ),
    field(
        "lock",
        V5,
        Kind::Text,
        "Runs that have the same lock never overlap, as for a program with a fixed port.",
    ),
    steering::CONFINE,
    steering::EXPLORE,
];
pub const SPEC: Kind = Kind::Object(FIELDS);

/// What the number with this name is where no file gives it.
pub fn default_of(name: &str) -> u64 {
    match FIELDS
        .iter()
        .find(|field| field.name == name)
        .map(|field| field.kind)
    {
        Some(Kind::Limit(limit)) => limit.default,
        _ => unreachable!("{name} is described as a limit"),
    }
}
