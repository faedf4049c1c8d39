use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path};

use rustix::fs::{AtFlags, FileType, Mode, OFlags};

const READ: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

/// The same for every name of one file.
pub type FileId = (u64, u64);

pub fn file_id(_path: &Path, metadata: &Metadata) -> io::Result<FileId> {
    Ok((metadata.dev(), metadata.ino()))
}

pub fn is_link(metadata: &Metadata) -> bool {
    metadata.is_symlink()
}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(path, READ, Mode::empty())?.into())
}

/// Opens `relative` under `root` through no link and no `..`, even if one is swapped in meanwhile.
pub fn open_beneath(root: &Path, relative: &Path) -> io::Result<File> {
    let mut opened = rustix::fs::open(root, READ | OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())?;
    for component in relative.components().filter(|component| *component != Component::CurDir) {
        let Component::Normal(name) = component else {
            return Err(io::Error::other("the path leaves its directory"));
        };
        opened = rustix::fs::openat(&opened, name, READ | OFlags::NOFOLLOW, Mode::empty()).map_err(|errno| {
            match rustix::fs::statat(&opened, name, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(stat) if FileType::from_raw_mode(stat.st_mode).is_symlink() => {
                    io::Error::other("the path goes through a link, which is never followed")
                }
                _ => errno.into(),
            }
        })?;
    }
    Ok(opened.into())
}
