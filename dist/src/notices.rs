//! The licences of everything that is linked into a release binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::build::{FEATURES, Target, cargo, output};

fn licence_texts(package: &Value) -> Result<Vec<String>> {
    let directory =
        Path::new(package["manifest_path"].as_str().unwrap_or_default()).with_file_name("");
    let mut texts = Vec::new();
    for entry in directory
        .read_dir()
        .with_context(|| format!("cannot list {}", directory.display()))?
    {
        let path = entry?.path();
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_uppercase();
        if path.is_file()
            && ["LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE"]
                .iter()
                .any(|start| name.starts_with(start))
        {
            texts.push(
                String::from_utf8_lossy(&crate::read(&path)?)
                    .replace("\r\n", "\n")
                    .trim()
                    .to_string(),
            );
        }
    }
    Ok(texts)
}

pub fn generate(target: &Target) -> Result<String> {
    let mut tree = cargo("tree");
    tree.args([
        "--package",
        "playtestr",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
        "--target",
        &target.triple,
    ]);
    let tree = output(tree.args(FEATURES))?;
    let linked: BTreeSet<_> = tree
        .lines()
        .skip(1)
        .map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" "))
        .collect();
    let metadata = output(
        cargo("metadata")
            .args(["--format-version", "1", "--filter-platform", &target.triple])
            .args(FEATURES),
    )?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let mut notices =
        String::from("playtestr is built with the Rust standard library (MIT OR Apache-2.0)");
    if target.triple.ends_with("linux-gnu") {
        notices += ",\nthe GNU C Library (LGPL-2.1-or-later; build playtestr from its source to relink it)";
    } else if target.triple.ends_with("linux-musl") {
        notices += ",\nmusl (MIT)";
    }
    notices += "\nand these crates:\n\n";
    let mut users_of_text = BTreeMap::<String, Vec<&str>>::new();
    for name in &linked {
        let field =
            |package: &Value, field: &str| package[field].as_str().unwrap_or_default().to_string();
        let is_it = |package: &&Value| {
            format!("{} v{}", field(package, "name"), field(package, "version")) == *name
        };
        let package = metadata["packages"]
            .as_array()
            .into_iter()
            .flatten()
            .find(is_it)
            .with_context(|| format!("no metadata for {name}"))?;
        writeln!(
            notices,
            "{name}  {}  {}",
            field(package, "license"),
            field(package, "repository")
        )?;
        licence_texts(package)?
            .into_iter()
            .for_each(|text| users_of_text.entry(text).or_default().push(name));
    }
    for (text, users) in users_of_text {
        writeln!(
            notices,
            "\n{}\n{}\n\n{text}",
            "=".repeat(80),
            users.join(", ")
        )?;
    }
    Ok(notices)
}
