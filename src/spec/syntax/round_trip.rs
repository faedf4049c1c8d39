//! Reading what was written gives the same value.

use std::time::Duration;

use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use strum::IntoEnumIterator;

use super::json::Node;
use super::source::{File, Source};
use super::steps::{Reader, Setting};
use super::terminals::Terminals;
use super::variables::{Bindings, Scope, Variables};
use super::{masks, top_level};
use crate::spec::*;
use crate::terminal::{
    Attributes, Background, Color, CursorShape, Key, Modifiers, MouseAction, Size, TerminalKind,
};

/// With all that JSON, variables and regular expressions give a meaning.
fn text() -> impl Strategy<Value = String> {
    let pieces = select(
        &[
            "a", "é", "日", " ", "\"", "\\", "$", "${", "}", "$${x}", "${port}", "//", ".*",
        ][..],
    );
    prop::collection::vec(pieces, 1..5).prop_map(|pieces| pieces.concat())
}

fn expression() -> impl Strategy<Value = Expression> {
    text().prop_map(|text| Expression::new(&format!(r"{}\d${{1}}", regex::escape(&text))).unwrap())
}

fn position() -> impl Strategy<Value = i32> {
    prop_oneof![1..=24, -24..=-1]
}

fn area() -> BoxedStrategy<Area> {
    unboxed_area().boxed()
}

fn unboxed_area() -> impl Strategy<Value = Area> {
    let span = || (1..=5, prop_oneof![5..=24, -10..=-1]);
    let rows = prop_oneof![
        Just(Rows::All),
        Just(Rows::Cursor),
        span().prop_map(|(first, last)| Rows::Between(first, last))
    ];
    let look = crate::spec::BoxLook {
        border: StyleMatcher {
            with: Attributes::BOLD,
            ..StyleMatcher::default()
        },
        title: StyleMatcher::default(),
    };
    (
        maybe(text()),
        maybe(Just(look)),
        rows,
        maybe(span()),
        any::<bool>(),
    )
        .prop_map(|(title, look, rows, cols, scrollback)| Area {
            box_look: look.filter(|_| title.is_some()).map(Into::into),
            scrollback: scrollback && title.is_none(),
            box_title: title.map(Into::into),
            rows,
            cols,
        })
}

fn visible_area() -> impl Strategy<Value = Area> {
    area().prop_map(|area| Area {
        scrollback: false,
        ..area
    })
}

fn style() -> impl Strategy<Value = StyleMatcher> {
    let color = || {
        let rgb = any::<[u8; 3]>().prop_map(|[red, green, blue]| Color::Rgb(red, green, blue));
        maybe(prop_oneof![
            Just(Color::Default),
            any::<u8>().prop_map(Color::Indexed),
            rgb
        ])
    };
    let attributes = || any::<u8>().prop_map(|bits| Attributes::from_bits_truncate(bits.into()));
    let styled = (color(), color(), attributes(), attributes(), maybe(text())).prop_map(
        |(fg, bg, with, without, link)| StyleMatcher {
            fg,
            bg,
            underline_color: fg.and(bg),
            with,
            without: without - with,
            link,
        },
    );
    prop_oneof![Just(StyleMatcher::default()), styled]
}

fn line() -> impl Strategy<Value = Search> {
    let pattern = prop_oneof![
        text().prop_map(Pattern::Text),
        expression().prop_map(Pattern::Regex)
    ];
    (pattern, style()).prop_map(|(pattern, style)| Search {
        style,
        ..Search::new(pattern)
    })
}

