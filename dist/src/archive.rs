//! Archives whose bytes depend only on their members: fixed order, times and owners.

use std::io::{Cursor, Read, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;

/// 1980-01-01, the earliest time that zip can hold.
const TIMESTAMP: u64 = 315_532_800;

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub contents: Vec<u8>,
    pub executable: bool,
}

impl Member {
    pub fn text(name: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            contents: contents.into(),
            executable: false,
        }
    }

    pub fn inside(self, folder: &str) -> Self {
        Self {
            name: format!("{folder}/{}", self.name),
            ..self
        }
    }
    fn mode(&self) -> u32 {
        if self.executable { 0o755 } else { 0o644 }
    }
}

pub fn tar_gz(folder: &str, members: &[Member]) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    for member in members {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(member.contents.len() as u64);
        header.set_mode(member.mode());
        header.set_mtime(TIMESTAMP);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(
            &mut header,
            format!("{folder}/{}", member.name),
            member.contents.as_slice(),
        )?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// The files of a release archive, by their names in its folder.
pub fn members(name: &str, archive: &[u8]) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    let mut add = |path: &str, file: &mut dyn Read| {
        let mut member = Member::text(path.rsplit('/').next().unwrap_or_default(), []);
        member.executable = member.name.starts_with("playtestr");
        file.read_to_end(&mut member.contents)
            .map(|_| members.push(member))
    };
    if name.ends_with(".zip") {
        let mut archive = zip::ZipArchive::new(Cursor::new(archive))?;
        for index in 0..archive.len() {
            let mut file = archive.by_index(index)?;
            let path = String::from_utf8_lossy(file.name_raw()).into_owned();
            add(&path, &mut file)?;
        }
    } else {
        for file in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
            let mut file = file?;
            let path = file.path()?.to_string_lossy().into_owned();
            add(&path, &mut file)?;
        }
    }
    Ok(members)
}

pub fn zip(members: &[Member]) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
    for member in members {
        let options = options
            .last_modified_time(zip::DateTime::default())
            .unix_permissions(member.mode());
        archive.start_file(member.name.as_str(), options)?;
        archive.write_all(&member.contents)?;
    }
    Ok(archive.finish()?.into_inner())
}
