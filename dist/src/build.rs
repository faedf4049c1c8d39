//! Compiling the release binary the same way on every machine.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::project_root;

pub const FEATURES: [&str; 2] = ["--features", "self-update"];

pub struct Target {
    pub triple: String,
    pub os: &'static str,
    pub arch: &'static str,
}

impl Target {
    pub fn new(triple: Option<String>) -> Result<Self> {
        let triple = triple
            .map_or_else(
                || output(Command::new("rustc").args(["--print", "host-tuple"])),
                Ok,
            )?
            .trim()
            .to_string();
        let (os, arch) = match triple.as_str() {
            "x86_64-unknown-linux-gnu" | "x86_64-unknown-linux-musl" => ("linux", "amd64"),
            "aarch64-unknown-linux-gnu" | "aarch64-unknown-linux-musl" => ("linux", "arm64"),
            "x86_64-apple-darwin" => ("darwin", "amd64"),
            "aarch64-apple-darwin" => ("darwin", "arm64"),
            "x86_64-pc-windows-msvc" | "x86_64-pc-windows-gnu" => ("windows", "amd64"),
            _ => bail!("no release is made for {triple}; docs/releasing.md lists the targets"),
        };
        Ok(Self { triple, os, arch })
    }

    pub fn binary_name(&self) -> &'static str {
        if self.os == "windows" {
            "playtestr.exe"
        } else {
            "playtestr"
        }
    }
}

pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command
        .current_dir(project_root())
        .args([subcommand, "--locked"]);
    command
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(
        output.status.success(),
        "{:?} failed",
        command.get_program()
    );
    Ok(String::from_utf8(output.stdout)?)
}

pub fn release_binary(target: &Target, repository: Option<&str>, zig: bool) -> Result<PathBuf> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut flags: Vec<_> = env::var("RUSTFLAGS")
        .unwrap_or_default()
        .split_whitespace()
        .map(String::from)
        .collect();
    flags.push(format!(
        "--remap-path-prefix={}=/playtestr",
        project_root().display()
    ));
    flags.extend(
        cargo_home
            .iter()
            .map(|home| format!("--remap-path-prefix={}=/cargo", home.display())),
    );
    // Each registry has a directory of its own, whose name would differ behind a mirror.
    let registries = cargo_home
        .iter()
        .flat_map(|home| home.join("registry").join("src").read_dir())
        .flatten()
        .flatten();
    output(cargo("fetch").args(["--target", &target.triple]))?;
    flags.extend(
        registries
            .map(|registry| format!("--remap-path-prefix={}=/crates", registry.path().display())),
    );
    if target.os != "darwin" {
        flags.push("-Ctarget-feature=+crt-static".into());
    }
    match target.triple.as_str() {
        "x86_64-pc-windows-msvc" => flags.push("-Clink-arg=/Brepro".into()),
        "x86_64-pc-windows-gnu" => flags.push("-Clink-arg=-Wl,--no-insert-timestamp".into()),
        _ => {}
    }

    let mut build = cargo(if zig { "zigbuild" } else { "build" });
    build
        .args([
            "--release",
            "--bin",
            "playtestr",
            "--target",
            &target.triple,
        ])
        .args(FEATURES);
    build
        .arg("--message-format=json-render-diagnostics")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    match repository {
        Some(repository) => build.env("PLAYTESTR_REPOSITORY", repository),
        None => build.env_remove("PLAYTESTR_REPOSITORY"),
    };
    let executable = |line: &str| {
        Some(
            serde_json::from_str::<Value>(line).ok()?["executable"]
                .as_str()?
                .into(),
        )
    };
    output(&mut build)?
        .lines()
        .rev()
        .find_map(executable)
        .context("cargo built no binary")
}