/// One that a single frame can judge.
fn matcher() -> BoxedStrategy<Matcher> {
    let shape = select(&CursorShape::NAMED[..]).prop_map(|(_, shape)| shape);
    let cursor = (
        position(),
        maybe(position()),
        maybe(any::<bool>()),
        maybe(shape),
    );
    prop_oneof![
        line().prop_map(Matcher::Content),
        (line(), area(), maybe(0..9usize)).prop_map(|(line, area, count)| Matcher::Content(
            Search {
                area,
                count,
                ..line
            }
        )),
        (
            prop::collection::vec(line(), 1..4),
            area(),
            select(&[Fit::Contains, Fit::Exact][..])
        )
            .prop_map(|(lines, area, fit)| Matcher::Lines(lines, area, fit)),
        text().prop_map(Matcher::Notification),
        cursor.prop_map(|(row, col, visible, shape)| Matcher::Cursor(CursorMatcher {
            row: Some(row),
            col,
            visible,
            shape
        })),
        text().prop_map(Matcher::Title),
        text().prop_map(Matcher::Clipboard),
    ]
    .boxed()
}

fn goal() -> impl Strategy<Value = Matcher> {
    let new = line().prop_map(|line| {
        Matcher::Content(Search {
            only_new: true,
            ..line
        })
    });
    prop_oneof![
        matcher(),
        new,
        (text(), maybe(0..3usize)).prop_map(|(text, count)| Matcher::Output(text, count)),
        (0..3usize).prop_map(Matcher::Bell),
        prop::collection::vec(matcher(), 1..4).prop_map(Matcher::All)
    ]
    .boxed()
}

fn keys() -> impl Strategy<Value = Keys> {
    let names = [
        "Enter",
        "Super+F24",
        "Ctrl+c",
        "Ctrl+C",
        "Alt+x",
        "Alt+X",
        "Shift+F5",
        "Ctrl+Shift+ArrowUp",
        "+",
        "Ctrl++",
        "$",
        "é",
        "Space",
    ];
    let key = select(names.to_vec()).prop_map(|name| Key::parse(name).unwrap());
    (prop::collection::vec(key, 1..4), select(&[1, 2, 100][..])).prop_map(|(keys, times)| Keys {
        keys,
        times,
        is_held: false,
    })
}

fn place() -> impl Strategy<Value = Place> {
    let in_box = |title: Option<String>| Area {
        box_title: title.map(Into::into),
        ..Area::SCREEN
    };
    prop_oneof![
        (text(), visible_area()).prop_map(|(text, area)| Place::Text(Search {
            area,
            ..Search::text(&text)
        })),
        (position(), position(), maybe(text())).prop_map(move |(row, col, title)| Place::Cell {
            row,
            col,
            area: in_box(title)
        }),
    ]
}

fn file_name() -> impl Strategy<Value = String> {
    select(&["a.txt", "é b", "${x}"][..]).prop_map(String::from)
}

fn path() -> impl Strategy<Value = WorkspacePath> {
    let directories = [
        (Directory::Workspace, ""),
        (Directory::Home, "${home}/"),
        (Directory::Temp, "${temp}/"),
    ];
    (select(directories.to_vec()), file_name()).prop_map(|((directory, start), relative)| {
        WorkspacePath {
            directory,
            shown: format!("{start}{relative}"),
            relative,
        }
    })
}

fn output_check() -> impl Strategy<Value = Check> {
    prop_oneof![
        text().prop_map(Check::Text),
        text().prop_map(Check::Contains),
        expression().prop_map(Check::Regex)
    ]
}

fn command() -> impl Strategy<Value = Command> {
    prop::collection::vec(text(), 1..4).prop_map(|words| Command {
        words,
        directory: "specs".into(),
    })
}

