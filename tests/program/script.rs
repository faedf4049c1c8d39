//! Each argument is one instruction, `name` or `name:value`, carried out in order.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

pub fn run(instructions: impl Iterator<Item = String>) -> io::Result<()> {
    let mut line = String::new();
    for instruction in instructions {
        let (name, value) = instruction.split_once(':').unwrap_or((&instruction, ""));
        #[cfg(target_os = "linux")]
        if let Some(result) = crate::linux::carry_out(name, value) {
            result?;
            continue;
        }
        let number = || value.parse::<u64>().map_err(io::Error::other);
        match name {
            "print" => say(&value.replace("{line}", line.trim_end()))?,
            "line" => {
                line.clear();
                io::stdin().read_line(&mut line)?;
            }
            "key" => _ = io::stdin().read(&mut [0; 64])?,
            // It needs no timer to see how soon the next key comes.
            "paste-guard" => {
                let started = std::time::Instant::now();
                _ = io::stdin().read(&mut [0; 64])?;
                say(if started.elapsed() < Duration::from_millis(40) {
                    " pasted"
                } else {
                    " submitted"
                })?;
            }
            "raw" => crossterm::terminal::enable_raw_mode()?,
            "cooked" => crossterm::terminal::disable_raw_mode()?,
            "sleep" => std::thread::sleep(Duration::from_millis(number()?)),
            "exit" => std::process::exit(number()? as i32),
            "env" => say(&format!(
                "{value}={}\n",
                std::env::var(value).unwrap_or_else(|_| "<unset>".into())
            ))?,
            "cwd" => say(&format!("cwd={}\n", std::env::current_dir()?.display()))?,
            "pid" => say(&format!("pid {}\n", std::process::id()))?,
            "cat" => say(&std::fs::read_to_string(value)?)?,
            "mkdir" => std::fs::create_dir_all(value)?,
            "remove" => std::fs::remove_file(value)?,
            "write" | "append" => {
                let (path, text) = value.split_once('=').unwrap_or((value, ""));
                let mut options = std::fs::File::options();
                let mut file = options
                    .create(true)
                    .write(true)
                    .append(name == "append")
                    .truncate(name == "write")
                    .open(path)?;
                file.write_all(text.replace("{line}", line.trim_end()).as_bytes())?;
            }
            "await" => await_file(value)?,
            // Exits with 1 on exactly this run, counted in a file.
            "fail-on-run" => {
                let mut runs = std::fs::File::options()
                    .create(true)
                    .append(true)
                    .open("runs")?;
                runs.write_all(b"x")?;
                if runs.metadata()?.len() == number()? {
                    std::process::exit(1);
                }
            }
            "lines" => (1..=number()?).try_for_each(|line| say(&format!("line {line}\n")))?,
            "reads" => show_reads(Duration::from_millis(number().unwrap_or(0)))?,
            "events" => show_key_events()?,
            "tick" => (0..).try_for_each(|tick| {
                std::thread::sleep(Duration::from_millis(5));
                say(&format!("\x1b[{value};1Htick {tick:05}"))
            })?,
            "stderr" => io::stderr().write_all(value.as_bytes())?,
            "count-input" => say(&format!(
                "{} bytes\n",
                io::copy(&mut io::stdin(), &mut io::sink())?
            ))?,
            "serve" => {
                for connection in TcpListener::bind(("127.0.0.1", number()? as u16))?.incoming() {
                    // A look at whether the port is open reads nothing.
                    let _ = connection?.write_all(b"served\n");
                }
            }
            "fetch" => say(&io::read_to_string(TcpStream::connect((
                "127.0.0.1",
                number()? as u16,
            ))?)?)?,
            // The file stays locked for as long as this process lives.
            "hold" => {
                let file = std::fs::File::create(value)?;
                file.lock()?;
                std::mem::forget(file);
                std::fs::write(format!("{value}.held"), "")?;
            }
            "ignore-signals" => ctrlc::set_handler(|| {}).map_err(io::Error::other)?,
            "on-interrupt" => {
                let code = number()? as i32;
                ctrlc::set_handler(move || std::process::exit(code)).map_err(io::Error::other)?;
            }
            // Runs a command until the file `ready` exists, interrupts it as Ctrl+C would, and exits with its code.
            "interrupt" => {
                let mut words = value.split(',');
                let mut child = Command::new(words.next().unwrap_or_default())
                    .args(words)
                    .spawn()?;
                ctrlc::set_handler(|| {}).map_err(io::Error::other)?;
                await_file("ready")?;
                interrupt_terminal()?;
                std::process::exit(child.wait()?.code().unwrap_or(-1));
            }
            // Instructions for a child, separated by commas. Semicolons separate those for its own child.
            "spawn" => {
                _ = Command::new(std::env::current_exe()?)
                    .args(value.split(',').map(|word| word.replace(';', ",")))
                    .spawn()?
            }
            "log" => flood(number()?, log_line)?,
            "wide" => flood(number()?, |n| {
                format!("{n:06}\t請求已經處理完畢\tリクエスト {} 件\n", n % 97)
            })?,
            "moves" => flood(number()?, |n| {
                format!(
                    "\x1b[{};{}H\x1b[3{}mword{:03}",
                    n % 23 + 1,
                    n * 7 % 70 + 1,
                    n % 6 + 1,
                    n % 997
                )
            })?,
            "fills" => flood(number()?, |_| "\x1b#8".into())?,
            // `count,text`, where `{n}` in the text is the number of each copy.
            "repeat" => {
                let (count, text) = value.split_once(',').unwrap_or((value, ""));
                let mut stdout = io::BufWriter::new(unbuffered_stdout()?);
                for copy in 0..count.parse::<u64>().map_err(io::Error::other)? {
                    stdout.write_all(text.replace("{n}", &copy.to_string()).as_bytes())?;
                }
                stdout.flush()?;
            }
            #[cfg(target_os = "linux")]
            "undumpable" => rustix::process::set_dumpable_behavior(
                rustix::process::DumpableBehavior::NotDumpable,
            )?,
            #[cfg(unix)]
            "select" | "poll" => {
                use rustix::event::{PollFd, PollFlags, poll};
                let (stdin, length) = (io::stdin(), Duration::from_millis(number()?));
                let mut watched = [PollFd::new(&stdin, PollFlags::PRI)];
                let count = usize::from(name == "poll");
                poll(&mut watched[..count], length.try_into().ok().as_ref())?;
            }
            "abort" => std::process::abort(),
            "panic" => panic!("{value}"),
            "spin" => loop {
                std::hint::spin_loop();
            },
            "megabytes" => std::mem::forget(std::hint::black_box(vec![
                1u8;
                number()? as usize
                    * 1_000_000
            ])),
            "menu" => menu()?,
            #[cfg(unix)]
            "pixels" => {
                let size = crossterm::terminal::window_size()?;
                say(&format!("pixels {}x{}\n", size.width, size.height))?;
            }
            #[cfg(unix)]
            "nonblocking" => rustix::io::ioctl_fionbio(io::stdin(), true)?,
            _ => return Err(io::Error::other(format!("unknown instruction {name}"))),
        }
    }
    Ok(())
}

