use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path};

use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_REPARSE_POINT, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_DELETE,
    FILE_SHARE_READ, FILE_SHARE_WRITE,
};

/// The same for every name of one file.
pub use file_id::FileId;

pub fn file_id(path: &Path, _metadata: &Metadata) -> io::Result<FileId> {
    file_id::get_file_id(path)
}

/// Symbolic links, junctions and every other reparse point.
pub fn is_link(metadata: &Metadata) -> bool {
    metadata.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT != 0
}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Opens `relative` under `root` through no link and no `..`, even if one is swapped in meanwhile.
pub fn open_beneath(root: &Path, relative: &Path) -> io::Result<File> {
    // Without FILE_SHARE_DELETE, a directory cannot be renamed or replaced while it is open.
    const PINNED: u32 = FILE_SHARE_READ | FILE_SHARE_WRITE;
    let open = |path: &Path, sharing: u32| {
        let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
        let file = File::options().read(true).custom_flags(flags).share_mode(sharing).open(path)?;
        if is_link(&file.metadata()?) {
            return Err(io::Error::other("the path goes through a link, which is never followed"));
        }
        Ok(file)
    };
    let mut path = root.to_path_buf();
    let mut ancestors = Vec::new();
    for component in relative.components().filter(|component| *component != Component::CurDir) {
        let Component::Normal(name) = component else {
            return Err(io::Error::other("the path leaves its directory"));
        };
        ancestors.push(open(&path, PINNED)?);
        path.push(name);
    }
    open(&path, PINNED | FILE_SHARE_DELETE)
}
