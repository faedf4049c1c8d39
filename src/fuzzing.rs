//! Entry points for `tests/fuzz`. Each must survive any bytes.

use std::io;
use std::path::Path;

use crate::process::ExitStatus;
use crate::run::{Ending, HelperOutput, Stream, in_ending};
use crate::screen::{Masks, holds};
use crate::spec::{Action, Area, Detail, Ready, Values};
use crate::suite::{Bases, Selected};
use crate::terminal::{Graphics, History, Profile, Size, Terminal, TerminalKind};

/// More than is kept of a command's output.
const FLOOD_BLOCK_BYTES: usize = 17 << 10;

/// Zero bytes part the files `0.json` to `9.json`. The first is the spec, and any of them can be a base. The last is
/// also what each command and service writes.
pub fn spec(bytes: &[u8]) {
    let files: Vec<Vec<u8>> = bytes.splitn(10, |&byte| byte == 0).map(Vec::from).collect();
    let output = files[files.len() - 1].clone();
    let mut bases = Bases::reading_with(move |path| {
        let number = (0..files.len()).find(|number| path.ends_with(format!("{number}.json")));
        crate::files::decode(files[number.ok_or(io::ErrorKind::NotFound)?].clone())
    });
    let selected = Selected::load_with(Path::new("0.json"), &mut bases);
    selected.blank_result();
    let sources = &selected.sources;
    let spec = match &selected.spec {
        Ok(spec) => spec,
        Err(error) => return assert!(error.location.line > 0 && !error.cause.is_empty()),
    };
    let values = Values {
        spec_directories: vec!["/specs (1)".into(); sources.len()],
        workspace: "/workspace".into(),
        home: "/home".into(),
        temp: "/temp".into(),
        run_id: "r1".into(),
        ports: spec
            .header
            .needs
            .ports
            .keys()
            .map(|name| (name.clone(), 20_000))
            .collect(),
        host_variables: spec
            .header
            .needs
            .host_variables
            .iter()
            .map(|name| (name.clone(), "${a}\\".into()))
            .collect(),
    };
    let _ = crate::spec::parse(sources, Some(&values));

    let size = Size::clamped(
        spec.header.size.width.min(20),
        spec.header.size.height.min(6),
    );
    let mut terminal = Terminal::new(spec.header.terminal, size, History::InFrames);
    terminal.feed(spec.header.target.command.words.concat().as_bytes());
    let frame = terminal.frame();
    let masks = Masks::new(
        spec.header.masks.clone(),
        spec.header.inherit_env.iter().map(String::as_str),
    );
    for step in spec.all_steps() {
        step.to_string();
        step.to_json();
        step.action.matcher().map(|matcher| holds(matcher, &frame));
        match &step.action {
            Action::Snapshot(snapshot) => _ = masks.snapshot_of(&frame, snapshot),
            Action::Run(run) => flood(HelperOutput::of_command(run), &output),
            Action::Service(service) => {
                flood(HelperOutput::of_service(service), &output);
                if let Ready::Output(text) = &service.ready {
                    let mut kept = HelperOutput::of_service(service);
                    output
                        .chunks(3)
                        .for_each(|piece| kept.add(Stream::Stdout, piece));
                    assert_eq!(
                        kept.has(text),
                        memchr::memmem::find(&output, text.as_bytes()).is_some()
                    );
                }
            }
            _ => {}
        }
    }
}

fn flood(mut kept: HelperOutput, output: &[u8]) {
    let block = output.repeat(FLOOD_BLOCK_BYTES.div_ceil(output.len().max(1)));
    for stream in [Stream::Stdout, Stream::Stderr, Stream::Stdout] {
        kept.add(stream, &block);
    }
    assert!(
        kept.tail().len() <= 3 * FLOOD_BLOCK_BYTES,
        "a byte is at most one replacement character"
    );
}

pub fn report(bytes: &[u8]) {
    use crate::report::{Format, saved};
    let Ok(Ok(report)) = crate::files::decode(bytes.into()).map(|text| saved::parse(&text)) else {
        return;
    };
    let suite = saved::with_evidence(report, Path::new("no-such-evidence-root"));
    for format in [Format::Html, Format::Junit, Format::Markdown, Format::Json] {
        let _ = format.render(&suite);
    }
}

/// A byte for the exit status, and then, parted by zero bytes: the input, the earlier output and the last output.
pub fn crash_report(bytes: &[u8]) {
    let [code, rest @ ..] = bytes else {
        return;
    };
    let text = String::from_utf8_lossy(rest);
    let mut parts = text.rsplitn(3, '\0');
    let [last_output, earlier, input] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let mut terminal = Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
    terminal.feed(crate::text::prefix(earlier, 200).as_bytes());
    for status in [
        ExitStatus::Code((*code).into()),
        ExitStatus::Signal(code % 32),
    ] {
        let bug = in_ending(&Ending {
            status: Some(status),
            carrier: crate::process::Fate::Alive,
            names: &["app".into()],
            last_output,
            all_output: &format!("{earlier}{last_output}"),
            input,
            screen_before: &terminal.frame(),
            left_broken: Vec::new(),
        });
        if let Some(bug) = bug {
            assert!(!bug.place.is_empty() && bug.place.len() < 1_000);
            assert!(
                status.is_crash() || !last_output.trim().is_empty(),
                "silence is no crash"
            );
        }
    }
}

/// 0xff, which no text holds, and the two bytes after it are a resize.
pub fn terminal(bytes: &[u8]) {
    let graphics = Some(Graphics::NAMED[bytes.len() % Graphics::NAMED.len()].1);
    let modern = Profile {
        graphics,
        ..TerminalKind::Modern.into()
    };
    for kind in [TerminalKind::Xterm.into(), modern] {
        let [mut whole, mut split] = [(); 2].map(|()| {
            let mut terminal = Terminal::new(kind, Size::clamped(10, 4), History::InFrames);
            terminal.follow_lines();
            terminal
        });
        for phase in bytes.split(|&byte| byte == 0xff) {
            let [width, height, output @ ..] = phase else {
                continue;
            };
            let size = Size::clamped(u16::from(width % 24), u16::from(height % 8));
            whole.resize(size);
            split.resize(size);
            whole.feed(output);
            output
                .chunks(usize::from(width % 5) + 1)
                .for_each(|chunk| split.feed(chunk));
            assert_eq!(whole.frame(), split.frame());
            assert_eq!(whole.take_replies(), split.take_replies());
            Masks::new(Vec::new(), ["secret"]).text_of(
                &whole.frame(),
                &Area::SCREEN,
                Detail::TextAndStyles,
            );
        }
    }
}