fn action_of(kind: ActionKind) -> Option<BoxedStrategy<Action>> {
    Some(match kind {
        ActionKind::Text => prop_oneof![
            text().prop_map(Action::Text),
            Just(Action::Secret("TOKEN".into()))
        ]
        .boxed(),
        ActionKind::Key => prop_oneof![
            (keys(), any::<bool>()).prop_map(|(keys, holds)| Action::Keys(Keys {
                is_held: holds && keys.keys.len() == 1,
                ..keys
            })),
            (keys(), goal()).prop_map(|(keys, goal)| Action::KeysUntil(keys, goal)),
        ]
        .boxed(),
        ActionKind::Expect => prop_oneof![
            goal().prop_map(Action::Expect),
            matcher().prop_map(Action::ExpectStill)
        ]
        .boxed(),
        ActionKind::ExpectNot => matcher().prop_map(Action::ExpectNot).boxed(),
        ActionKind::Resize => (2..=500u16, 1..=200u16)
            .prop_map(|(width, height)| Action::Resize(Size { width, height }))
            .boxed(),
        ActionKind::WaitForRedraw => Just(Action::WaitForRedraw).boxed(),
        ActionKind::Snapshot => (
            file_name(),
            prop_oneof![Just(Area::SCREEN), area()],
            select(
                &[
                    Detail::Text,
                    Detail::TextAndStyles,
                    Detail::TextAndWordStyles,
                ][..],
            ),
        )
            .prop_map(|(name, area, detail)| {
                Action::Snapshot(Snapshot {
                    shows_cursor: name.is_ascii(),
                    name,
                    area,
                    detail,
                })
            })
            .boxed(),
        ActionKind::Exit => any::<(u32, bool)>()
            .prop_map(|(code, restored)| Action::Exit(Exit { code, restored }))
            .boxed(),
        ActionKind::Paste => text().prop_map(Action::Paste).boxed(),
        ActionKind::Signal => select(&SIGNALS[..]).prop_map(Action::Signal).boxed(),
        ActionKind::Mouse => (select(&MouseAction::NAMED[..]), place(), place(), 0..8u8)
            .prop_map(|((_, action), at, to, held)| {
                Action::Mouse(Mouse {
                    modifiers: Modifiers::from_bits_truncate(held),
                    action,
                    at,
                    to: (action == MouseAction::Drag).then_some(to),
                })
            })
            .boxed(),
        ActionKind::State => {
            let paths = || prop::collection::vec(path(), 0..3);
            let changes = (paths(), paths(), paths(), paths()).prop_map(
                |(created, modified, removed, ignored)| {
                    Check::Changes(Changes {
                        created,
                        modified,
                        removed,
                        ignored,
                    })
                },
            );
            let check = prop_oneof![
                output_check(),
                Just(Check::Absent),
                Just(Check::Exists),
                changes,
                file_name().prop_map(Check::Snapshot)
            ];
            (path(), check)
                .prop_map(|(path, check)| Action::State(State { path, check }))
                .boxed()
        }
        ActionKind::Run => (
            command(),
            0..3u32,
            maybe(text()),
            maybe(output_check()),
            maybe(output_check()),
        )
            .prop_map(|(command, exit_code, stdin, stdout, stderr)| {
                Action::Run(Run {
                    retries: exit_code == 1,
                    command,
                    exit_code,
                    stdin,
                    stdout,
                    stderr,
                })
            })
            .boxed(),
        ActionKind::Write => (path(), text())
            .prop_map(|(path, text)| Action::Write(Write { path, text }))
            .boxed(),
        ActionKind::Service => (
            command(),
            prop_oneof![
                maybe(1..=u16::MAX).prop_map(Ready::Port),
                text().prop_map(Ready::Output)
            ],
        )
            .prop_map(|(command, ready)| Action::Service(Service { command, ready }))
            .boxed(),
        ActionKind::Launch => {
            let stdin = prop_oneof![text().prop_map(Stdin::Text), path().prop_map(Stdin::File)];
            (command(), maybe(stdin), maybe(path()), maybe(path()))
                .prop_map(|(command, stdin, stdout, stderr)| {
                    Action::Launch(Target {
                        env: Vec::new(),
                        command,
                        stdin,
                        stdout,
                        stderr,
                    })
                })
                .boxed()
        }
        ActionKind::Open => (command(), maybe(text()), 2..=500u16)
            .prop_map(|(command, value, width)| {
                let env = Vec::from_iter(value.map(|value| ("NAME".to_string(), value)));
                Action::Open(Open {
                    name: "bob".into(),
                    target: Target {
                        command,
                        env,
                        ..Target::default()
                    },
                    size: Size { width, height: 9 },
                })
            })
            .boxed(),
        ActionKind::Bytes => prop_oneof![
            text().prop_map(Vec::from),
            prop::collection::vec(any::<u8>(), 1..5)
        ]
        .prop_map(Action::Bytes)
        .boxed(),
        ActionKind::Focus => any::<bool>().prop_map(Action::Focus).boxed(),
        ActionKind::Background => select(&Background::NAMED[..])
            .prop_map(|(_, background)| Action::Background(background))
            .boxed(),
        ActionKind::Hangup => Just(Action::Hangup).boxed(),
        ActionKind::Suspend => any::<bool>()
            .prop_map(|restored| Action::Suspend { restored })
            .boxed(),
        ActionKind::Resume => Just(Action::Resume).boxed(),
        ActionKind::Survives => prop::sample::select(
            [
                vec![Action::Survives],
                crate::spec::Probe::NAMED
                    .map(|(_, probe)| Action::Withstands(probe))
                    .into(),
            ]
            .concat(),
        )
        .boxed(),
        ActionKind::Invalid | ActionKind::Unknown => return None,
    })
}

