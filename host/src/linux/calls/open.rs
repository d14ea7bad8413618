//! Opening files.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use rustix::fs::{FileType, Mode, OFlags, PROC_SUPER_MAGIC};
use rustix::io::Errno;

use super::{Call, Reply, fail, require};
use crate::linux::fs::synthetic::Node;
use crate::linux::fs::{HostFile, Last, Object, OpenFile, Place, Target};
use crate::linux::tasks::Event;

const MFD_CLOEXEC: u32 = 1;
const MFD_ALLOW_SEALING: u32 = 2;
const MFD_NAME_MAX: usize = 249;

/// The flags with which opening can change a file, or lead to a change.
const CHANGING: OFlags = OFlags::WRONLY.union(OFlags::RDWR).union(OFlags::TRUNC);

impl Call<'_> {
    pub fn openat(&mut self, directory: u64, path: u64, flags: u64, mode: u64) -> Reply {
        let mut flags = self.port().host_open_flags(flags);
        if flags.contains(OFlags::PATH) {
            flags &= OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        }
        let path = self.load_path(path)?;
        let ends_in_slash = path.as_os_str().as_bytes().ends_with(b"/");
        require(!(ends_in_slash && flags.contains(OFlags::CREATE)), Errno::ISDIR)?;
        let is_exclusive = flags.contains(OFlags::CREATE | OFlags::EXCL);
        let keeps_link = is_exclusive || flags.contains(OFlags::NOFOLLOW);
        let target =
            self.resolve(directory, &path, if keeps_link { Last::Keep } else { Last::Follow })?;
        require(!is_exclusive || matches!(target, Target::Missing(_)), Errno::EXIST)?;

        let number = self.free_descriptor(0)?;
        let file = self.open(target, flags, self.creation_mode(mode))?;
        self.process.files.descriptors.set(number, file, flags.contains(OFlags::CLOEXEC));
        Ok(number as u64)
    }

    pub fn open(&mut self, target: Target, flags: OFlags, mode: Mode) -> Reply<Arc<OpenFile>> {
        let is_missing = matches!(target, Target::Missing(_));
        require(!is_missing || flags.contains(OFlags::CREATE), Errno::NOENT)?;
        let (object, place) = match &target {
            Target::Existing(place) | Target::Missing(place) => {
                let is_new = is_missing || flags.contains(OFlags::TMPFILE);
                if is_new || flags.intersects(CHANGING) {
                    self.changeable(&target)?;
                }
                let host = self.open_host(place, flags, mode)?;
                if is_new {
                    self.note_creation(&target, host.id, &host.alias(), mode)?;
                } else if flags.contains(OFlags::TRUNC) && host.kind == FileType::RegularFile {
                    self.note_resize(&host)?;
                }
                (Object::Host(host), place)
            }
            Target::Synthetic(place, node) => (self.open_synthetic(*node, flags)?, place),
            Target::Open(file) => return self.reopen(file, flags),
        };
        Ok(OpenFile::new(object, flags, Some(place.clone())))
    }

    /// Opens a file that has no name, through `/proc/self/fd`.
    fn reopen(&mut self, file: &Arc<OpenFile>, flags: OFlags) -> Reply<Arc<OpenFile>> {
        require(!flags.contains(OFlags::DIRECTORY), Errno::NOTDIR)?;
        let place = file.place().filter(|_| !self.process.files.is_isolated());
        // Pipes and streams are shared as by `dup`, so that no access to them is gained.
        let (Some(old), Some(_)) = (file.regular(), &place) else { return Ok(file.clone()) };
        let descriptor = rustix::fs::open(old.alias(), flags | OFlags::CLOEXEC, Mode::empty())?;
        if flags.contains(OFlags::TRUNC) {
            self.note_resize(old)?;
        }
        Ok(OpenFile::new(Object::Host(HostFile::new(descriptor)?), flags, place))
    }

    fn open_host(&mut self, place: &Place, mut flags: OFlags, mode: Mode) -> Reply<HostFile> {
        let path = self.process.files.host_path(place)?;
        let kind = rustix::fs::lstat(&path).map(|status| FileType::from_raw_mode(status.st_mode));
        if self.process.files.is_isolated() {
            match kind? {
                FileType::Directory if flags.contains(OFlags::CREATE) => return fail(Errno::ISDIR),
                FileType::RegularFile | FileType::Directory | FileType::Symlink => {}
                // A device or a FIFO in the sysroot leads out of it.
                _ => return fail(Errno::ACCESS),
            }
            // Whatever the path was taken for, the host is asked for nothing but to read.
            flags &= OFlags::PATH | OFlags::DIRECTORY;
        }

        // The host never blocks: waiting is done where it can be interrupted.
        let always = OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY | OFlags::CLOEXEC;
        let descriptor = match rustix::fs::open(&path, flags | always, mode) {
            Err(Errno::NXIO) if kind == Ok(FileType::Fifo) && !flags.contains(OFlags::NONBLOCK) => {
                return self.block_restartably(Event::Any { is_outside: true });
            }
            opened => opened?,
        };
        // Wherever else the host has mounted `/proc`, it would show the simulator itself.
        let is_proc =
            rustix::fs::fstatfs(&descriptor).is_ok_and(|it| it.f_type == PROC_SUPER_MAGIC);
        require(!is_proc, Errno::ACCESS)?;
        Ok(HostFile::new(descriptor)?)
    }

    fn open_synthetic(&self, node: Node, flags: OFlags) -> Reply<Object> {
        let text = match node {
            Node::Directory(_) if flags.intersects(CHANGING | OFlags::CREATE) => {
                return fail(Errno::ISDIR);
            }
            Node::Directory(_) => Vec::new(),
            _ if flags.contains(OFlags::DIRECTORY) => return fail(Errno::NOTDIR),
            Node::Text(_) if flags.intersects(CHANGING) => return fail(Errno::ACCESS),
            Node::Text(text) => {
                let text = self.text(text);
                self.require_buffer(text.len())?;
                text
            }
            Node::Device(_) => Vec::new(),
            _ if flags.contains(OFlags::PATH) => Vec::new(),
            _ => return fail(Errno::LOOP),
        };
        Ok(Object::Synthetic(node, text))
    }

    /// The file is a temporary one of the host, because the host's memory is not the guest's to fill.
    pub fn memfd_create(&mut self, name: u64, flags: u64) -> Reply {
        let name = self.load_string(name, MFD_NAME_MAX + 1)?;
        require(
            name.len() <= MFD_NAME_MAX && flags as u32 & !(MFD_CLOEXEC | MFD_ALLOW_SEALING) == 0,
            Errno::INVAL,
        )?;
        require(!self.process.files.is_isolated(), Errno::ROFS)?;
        let number = self.free_descriptor(0)?;
        let directory = Place { path: std::env::temp_dir().canonicalize()?, in_sysroot: false };
        let file =
            self.open(Target::Existing(directory), OFlags::TMPFILE | OFlags::RDWR, Mode::RWXU)?;
        let path = format!("/memfd:{}", String::from_utf8_lossy(&name)).into();
        file.state().place = Some(Place { path, in_sysroot: false });
        file.state().flags = OFlags::RDWR;
        self.process.files.descriptors.set(number, file, flags as u32 & MFD_CLOEXEC != 0);
        Ok(number as u64)
    }
}
