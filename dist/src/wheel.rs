//! A wheel that puts the binary itself on PATH, with no Python around it.

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use crate::VERSION;
use crate::archive::{self, Member};
use crate::release::{Archive, Asset, DESCRIPTION};

/// `1.2.3-rc.1` as Python spells it.
fn python_version(version: &str) -> String {
    match version.split_once('-') {
        Some((release, stage)) => {
            format!(
                "{release}{}",
                stage
                    .replace("alpha", "a")
                    .replace("beta", "b")
                    .replace('.', "")
            )
        }
        None => version.into(),
    }
}

pub fn build(archive: &Archive, name: &str, repository: &str) -> Result<Asset> {
    let version = python_version(VERSION);
    let stem = format!("{}-{version}", name.to_lowercase().replace(['-', '.'], "_"));
    let info = format!("{stem}.dist-info");
    let readme = String::from_utf8_lossy(&archive.member("README.md")?.contents);
    let metadata = format!(
        "Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: {DESCRIPTION}\nLicense: MIT\n\
         Project-URL: Source, https://github.com/{repository}\nDescription-Content-Type: text/markdown\n\n{readme}"
    );
    let tags: String = archive
        .platform
        .wheel_tags
        .split('.')
        .map(|tag| format!("Tag: py3-none-{tag}\n"))
        .collect();
    let place = |member: &Member| {
        member.clone().inside(&if member.executable {
            format!("{stem}.data/scripts")
        } else {
            info.clone()
        })
    };
    let mut members: Vec<_> = archive
        .members
        .iter()
        .filter(|member| member.name != "README.md")
        .map(place)
        .collect();
    members.sort_by_key(|member| !member.executable);
    members.push(Member::text("METADATA", metadata).inside(&info));
    let wheel =
        format!("Wheel-Version: 1.0\nGenerator: playtestr-dist\nRoot-Is-Purelib: false\n{tags}");
    members.push(Member::text("WHEEL", wheel).inside(&info));
    let line = |member: &Member| {
        format!(
            "{},sha256={},{}\n",
            member.name,
            URL_SAFE_NO_PAD.encode(Sha256::digest(&member.contents)),
            member.contents.len()
        )
    };
    let record = members.iter().map(line).collect::<String>() + &format!("{info}/RECORD,,\n");
    members.push(Member::text("RECORD", record).inside(&info));
    Ok(Asset {
        name: format!("{stem}-py3-none-{}.whl", archive.platform.wheel_tags),
        contents: archive::zip(&members)?,
    })
}

#[test]
fn a_prerelease_gets_pythons_spelling() {
    assert_eq!(
        ["1.2.3", "1.2.3-rc.1", "1.2.3-beta.2"].map(python_version),
        ["1.2.3", "1.2.3rc1", "1.2.3b2"]
    );
}
