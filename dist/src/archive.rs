//! Archives whose bytes depend only on their members: fixed order, times and owners.

use std::io::{Cursor, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;

/// 1980-01-01, the earliest time that zip can hold.
const TIMESTAMP: u64 = 315_532_800;

pub struct Member {
    pub name: &'static str,
    pub contents: Vec<u8>,
    pub executable: bool,
}

impl Member {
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
        archive.append_data(&mut header, format!("{folder}/{}", member.name), member.contents.as_slice())?;
    }
    Ok(archive.into_inner()?.finish()?)
}

pub fn zip(folder: &str, members: &[Member]) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
    for member in members {
        let options = options.last_modified_time(zip::DateTime::default()).unix_permissions(member.mode());
        archive.start_file(format!("{folder}/{}", member.name), options)?;
        archive.write_all(&member.contents)?;
    }
    Ok(archive.finish()?.into_inner())
}
