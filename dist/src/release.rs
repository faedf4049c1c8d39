//! The archives that a release directory holds. Every other channel is made from these.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::VERSION;
use crate::archive::{self, Member};

pub const DESCRIPTION: &str = "Test terminal programs in a real PTY from JSON specs";

pub struct Platform {
    /// As in an archive's name.
    pub name: &'static str,
    pub npm_os: &'static str,
    pub npm_cpus: &'static [&'static str],
    /// The Linux binaries are static, so they suit glibc and musl alike.
    pub wheel_tags: &'static str,
}

const PLATFORMS: [Platform; 5] = [
    Platform {
        name: "darwin_amd64",
        npm_os: "darwin",
        npm_cpus: &["x64"],
        wheel_tags: "macosx_10_12_x86_64",
    },
    Platform {
        name: "darwin_arm64",
        npm_os: "darwin",
        npm_cpus: &["arm64"],
        wheel_tags: "macosx_11_0_arm64",
    },
    Platform {
        name: "linux_amd64",
        npm_os: "linux",
        npm_cpus: &["x64"],
        wheel_tags: "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    },
    Platform {
        name: "linux_arm64",
        npm_os: "linux",
        npm_cpus: &["arm64"],
        wheel_tags: "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    },
    // Windows on Arm runs it under emulation.
    Platform {
        name: "windows_amd64",
        npm_os: "win32",
        npm_cpus: &["x64", "arm64"],
        wheel_tags: "win_amd64",
    },
];

pub struct Archive {
    pub platform: &'static Platform,
    pub file_name: String,
    pub sha256: String,
    pub members: Vec<Member>,
}

impl Archive {
    pub fn member(&self, name: &str) -> Result<&Member> {
        self.members
            .iter()
            .find(|member| member.name == name)
            .with_context(|| format!("{} has no {name}", self.file_name))
    }
}

/// A file to put beside the archives.
pub struct Asset {
    pub name: String,
    pub contents: Vec<u8>,
}

/// In the order of their names.
pub fn archives(out: &Path) -> Result<Vec<Archive>> {
    let mut archives = Vec::new();
    for platform in &PLATFORMS {
        let extension = if platform.npm_os == "win32" {
            "zip"
        } else {
            "tar.gz"
        };
        let file_name = format!("playtestr_{VERSION}_{}.{extension}", platform.name);
        if out.join(&file_name).exists() {
            let bytes = crate::read(&out.join(&file_name))?;
            let members = archive::members(&file_name, &bytes)
                .with_context(|| format!("{file_name} is damaged; package it again"))?;
            let sha256 = Sha256::digest(&bytes)
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect();
            archives.push(Archive {
                platform,
                file_name,
                sha256,
                members,
            });
        }
    }
    ensure!(
        !archives.is_empty(),
        "{} holds no archive of version {VERSION}; run `package` first",
        out.display()
    );
    Ok(archives)
}
