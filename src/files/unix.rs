use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::THROUGH_LINK;

const READ: OFlags = OFlags::RDONLY
    .union(OFlags::NONBLOCK)
    .union(OFlags::NOCTTY)
    .union(OFlags::CLOEXEC);

/// The same for every name of one file.
pub type FileId = (u64, u64);

pub fn file_id(_path: &Path, metadata: &Metadata) -> io::Result<FileId> {
    Ok((metadata.dev(), metadata.ino()))
}

pub fn is_link(metadata: &Metadata) -> bool {
    metadata.is_symlink()
}

pub use is_link as is_link_or_reparse_point;

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(path, READ, Mode::empty())?.into())
}

/// Opens `relative` under `root` through no link and no `..`, even if one is swapped in meanwhile.
pub fn open_beneath(root: &Path, relative: &Path) -> io::Result<File> {
    let mut opened = rustix::fs::open(
        root,
        READ | OFlags::DIRECTORY | OFlags::NOFOLLOW,
        Mode::empty(),
    )?;
    for component in relative
        .components()
        .filter(|component| *component != Component::CurDir)
    {
        let Component::Normal(name) = component else {
            return Err(io::Error::other("the path leaves its directory"));
        };
        opened = rustix::fs::openat(&opened, name, READ | OFlags::NOFOLLOW, Mode::empty())
            .map_err(|errno| {
                match rustix::fs::statat(&opened, name, AtFlags::SYMLINK_NOFOLLOW) {
                    Ok(stat) if FileType::from_raw_mode(stat.st_mode).is_symlink() => {
                        io::Error::other(THROUGH_LINK)
                    }
                    _ => errno.into(),
                }
            })?;
    }
    Ok(opened.into())
}

/// Opens an empty regular file at `relative` under `root`, making its parents. As [`open_beneath`], it goes through
/// no link, and nor does it write to a file that has another name, which may lie elsewhere.
pub fn create_beneath(root: &Path, relative: &Path) -> io::Result<File> {
    let name = relative.file_name().ok_or(io::ErrorKind::IsADirectory)?;
    let mut parent = PathBuf::new();
    let mut directory = open_beneath(root, &parent)?;
    for component in super::paths::parent(relative).components() {
        match rustix::fs::mkdirat(
            &directory,
            component.as_os_str(),
            Mode::from_raw_mode(0o777),
        ) {
            Ok(()) | Err(Errno::EXIST) => parent.push(component),
            Err(errno) => return Err(errno.into()),
        }
        directory = open_beneath(root, &parent)?;
    }
    let open = |flags| {
        let flags = flags
            | OFlags::WRONLY
            | OFlags::CREATE
            | OFlags::NOFOLLOW
            | OFlags::NONBLOCK
            | OFlags::NOCTTY
            | OFlags::CLOEXEC;
        match rustix::fs::openat(&directory, name, flags, Mode::from_raw_mode(0o666)) {
            Err(Errno::LOOP) => Err(io::Error::other(THROUGH_LINK)),
            other => Ok(File::from(other?)),
        }
    };
    let file = open(OFlags::empty())?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it exists and is not a regular file"));
    } else if metadata.nlink() > 1 {
        rustix::fs::unlinkat(&directory, name, AtFlags::empty())?;
        return open(OFlags::EXCL);
    }
    file.set_len(0).map(|()| file)
}

/// The bytes and the files that there is room for. A file system that does not say has no limit.
pub fn free_space(path: &Path) -> [u64; 2] {
    let Ok(space) = rustix::fs::statvfs(path) else {
        return [u64::MAX; 2];
    };
    let known = |total: u64, free: u64| if total == 0 { u64::MAX } else { free };
    [
        known(
            space.f_blocks,
            space.f_bavail.saturating_mul(space.f_frsize),
        ),
        known(space.f_files, space.f_favail),
    ]
}
