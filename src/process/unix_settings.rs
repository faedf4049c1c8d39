//! Naming the differences between two sets of a terminal's settings.

use nix::sys::termios::{InputFlags, LocalFlags, OutputFlags, Termios};

const CONTROL_CHARACTERS: [(usize, &str); 16] = [
    (libc::VINTR, "intr"),
    (libc::VQUIT, "quit"),
    (libc::VERASE, "erase"),
    (libc::VKILL, "kill"),
    (libc::VEOF, "eof"),
    (libc::VEOL, "eol"),
    (libc::VEOL2, "eol2"),
    (libc::VSTART, "start"),
    (libc::VSTOP, "stop"),
    (libc::VSUSP, "susp"),
    (libc::VREPRINT, "rprnt"),
    (libc::VWERASE, "werase"),
    (libc::VLNEXT, "lnext"),
    (libc::VDISCARD, "discard"),
    (libc::VMIN, "min"),
    (libc::VTIME, "time"),
];

fn flag_changes<F: bitflags::Flags + Copy>(first: F, now: F, left_out: F) -> Vec<String> {
    let changed = first.symmetric_difference(now).difference(left_out);
    changed
        .iter_names()
        .map(|(name, flag)| {
            format!(
                "{name} is {}",
                if now.contains(flag) { "on" } else { "off" }
            )
        })
        .collect()
}

/// Without those of `LineDiscipline`, which have their own words, and without the kernel's own notes.
pub fn differences(first: &Termios, now: Option<Termios>) -> Vec<String> {
    let Some(now) = now else { return Vec::new() };
    let left_out = LocalFlags::ECHO
        | LocalFlags::ICANON
        | LocalFlags::ISIG
        | LocalFlags::PENDIN
        | LocalFlags::FLUSHO;
    let mut found = [
        flag_changes(first.input_flags, now.input_flags, InputFlags::ICRNL),
        flag_changes(first.output_flags, now.output_flags, OutputFlags::OPOST),
        flag_changes(first.local_flags, now.local_flags, left_out),
    ]
    .concat();
    if first.control_flags != now.control_flags {
        found.push("the speed or another line setting is changed".into());
    }
    for (index, name) in CONTROL_CHARACTERS {
        if first.control_chars[index] != now.control_chars[index] {
            found.push(format!("the control character {name} is changed"));
        }
    }
    found
}
