//! Directories and their entries.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, Dir, FileType, Mode, RenameFlags};
use rustix::io::Errno;

use super::guest::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, HostPath, Subject};
use super::{Call, Reply, Stop, fail, require, require_flags};
use crate::linux::fs::synthetic::{self, Node};
use crate::linux::fs::{Entry, FileId, Last, Object, OpenFile, Place, Target};

const AT_REMOVEDIR: u64 = 0x200;
const AT_SYMLINK_FOLLOW: u64 = 0x400;

/// The size of `struct linux_dirent64` before the name.
const DIRENT_HEAD: usize = 19;

/// How the path of an entry ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    Plain,
    /// In a name and a slash, which only a directory may have.
    Slash,
    Dot,
    DotDot,
    Root,
}

impl Call<'_> {
    pub fn getcwd(&mut self, address: u64, size: u64) -> Reply {
        let here = self.resolve(AT_FDCWD, Path::new("."), Last::Keep)?;
        let is_removed = matches!(self.status(&here), Err(Stop::Error(Errno::NOENT)));
        let path = &self.process.files.working_directory.path;
        // The root of an isolated guest without a sysroot is nowhere on the host.
        require(!is_removed || path.parent().is_none(), Errno::NOENT)?;
        let record = self.record().bytes(path.as_os_str().as_bytes()).bytes(b"\0");
        let length = record.as_bytes().len() as u64;
        require(length <= size, Errno::RANGE)?;
        self.store(address, record).and(Ok(length))
    }

    pub fn chdir(&mut self, subject: Subject) -> Reply {
        let target = self.find(subject)?;
        let mode = self.status(&target)?.mode;
        require(FileType::from_raw_mode(mode) == FileType::Directory, Errno::NOTDIR)?;
        if let Some(host) = self.host_path(&target)? {
            rustix::fs::access(host.path, Access::EXEC_OK)?;
        }
        self.process.files.working_directory = match target {
            Target::Existing(place) | Target::Missing(place) | Target::Synthetic(place, _) => place,
            Target::Open(file) => file.directory()?,
        };
        Ok(0)
    }

    pub fn getdents64(&mut self, descriptor: u64, address: u64, size: u64) -> Reply {
        let file = self.file(descriptor)?;
        file.directory()?;
        if file.state().position == 0 {
            file.state().listing.clear();
            let listing = self.list(&file)?;
            self.require_buffer(Entry::footprint(&listing))?;
            file.state().listing = listing;
        }
        let mut state = file.state();
        let (mut records, mut position) = (self.record(), state.position);
        while let Some(entry) = state.listing.get(position as usize) {
            let length = (DIRENT_HEAD + entry.name.len() + 1).next_multiple_of(8);
            if records.as_bytes().len() + length > size as u32 as usize {
                require(position != state.position, Errno::INVAL)?;
                break;
            }
            position += 1;
            let kind =
                if entry.kind == FileType::Unknown { 0 } else { entry.kind.as_raw_mode() >> 12 };
            records = records.u64(entry.inode).u64(position).u16(length as u16);
            records = records.bytes(&[kind as u8]).bytes(&entry.name).bytes(b"\0").align(8);
        }
        let length = records.as_bytes().len() as u64;
        self.store(address, records)?;
        state.position = position;
        Ok(length)
    }

    /// Sorted by name, because the host's order differs from one directory to its copy.
    fn list(&mut self, file: &OpenFile) -> Reply<Vec<Entry>> {
        let files = &mut self.process.files;
        let host = match &file.object {
            Object::Host(host) => host,
            Object::Synthetic(Node::Directory(path), _) => {
                return Ok(synthetic::listing(path, &files.descriptors));
            }
            _ => return fail(Errno::NOTDIR),
        };
        let mut entries = Dir::read_from(&host.file)?.collect::<Result<Vec<_>, _>>()?;
        // `Dir` takes a directory that has been removed for an empty one.
        require(!entries.is_empty() || host.file.metadata()?.nlink() != 0, Errno::NOENT)?;
        entries.sort_by(|a, b| a.file_name().cmp(b.file_name()));
        let entries = entries.iter().map(|entry| Entry {
            name: entry.file_name().to_bytes().into(),
            inode: self.kernel.inodes.number(FileId { inode: entry.ino(), ..host.id }),
            kind: entry.file_type(),
        });
        Ok(entries.collect())
    }

    pub fn mkdirat(&mut self, directory: u64, path: u64, mode: u64) -> Reply {
        let mode = self.creation_mode(mode);
        self.create([directory, path], FileType::Directory, mode, |path| {
            rustix::fs::mkdir(path, mode)
        })
    }

    pub fn mknodat(&mut self, directory: u64, path: u64, mode: u64) -> Reply {
        let kind = match FileType::from_raw_mode(mode as u32) {
            FileType::Unknown if mode as u32 >> 12 == 0 => FileType::RegularFile,
            kind @ (FileType::RegularFile | FileType::Fifo | FileType::Socket) => kind,
            FileType::Unknown | FileType::Symlink => return fail(Errno::INVAL),
            _ => return fail(Errno::PERM),
        };
        let mode = self.creation_mode(mode);
        self.create([directory, path], kind, mode, |path| {
            rustix::fs::mknodat(CWD, path, kind, mode, 0)
        })
    }

    pub fn symlinkat(&mut self, text: u64, directory: u64, path: u64) -> Reply {
        let text = self.load_path(text)?;
        self.create([directory, path], FileType::Symlink, Mode::empty(), |path| {
            rustix::fs::symlink(text, path)
        })
    }

    fn create(
        &mut self,
        at: [u64; 2],
        kind: FileType,
        mode: Mode,
        make: impl FnOnce(&Path) -> rustix::io::Result<()>,
    ) -> Reply {
        let (target, path) = self.new_entry(at, kind == FileType::Directory)?;
        make(&path)?;
        let id = FileId::from(&path.symlink_metadata()?);
        self.note_creation(&target, id, &path, mode)
    }

    /// Finds the entry that a call makes, removes or renames. A link is never followed.
    fn entry(&mut self, [directory, path]: [u64; 2]) -> Reply<(Target, Spelling)> {
        let path = self.load_path(path)?;
        let bytes = path.as_os_str().as_bytes();
        let length = bytes.iter().rposition(|&byte| byte != b'/').map_or(bytes.len(), |it| it + 1);
        let spelling = match bytes[..length].rsplit(|&byte| byte == b'/').next() {
            None | Some(b"") => Spelling::Root,
            Some(b".") => Spelling::Dot,
            Some(b"..") => Spelling::DotDot,
            _ if length < bytes.len() => Spelling::Slash,
            _ => Spelling::Plain,
        };
        let path = OsStr::from_bytes(&bytes[..length]).as_ref();
        Ok((self.resolve(directory, path, Last::Keep)?, spelling))
    }

    /// The place for an entry that must not exist yet, and the host's path for it.
    fn new_entry(&mut self, at: [u64; 2], is_directory: bool) -> Reply<(Target, PathBuf)> {
        let (target, spelling) = self.entry(at)?;
        require(matches!(target, Target::Missing(_)), Errno::EXIST)?;
        require(is_directory || spelling == Spelling::Plain, Errno::NOENT)?;
        let path = self.changeable(&target)?.path;
        Ok((target, path))
    }

    /// The place of an entry that is to be removed or replaced, and the host's path for it.
    /// `refusal` gives the error for a path that does not end in an entry's name.
    fn old_entry(
        &mut self,
        at: [u64; 2],
        refusal: fn(Spelling) -> Errno,
    ) -> Reply<(Place, PathBuf)> {
        let (target, spelling) = self.entry(at)?;
        require(matches!(spelling, Spelling::Plain | Spelling::Slash), refusal(spelling))?;
        let mut path = self.changeable(&target)?.path;
        if spelling == Spelling::Slash {
            // The host's `unlink`, `rmdir` and `rename` follow no link for it either.
            path.push("");
        }
        match target {
            Target::Existing(place) | Target::Missing(place) => Ok((place, path)),
            _ => fail(Errno::PERM),
        }
    }

    /// The permissions of a new file.
    pub fn creation_mode(&self, asked: u64) -> Mode {
        Mode::from_raw_mode(asked as u32 & 0o7777 & !self.process.files.umask)
    }

    /// Finishes a new file, which the host reaches by `path`.
    pub fn note_creation(&mut self, target: &Target, id: FileId, path: &Path, mode: Mode) -> Reply {
        if mode.bits() & self.process.files.host_umask != 0 {
            rustix::fs::chmod(path, mode)?;
        }
        let now = self.time_of_day();
        self.kernel.inodes.create(id, now);
        if let Target::Missing(place) = target {
            self.note_entry_change(&self.process.files.host_path(place)?);
        }
        Ok(0)
    }

    /// Gives the directory that holds `path` the simulated time of its change.
    fn note_entry_change(&mut self, path: &Path) {
        if let Some(metadata) = path.parent().and_then(|parent| parent.metadata().ok()) {
            let now = self.time_of_day();
            self.kernel.inodes.modify(FileId::from(&metadata), now);
        }
    }

    pub fn linkat(&mut self, [directory, path]: [u64; 2], new: [u64; 2], flags: u64) -> Reply {
        require_flags(flags, AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)?;
        let keep = if flags & AT_SYMLINK_FOLLOW == 0 { AT_SYMLINK_NOFOLLOW } else { 0 };
        let old =
            self.find(Subject::Path { directory, path, flags: flags & AT_EMPTY_PATH | keep })?;
        let (_, new) = self.new_entry(new, false)?;
        let old = self.changeable(&old)?;
        let flags = if old.is_alias { AtFlags::SYMLINK_FOLLOW } else { AtFlags::empty() };
        rustix::fs::linkat(CWD, &old.path, CWD, &new, flags)?;
        self.note_entry_change(&new);
        self.note_attribute_change(&old)
    }

    pub fn unlinkat(&mut self, directory: u64, path: u64, flags: u64) -> Reply {
        require_flags(flags, AT_REMOVEDIR)?;
        let refusal: fn(_) -> _ = match flags & AT_REMOVEDIR {
            0 => |_| Errno::ISDIR,
            _ => |spelling| match spelling {
                Spelling::Dot => Errno::INVAL,
                Spelling::DotDot => Errno::NOTEMPTY,
                _ => Errno::BUSY,
            },
        };
        let (_, path) = self.old_entry([directory, path], refusal)?;
        if flags & AT_REMOVEDIR == 0 {
            rustix::fs::unlink(&path)
        } else {
            rustix::fs::rmdir(&path)
        }?;
        self.note_entry_change(&path);
        Ok(0)
    }

    pub fn renameat2(&mut self, old: [u64; 2], new: [u64; 2], flags: u64) -> Reply {
        let flags = RenameFlags::from_bits_retain(flags as u32);
        require((RenameFlags::EXCHANGE | RenameFlags::NOREPLACE).contains(flags), Errno::INVAL)?;
        let (from, old_path) = self.old_entry(old, |_| Errno::BUSY)?;
        let (to, new_path) = self.old_entry(new, |_| Errno::BUSY)?;
        rustix::fs::renameat_with(CWD, &old_path, CWD, &new_path, flags)?;
        self.note_rename(&from, &to, flags.contains(RenameFlags::EXCHANGE));
        self.note_entry_change(&old_path);
        self.note_entry_change(&new_path);
        self.note_attribute_change(&HostPath {
            path: self.process.files.host_path(&to)?,
            is_alias: false,
        })
    }

    /// Has every process follow a file that has been renamed, or exchanged with `to`.
    fn note_rename(&mut self, from: &Place, to: &Place, is_exchange: bool) {
        let follow = |place: &mut Place| {
            let moved = place.moved(from, to);
            if let Some(moved) = moved.or_else(|| place.moved(to, from).filter(|_| is_exchange)) {
                *place = moved;
            }
        };
        for file in self.open_files() {
            file.state().place.as_mut().map(follow);
        }
        let others = self.kernel.processes.values_mut().map(|it| &mut **it);
        others.chain([&mut *self.process]).for_each(|it| follow(&mut it.files.working_directory));
    }

    pub fn readlinkat(&mut self, directory: u64, path: u64, address: u64, size: u64) -> Reply {
        require(size as i32 > 0, Errno::INVAL)?;
        let is_empty = self.load::<1>(path)? == [0];
        let flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
        let text = match self.find(Subject::Path { directory, path, flags })? {
            Target::Synthetic(_, node) => self.process.files.link_text(node)?,
            Target::Existing(place) if !is_empty => {
                self.process.files.host_path(&place)?.read_link()?
            }
            Target::Open(file) => {
                let text = rustix::fs::readlinkat(&file.host().ok_or(Errno::NOENT)?.file, "", [])?;
                OsStr::from_bytes(text.as_bytes()).into()
            }
            _ => return fail(Errno::NOENT),
        };
        let text = text.as_os_str().as_bytes();
        let text = &text[..text.len().min(size as u32 as usize)];
        self.memory.write(address, text)?;
        Ok(text.len() as u64)
    }
}