fn await_file(path: &str) -> io::Result<()> {
    while !std::fs::exists(path)? {
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

fn interrupt_terminal() -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::process::kill_current_process_group(
        rustix::process::Signal::INT,
    )?);
    #[cfg(windows)]
    return crate::windows::interrupt_console();
}

fn say(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// Prints what each `read` returns, until a `q`.
fn show_reads(pause: Duration) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    loop {
        std::thread::sleep(pause);
        match io::stdin()
            .read(&mut buffer)
            .map(|count| &buffer[..count])?
        {
            b"" | b"q" => return Ok(()),
            read => say(&format!("<{}>", read.escape_ascii()))?,
        }
    }
}

/// Prints each key as a terminal library reports it, which is the same on every system.
fn show_key_events() -> io::Result<()> {
    loop {
        if let Some(key) = crossterm::event::read()?.as_key_press_event() {
            let modifiers: String = key
                .modifiers
                .iter_names()
                .map(|(name, _)| format!("{name} "))
                .collect();
            say(&format!("\r\n<{modifiers}{:?}>", key.code))?;
        }
    }
}

fn log_line(n: u32) -> String {
    format!(
        "\x1b[2m12:00:{:02}\x1b[0m \x1b[3{}mINFO\x1b[0m request {n:06} served /api/items in {} ms\n",
        n % 60,
        n % 6 + 1,
        n % 97
    )
}

fn flood(bytes: u64, line: fn(u32) -> String) -> io::Result<()> {
    let block: String = (0..1_000).map(line).collect();
    (0..bytes.div_ceil(block.len() as u64)).try_for_each(|_| say(&block))
}

/// `j` moves down, and Enter chooses.
fn menu() -> io::Result<()> {
    crossterm::terminal::enable_raw_mode()?;
    let mut selected = 0;
    loop {
        let item = |item| {
            if item == selected {
                format!("\x1b[7m> item {item}\x1b[0m\r\n")
            } else {
                format!("  item {item}\r\n")
            }
        };
        let screen = format!(
            "\x1b[H\x1b[2JMenu\r\n{}selected {selected}",
            (0..6).map(item).collect::<String>()
        );
        // One write, which line buffering would split.
        unbuffered_stdout()?.write_all(screen.as_bytes())?;
        let mut key = [0];
        if io::stdin().read(&mut key)? == 0 || key == *b"\r" {
            return crossterm::terminal::disable_raw_mode();
        }
        selected = (selected + usize::from(key == *b"j")) % 6;
    }
}

fn unbuffered_stdout() -> io::Result<std::fs::File> {
    #[cfg(unix)]
    return Ok(std::os::fd::AsFd::as_fd(&io::stdout())
        .try_clone_to_owned()?
        .into());
    #[cfg(windows)]
    return Ok(std::os::windows::io::AsHandle::as_handle(&io::stdout())
        .try_clone_to_owned()?
        .into());
}
