//! Entry points for `tests/fuzz`. Each must survive any bytes.

use std::path::Path;

use crate::screen::{Masks, holds, snapshot_text};
use crate::spec::{Action, Declared};
use crate::terminal::{History, Size, Terminal};

pub fn spec(bytes: &[u8]) {
    let Ok(source) = crate::files::decode(bytes.into()) else { return };
    Declared::read(&source);
    let Ok(spec) = crate::spec::parse(&source) else { return };
    let mut terminal =
        Terminal::new(Size::clamped(spec.size.width.min(20), spec.size.height.min(6)), History::InFrames);
    terminal.feed(spec.command.concat().as_bytes());
    let (frame, masks) =
        (terminal.frame(), Masks::new(spec.masks.clone(), spec.inherit_env.iter().map(String::as_str)));
    for step in &spec.steps {
        step.to_string();
        match &step.action {
            Action::Expect(matcher) => _ = holds(matcher, &frame),
            Action::Snapshot(snapshot) => _ = snapshot_text(&masks.view(&frame, snapshot.area), snapshot.styles),
            _ => {}
        }
    }
}

pub fn report(bytes: &[u8]) {
    use crate::report::{Format, saved};
    let Ok(report) =
        crate::files::decode(bytes.into()).map_err(|error| error.to_string()).and_then(|text| saved::parse(&text))
    else {
        return;
    };
    let suite = saved::with_evidence(report, Path::new("no-such-evidence-root"));
    for format in [Format::Html, Format::Junit, Format::Markdown, Format::Json] {
        let _ = format.render(&suite);
    }
}

/// 0xff, which no text holds, and the two bytes after it are a resize.
pub fn terminal(bytes: &[u8]) {
    let [mut whole, mut split] = [(); 2].map(|()| Terminal::new(Size::clamped(10, 4), History::InFrames));
    for phase in bytes.split(|&byte| byte == 0xff) {
        let [width, height, output @ ..] = phase else { continue };
        let size = Size::clamped(u16::from(width % 24), u16::from(height % 8));
        whole.resize(size);
        split.resize(size);
        whole.feed(output);
        output.chunks(usize::from(width % 5) + 1).for_each(|chunk| split.feed(chunk));
        assert_eq!(whole.frame(), split.frame());
        assert_eq!(whole.take_replies(), split.take_replies());
        snapshot_text(&Masks::new(Vec::new(), ["secret"]).view(&whole.frame(), Default::default()), true);
    }
}