fn step() -> impl Strategy<Value = Step> {
    let action = prop::strategy::Union::new(ActionKind::iter().filter_map(action_of));
    let length = || maybe((1..60_000u64).prop_map(Duration::from_millis));
    (action, maybe(text()), length(), length()).prop_map(|(action, name, timeout, key_delay)| {
        Step {
            name,
            timeout,
            on: (action.takes_on() && timeout.is_some()).then(|| "ada".into()),
            is_housekeeping: action.role() == Role::Input && key_delay.is_some(),
            key_delay: key_delay.filter(|_| action.sends_input()),
            ..Step::new(action)
        }
    })
}

fn read_back<T>(written: &serde_json::Value, read: impl FnOnce(Node) -> Result<T, SpecError>) -> T {
    let source = Source {
        path: "specs/a.json".into(),
        text: written.to_string(),
    };
    let file = File::new(&source, 0).unwrap();
    let workspace = WorkspaceSpec {
        home: true,
        temp: true,
        ..WorkspaceSpec::default()
    };
    let variables = Variables::new(
        Bindings::new(),
        "a".into(),
        super::migration::Spelling::LATEST,
        Some(&workspace),
        None,
    );
    let scope = Scope::new(&variables);
    let mut node = Node::root(&file).in_scope(Some(&scope));
    node.version = Version::LATEST;
    read(node).unwrap_or_else(|error| panic!("{written}: {error}"))
}

fn setting() -> Setting {
    Setting {
        size: Size::DEFAULT,
        terminal: TerminalKind::Modern.into(),
        has_workspace: true,
        version: Version::LATEST,
    }
}

proptest! {
    #![proptest_config(Config { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_written_step_is_read_as_itself(step in step()) {
        let target = Target { command: Command { words: vec!["app".into()], ..Command::default() }, ..Target::default() };
        let mut terminals = Terminals::new(&target, Size::DEFAULT, Some(&WorkspaceSpec::default()));
        terminals.follow(&Step::new(Action::Open(Open { name: "ada".into(), target: Target::default(), size: Size::DEFAULT })));
        let read = read_back(&step.to_json(), |node| Reader::new(std::iter::empty(), terminals, setting())?.one_step(node));
        prop_assert_eq!(Step { location: Location::default(), ..read }, step);
    }

    #[test]
    fn a_written_mask_is_read_as_itself(regex in maybe(expression()), area in visible_area(), replacement in maybe(text())) {
        let replacement = regex.as_ref().and(replacement);
        let mask = Mask::new(regex.map(Pattern::Regex), area, replacement);
        let kind = top_level::FIELDS.iter().find(|field| field.name == "masks").unwrap().kind.item();
        prop_assert_eq!(read_back(&mask.to_json(), |node| masks::mask(node.of_kind(kind), setting())), mask);
    }
}
