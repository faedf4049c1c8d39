use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_REPARSE_POINT, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
};

/// The same for every name of one file.
pub use file_id::FileId;

pub fn file_id(path: &Path, _metadata: &Metadata) -> io::Result<FileId> {
    file_id::get_file_id(path)
}

/// Symbolic links and junctions, but not the reparse points of services such as OneDrive.
pub fn is_link(metadata: &Metadata) -> bool {
    metadata.is_symlink()
}

pub fn is_link_or_reparse_point(metadata: &Metadata) -> bool {
    metadata.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT != 0
}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Without FILE_SHARE_DELETE, a directory cannot be renamed or replaced while it is open.
const PINNED: u32 = FILE_SHARE_READ | FILE_SHARE_WRITE;

fn open_unless_link(path: &Path, sharing: u32) -> io::Result<File> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    let file = File::options()
        .read(true)
        .custom_flags(flags)
        .share_mode(sharing)
        .open(path)?;
    if is_link(&file.metadata()?) {
        Err(io::Error::other(super::THROUGH_LINK))
    } else {
        Ok(file)
    }
}

/// The path of `relative` under `root`, and the directories on the way, held open. `prepare` is called on each first.
fn pin_parents(
    root: &Path,
    relative: &Path,
    prepare: impl Fn(&Path),
) -> io::Result<(PathBuf, Vec<File>)> {
    let mut path = root.to_path_buf();
    let mut parents = Vec::new();
    for component in relative
        .components()
        .filter(|component| *component != Component::CurDir)
    {
        let Component::Normal(name) = component else {
            return Err(io::Error::other("the path leaves its directory"));
        };
        prepare(&path);
        parents.push(open_unless_link(&path, PINNED)?);
        path.push(name);
    }
    Ok((path, parents))
}

/// Opens `relative` under `root` through no link and no `..`, even if one is swapped in meanwhile.
pub fn open_beneath(root: &Path, relative: &Path) -> io::Result<File> {
    let (path, _parents) = pin_parents(root, relative, |_| {})?;
    open_unless_link(&path, PINNED | FILE_SHARE_DELETE)
}

/// Opens a new file at `relative` under `root`, making its parents. An old one is removed first, since it may have
/// another name elsewhere.
pub fn create_beneath(root: &Path, relative: &Path) -> io::Result<File> {
    let (path, _parents) = pin_parents(root, relative, |parent| _ = std::fs::create_dir(parent))?;
    match open_unless_link(&path, PINNED | FILE_SHARE_DELETE).map(drop) {
        Ok(()) => std::fs::remove_file(&path)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    File::create_new(path)
}

/// Only a confined program is held to it, and Windows has none.
pub fn free_space(_path: &Path) -> [u64; 2] {
    [u64::MAX; 2]
}
