//! The files of a SQLite database and of its copies. They hold sellers' data, so only their owner may read them.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const SCRATCH_PREFIX: &str = ".trueshelf-partial-";

/// Makes an empty file, unless there is one. SQLite gives its log the same permissions.
pub(super) fn create_private(path: &Path) -> io::Result<()> {
    // Never opens an existing file: closing it would drop this process's SQLite locks on it.
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// A copy in the making, in a folder that is removed however the making ends. If the process is killed, the
/// folder's lock goes with it, and the next copy or service there removes it.
pub(super) struct PartialCopy {
    folder: TempDir,
    _lock: File,
}

impl PartialCopy {
    /// It is on `target`'s file system, so that it can be renamed into place.
    pub(super) fn beside(target: &Path) -> io::Result<Self> {
        remove_abandoned_copies(target)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(SCRATCH_PREFIX).permissions(Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(folder_of(target)?)?;
        let lock = File::open(folder.path())?;
        lock.lock()?;
        let partial = Self { folder, _lock: lock };
        create_private(&partial.path()).map(|()| partial)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.path().join("copy.db")
    }
}

/// Removes what killed backups and restores left in the folder of `file`.
pub fn remove_abandoned_copies(file: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder_of(file)?)? {
        let entry = entry?;
        let is_ours = entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX);
        // An empty one may be so new that it isn't locked yet. Another user's can't be opened, and stays.
        if is_ours
            && entry.path().join("copy.db").exists()
            && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

pub(super) fn folder_of(file: &Path) -> io::Result<PathBuf> {
    Ok(std::path::absolute(file)?.parent().unwrap_or(Path::new("/")).to_owned())
}
