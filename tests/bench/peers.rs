//! The same flow without playtestr: wait for each text, then type its keys.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Command;
use std::time::Duration;

use crate::harness::this_program;

pub struct Flow<'a> {
    pub instructions: &'a [&'a str],
    pub size: (u16, u16),
    pub exchanges: &'a [(&'a str, &'a str)],
}

/// No emulator, no session and no cleanup: the raw bytes are searched as they come.
pub fn floor(flow: &Flow) {
    let size = portable_pty::PtySize {
        cols: flow.size.0,
        rows: flow.size.1,
        ..Default::default()
    };
    let pair = portable_pty::native_pty_system().openpty(size).unwrap();
    let slave = File::options()
        .read(true)
        .write(true)
        .custom_flags(libc::O_NOCTTY)
        .open(pair.master.tty_name().unwrap())
        .unwrap();
    let mut command = Command::new(this_program());
    command
        .arg("target")
        .args(flow.instructions)
        .env_clear()
        .stdin(slave.try_clone().unwrap())
        .stdout(slave);
    let mut child = command.spawn().unwrap();
    let (mut reader, mut writer) = (
        pair.master.try_clone_reader().unwrap(),
        pair.master.take_writer().unwrap(),
    );
    let mut buffer = vec![0; 64 << 10];
    for (text, keys) in flow.exchanges {
        let mut tail = Vec::new();
        while !tail.ends_with(text.as_bytes()) {
            let count = reader.read(&mut buffer).unwrap();
            tail.extend(&buffer[count.saturating_sub(text.len())..count]);
        }
        writer.write_all(keys.as_bytes()).unwrap();
    }
    assert!(child.wait().unwrap().success());
}

pub fn termlens(flow: &Flow) {
    let builder = termlens::Terminal::builder()
        .size(flow.size.0, flow.size.1)
        .env_clear()
        .timeout(Duration::from_secs(120));
    let mut terminal = builder
        .arg("target")
        .args(flow.instructions)
        .spawn(this_program())
        .unwrap();
    for (text, keys) in flow.exchanges {
        terminal.wait_until(|screen| screen.contains(text)).unwrap();
        if !keys.is_empty() {
            terminal.send_str(keys).unwrap();
        }
    }
    assert!(terminal.wait_exit().unwrap().success());
}
