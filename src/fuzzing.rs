//! Entry points for `tests/fuzz`. Each must survive any bytes.

use std::path::Path;
use std::rc::Rc;

use crate::screen::{Masks, holds};
use crate::spec::{Action, Area, Declared, Detail, Document, Source, Values};
use crate::terminal::{History, Size, Terminal, TerminalKind};

/// A zero byte ends a file. The one after it is its base.
pub fn spec(bytes: &[u8]) {
    let source = |(number, bytes): (usize, &[u8])| {
        Some(Rc::new(Source { path: format!("{number}.json").into(), text: crate::files::decode(bytes.into()).ok()? }))
    };
    let Some(sources) = bytes.splitn(3, |&byte| byte == 0).enumerate().map(source).collect::<Option<Vec<_>>>() else {
        return;
    };
    Declared::read(&sources[0]);
    let Ok(Document::Spec(spec)) = crate::spec::parse(&sources, None) else { return };
    let values = Values {
        spec_directories: vec!["/specs (1)".into(); sources.len()],
        workspace: "/workspace".into(),
        home: "/home".into(),
        temp: "/temp".into(),
        ports: spec.needs.ports.iter().map(|name| (name.clone(), 20_000)).collect(),
        host_variables: spec.needs.host_variables.iter().map(|name| (name.clone(), "${a}\\".into())).collect(),
    };
    let _ = crate::spec::parse(&sources, Some(&values));

    let size = Size::clamped(spec.size.width.min(20), spec.size.height.min(6), spec.terminal.kind);
    let mut terminal = Terminal::new(spec.terminal, size, History::InFrames);
    terminal.feed(spec.target.command.words.concat().as_bytes());
    let frame = terminal.frame();
    let masks = Masks::new(spec.masks.clone(), spec.inherit_env.iter().map(String::as_str));
    for step in spec.all_steps() {
        step.to_string();
        step.action.matcher().map(|matcher| holds(matcher, &frame));
        if let Action::Snapshot(snapshot) = &step.action {
            masks.text_of(&frame, &snapshot.area, snapshot.detail);
        }
    }
}

pub fn report(bytes: &[u8]) {
    use crate::report::{Format, saved};
    let Ok(Ok(report)) = crate::files::decode(bytes.into()).map(|text| saved::parse(&text)) else { return };
    let suite = saved::with_evidence(report, Path::new("no-such-evidence-root"));
    for format in [Format::Html, Format::Junit, Format::Markdown, Format::Json] {
        let _ = format.render(&suite);
    }
}

/// 0xff, which no text holds, and the two bytes after it are a resize.
pub fn terminal(bytes: &[u8]) {
    for kind in [TerminalKind::Xterm, TerminalKind::Modern] {
        let [mut whole, mut split] = [(); 2].map(|()| {
            let mut terminal = Terminal::new(kind.into(), Size::clamped(10, 4, kind), History::InFrames);
            terminal.follow_lines();
            terminal
        });
        for phase in bytes.split(|&byte| byte == 0xff) {
            let [width, height, output @ ..] = phase else { continue };
            let size = Size::clamped(u16::from(width % 24), u16::from(height % 8), kind);
            whole.resize(size);
            split.resize(size);
            whole.feed(output);
            output.chunks(usize::from(width % 5) + 1).for_each(|chunk| split.feed(chunk));
            assert_eq!(whole.frame(), split.frame());
            assert_eq!(whole.take_replies(), split.take_replies());
            Masks::new(Vec::new(), ["secret"]).text_of(&whole.frame(), &Area::SCREEN, Detail::TextAndStyles);
        }
    }
}
