//! Builds release archives, their checksum file and the stamped install scripts.

mod archive;
mod build;
mod notices;

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use sha2::{Digest, Sha256};

use archive::Member;
use build::Target;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Parser)]
#[command(about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The repository to stamp into the binary and the scripts, as OWNER/NAME
    #[arg(long, global = true, env = "GITHUB_REPOSITORY")]
    repository: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Build one archive, and bring the checksum file up to date
    Package {
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// A Rust target triple [default: this machine's]
        #[arg(long, value_name = "T")]
        target: Option<String>,
        /// Link with `cargo zigbuild`
        #[arg(long)]
        zig: bool,
        /// Pack this binary, such as a signed one, and build nothing
        #[arg(long, value_name = "FILE", conflicts_with = "zig")]
        binary: Option<PathBuf>,
    },
    /// Write the install scripts, and the checksum file for the archives in DIR
    Finish {
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Through a temporary name, so that no half-written file is ever checksummed.
fn publish(out: &Path, name: &str, contents: &[u8]) -> Result<()> {
    let (partial, path) = (out.join(format!(".{name}.partial")), out.join(name));
    let written =
        fs::create_dir_all(out).and_then(|()| fs::write(&partial, contents)).and_then(|()| fs::rename(&partial, &path));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}", path.display());
    Ok(())
}

fn package(out: &Path, target: &Target, binary: &Path) -> Result<()> {
    let text =
        |name| Ok::<_, anyhow::Error>(Member { name, contents: read(&project_root().join(name))?, executable: false });
    let members = [
        text("LICENSE")?,
        text("README.md")?,
        Member {
            name: "THIRD-PARTY-NOTICES.txt",
            contents: notices::generate(target)?.into_bytes(),
            executable: false,
        },
        Member { name: target.binary_name(), contents: read(binary)?, executable: true },
    ];
    let folder = format!("playtestr_{VERSION}_{}_{}", target.os, target.arch);
    match target.os {
        "windows" => publish(out, &format!("{folder}.zip"), &archive::zip(&folder, &members)?),
        _ => publish(out, &format!("{folder}.tar.gz"), &archive::tar_gz(&folder, &members)?),
    }
}

fn write_checksums(out: &Path) -> Result<()> {
    let mut names = fs::read_dir(out)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect::<Result<Vec<_>>>()?;
    names.retain(|name| {
        name.starts_with(&format!("playtestr_{VERSION}_")) && (name.ends_with(".tar.gz") || name.ends_with(".zip"))
    });
    names.sort();
    ensure!(!names.is_empty(), "{} holds no archive of version {VERSION}; run `package` first", out.display());
    let mut lines = String::new();
    for name in names {
        Sha256::digest(read(&out.join(&name))?).iter().try_for_each(|byte| write!(lines, "{byte:02x}"))?;
        writeln!(lines, "  {name}")?;
    }
    publish(out, &format!("checksums-v{VERSION}.txt"), lines.as_bytes())
}

fn main() -> Result<()> {
    let Cli { command, repository } = Cli::parse();
    let is_plain =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let is_valid = |text: &String| text.split_once('/').is_some_and(|(owner, name)| is_plain(owner) && is_plain(name));
    ensure!(repository.iter().all(is_valid), "--repository must be OWNER/NAME");
    match command {
        Command::Package { out, target, zig, binary } => {
            let target = Target::new(target)?;
            let binary = binary.map_or_else(|| build::release_binary(&target, repository.as_deref(), zig), Ok)?;
            package(&out, &target, &binary)?;
            write_checksums(&out)
        }
        Command::Finish { out } => {
            let repository = repository.context("the install scripts need --repository OWNER/NAME")?;
            write_checksums(&out)?;
            for (name, script) in
                [("install.sh", include_str!("../install.sh")), ("install.ps1", include_str!("../install.ps1"))]
            {
                publish(
                    &out,
                    name,
                    script.replace("@REPOSITORY@", &repository).replace("@VERSION@", VERSION).as_bytes(),
                )?;
            }
            Ok(())
        }
    }
}
