//! Builds release archives, and from them the checksum file, the install scripts and the packages of other channels.

mod archive;
mod build;
mod homebrew;
mod notices;
mod npm;
mod release;
mod wheel;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use archive::Member;
use build::Target;
use release::{Archive, Asset};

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
    /// Write the checksum file, install scripts, npm packages, wheels and Homebrew formula for the archives in DIR
    Finish {
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The launcher's name on npm, with or without a scope
        #[arg(long, value_name = "NAME", default_value = "playtestr")]
        npm_name: String,
        /// The project's name on PyPI
        #[arg(long, value_name = "NAME", default_value = "playtestr")]
        pypi_name: String,
    },
}

fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap_or(Path::new("."))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Through a temporary name, so that no half-written file is ever checksummed.
fn publish(out: &Path, name: &str, contents: &[u8]) -> Result<()> {
    let (partial, path) = (out.join(format!(".{name}.partial")), out.join(name));
    let written = fs::create_dir_all(out)
        .and_then(|()| fs::write(&partial, contents))
        .and_then(|()| fs::rename(&partial, &path));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}", path.display());
    Ok(())
}

fn package(out: &Path, target: &Target, binary: &Path) -> Result<()> {
    let text =
        |name: &str| read(&project_root().join(name)).map(|contents| Member::text(name, contents));
    let members = [
        text("LICENSE")?,
        text("README.md")?,
        Member::text("THIRD-PARTY-NOTICES.txt", notices::generate(target)?),
        Member {
            executable: true,
            ..Member::text(target.binary_name(), read(binary)?)
        },
    ];
    let folder = format!("playtestr_{VERSION}_{}_{}", target.os, target.arch);
    match target.os {
        "windows" => publish(
            out,
            &format!("{folder}.zip"),
            &archive::zip(&members.map(|member| member.inside(&folder)))?,
        ),
        _ => publish(
            out,
            &format!("{folder}.tar.gz"),
            &archive::tar_gz(&folder, &members)?,
        ),
    }
}

fn write_checksums(out: &Path) -> Result<Vec<Archive>> {
    let archives = release::archives(out)?;
    let lines: String = archives
        .iter()
        .map(|archive| format!("{}  {}\n", archive.sha256, archive.file_name))
        .collect();
    publish(out, &format!("checksums-v{VERSION}.txt"), lines.as_bytes())?;
    Ok(archives)
}

fn finish(out: &Path, repository: &str, npm_name: &str, pypi_name: &str) -> Result<()> {
    let archives = write_checksums(out)?;
    let stamped = |name: &str, script: &str| Asset {
        name: name.into(),
        contents: script
            .replace("@REPOSITORY@", repository)
            .replace("@VERSION@", VERSION)
            .into(),
    };
    let mut assets = vec![
        stamped("install.sh", include_str!("../install.sh")),
        stamped("install.ps1", include_str!("../install.ps1")),
        homebrew::formula(&archives, repository),
    ];
    assets.extend(npm::packages(&archives, npm_name, repository)?);
    for archive in &archives {
        assets.push(wheel::build(archive, pypi_name, repository)?);
    }
    assets
        .iter()
        .try_for_each(|asset| publish(out, &asset.name, &asset.contents))
}

fn main() -> Result<()> {
    let Cli {
        command,
        repository,
    } = Cli::parse();
    let is_plain = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let is_valid = |text: &String| {
        text.split_once('/')
            .is_some_and(|(owner, name)| is_plain(owner) && is_plain(name))
    };
    ensure!(
        repository.iter().all(is_valid),
        "--repository must be OWNER/NAME"
    );
    match command {
        Command::Package {
            out,
            target,
            zig,
            binary,
        } => {
            let target = Target::new(target)?;
            let binary = binary.map_or_else(
                || build::release_binary(&target, repository.as_deref(), zig),
                Ok,
            )?;
            package(&out, &target, &binary)?;
            write_checksums(&out).map(drop)
        }
        Command::Finish {
            out,
            npm_name,
            pypi_name,
        } => {
            let repository =
                repository.context("the install scripts need --repository OWNER/NAME")?;
            let is_scoped = npm_name
                .strip_prefix('@')
                .is_some_and(|rest| is_valid(&rest.to_string()));
            ensure!(
                is_scoped || is_plain(&npm_name),
                "--npm-name must be NAME or @SCOPE/NAME"
            );
            ensure!(
                is_plain(&pypi_name),
                "--pypi-name may have letters, digits, dots, dashes and underscores"
            );
            finish(&out, &repository, &npm_name, &pypi_name)
        }
    }
}
