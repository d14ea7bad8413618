//! A file that has no name until it is complete, so that no way of dying leaves it behind.

use std::fs::{self, File, Permissions};
use std::io::{self, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
use tempfile::{Builder, TempPath};

use crate::cli::signals;

/// The umask is taken from it.
const NEW_MODE: u32 = 0o666;

pub(super) struct Draft {
    pub file: File,
    /// What it will replace: an absolute path with no symbolic link.
    path: PathBuf,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Draft {
    pub fn of(path: PathBuf) -> io::Result<Self> {
        let (folder, flags) = (folder_of(&path), OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC);
        let file = match rustix::fs::open(folder, flags, Mode::from_raw_mode(NEW_MODE)) {
            Ok(descriptor) => descriptor.into(),
            // Not every file system has `O_TMPFILE`.
            Err(_) => signals::deferred(|| tempfile::tempfile_in(folder)).map_err(unnamed)?,
        };
        Ok(Self { file, path })
    }

    /// Puts it in place, with the permissions of any file that was there.
    pub fn keep(mut self) -> io::Result<()> {
        // Some file systems say only now that they are full.
        self.file.sync_data()?;
        // A link cannot replace a file, so for a moment the draft needs a name of its own.
        signals::deferred(|| {
            let named = self.link().or_else(|_| self.copy())?;
            if let Ok(earlier) = fs::metadata(&self.path) {
                fs::set_permissions(&named, earlier.permissions())?;
            }
            Ok(named.persist(&self.path)?)
        })
    }

    fn link(&self) -> io::Result<TempPath> {
        let own = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        Ok(Builder::new().make_in(folder_of(&self.path), link)?.into_temp_path())
    }

    /// For a file that cannot be linked, or a host without `/proc`.
    fn copy(&mut self) -> io::Result<TempPath> {
        let permissions = Permissions::from_mode(NEW_MODE);
        let copy = Builder::new().permissions(permissions).tempfile_in(folder_of(&self.path));
        let (mut copy, name) = copy.map_err(unnamed)?.into_parts();
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy)?;
        copy.sync_data().map(|()| name)
    }
}

/// The error would name a temporary file, of which the user knows nothing.
fn unnamed(error: io::Error) -> io::Error {
    error.kind().into()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "older").unwrap();
        // It had a name and has lost it, as on a file system without `O_TMPFILE`.
        let file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        let mut draft = Draft { file, path: path.clone() };
        draft.file.write_all(b"newer").unwrap();
        assert!(draft.link().is_err());

        draft.keep().unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "newer");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
