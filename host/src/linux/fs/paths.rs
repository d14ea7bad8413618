//! Path resolution, across the sysroot, the host's tree and the synthetic files.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::io::{Errno, Result};

use super::synthetic::{self, DEVICES, Node};
use super::{FileSystem, Object, OpenFile, errno};

/// Linux's bound on the links that one resolution follows.
const MAX_LINKS: u32 = 40;

/// A place in one of the two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// From the tree's root, with no `.` or `..`. Only its last component can be a link.
    pub path: PathBuf,
    /// Whether the tree is the sysroot, and not the host's.
    pub in_sysroot: bool,
}

impl Place {
    pub(super) fn root(in_sysroot: bool) -> Self {
        Self { path: "/".into(), in_sysroot }
    }

    /// Where it is once `from`, which may hold it, has become `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        let rest = self.path.strip_prefix(&from.path).ok()?;
        let path = to.path.components().chain(rest.components()).collect();
        (self.in_sysroot == from.in_sysroot).then_some(Self { path, ..*to })
    }
}

/// What to do when the last component of a path is a symbolic link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Last {
    Follow,
    /// Follow it only if the path ends in a slash.
    Keep,
}

/// What a path leads to.
pub enum Target {
    /// A file of the host.
    Existing(Place),
    /// Nothing, in a directory of the host.
    Missing(Place),
    Synthetic(Place, Node),
    /// A file that the guest has open, and that may have no name.
    Open(Arc<OpenFile>),
}

/// What one component of a path turned out to be.
enum Step {
    Missing,
    Directory,
    /// A link, with its target.
    Link(PathBuf),
    /// A link in `/proc` to a known place.
    Jump(Place),
    /// A link in `/proc` to a file with no place.
    Open(Arc<OpenFile>),
    Other,
}

/// The components that a walk has yet to take, with the next one last.
struct Pending {
    names: Vec<OsString>,
    ends_in_slash: bool,
}

impl Pending {
    fn prepend(&mut self, path: &Path) {
        let bytes = path.as_os_str().as_bytes();
        self.ends_in_slash |= self.names.is_empty() && bytes.ends_with(b"/");
        let names = bytes.rsplit(|&byte| byte == b'/').filter(|name| !name.is_empty());
        self.names.extend(names.map(|name| OsStr::from_bytes(name).to_owned()));
    }
}

impl FileSystem {
    pub fn host_path(&self, place: &Place) -> Result<PathBuf> {
        if !place.in_sysroot {
            return Ok(place.path.clone());
        }
        let sysroot = self.sysroot().ok_or(Errno::NOENT)?;
        Ok(sysroot.components().chain(place.path.components().skip(1)).collect())
    }

    /// Lets an isolated guest reach the sysroot by the host's path too, as it will if it looks
    /// for its files beside `argv[0]`.
    pub(super) fn without_sysroot<'a>(&self, path: &'a Path) -> &'a Path {
        let bytes = path.as_os_str().as_bytes();
        let sysroot = self.sysroot.iter().filter(|_| self.is_isolated);
        let rest = sysroot.flat_map(|it| [&it.canonical, &it.given]).find_map(|prefix| {
            let prefix = prefix.components().as_path().as_os_str().as_bytes();
            match bytes.strip_prefix(prefix)? {
                b"" => Some(&b"/"[..]),
                rest => rest.starts_with(b"/").then_some(rest),
            }
        });
        Path::new(OsStr::from_bytes(rest.unwrap_or(bytes)))
    }

    /// Finds what `path` means from the directory `start`: in the sysroot if it is there, and
    /// otherwise on the host.
    pub fn resolve(&self, start: &Place, path: &Path, last: Last) -> Result<Target> {
        if path.as_os_str().is_empty() {
            return Err(Errno::NOENT);
        }
        let path = self.without_sysroot(path);
        let root = Place::root(self.is_isolated || self.sysroot.is_some());
        let start = if path.is_absolute() { &root } else { start };
        let first = self.walk(start.clone(), path, last);
        let is_found = !matches!(first, Err(_) | Ok(Target::Missing(_)));
        if is_found || self.is_isolated || !start.in_sysroot {
            return first;
        }
        match self.walk(Place::root(false), &start.path.join(path), last) {
            // A new file goes in the sysroot only if the host has no directory for it.
            Err(Errno::NOENT) => first,
            second => second,
        }
    }

    fn walk(&self, mut here: Place, path: &Path, last: Last) -> Result<Target> {
        let mut pending = Pending { names: Vec::new(), ends_in_slash: false };
        pending.prepend(path);
        let mut links = 0;
        while let Some(name) = pending.names.pop() {
            match name.as_bytes() {
                b"." => continue,
                b".." => {
                    here.path.pop();
                    continue;
                }
                _ if here.path == Path::new("/proc") && name == *self.owner.to_string() => {
                    here.path.push("self");
                }
                _ => here.path.push(name),
            }
            let is_last = pending.names.is_empty();
            let may_be_any = is_last && !pending.ends_in_slash;
            let follows = last == Last::Follow || !may_be_any;
            let target = match self.step(&here)? {
                Step::Directory => continue,
                Step::Missing if is_last => return Ok(Target::Missing(here)),
                Step::Missing => return Err(Errno::NOENT),
                Step::Link(target) if follows => {
                    here.path.pop();
                    if target.is_absolute() {
                        here = Place::root(self.is_inside_sysroot(&here));
                    }
                    target
                }
                Step::Jump(place) if follows => {
                    here = Place::root(place.in_sysroot);
                    place.path
                }
                Step::Open(file) if follows && may_be_any => return Ok(Target::Open(file)),
                _ if may_be_any => break,
                _ => return Err(Errno::NOTDIR),
            };
            links += 1;
            if links > MAX_LINKS {
                return Err(Errno::LOOP);
            }
            pending.prepend(&target);
        }
        Ok(match self.node(&here) {
            Some(node) => Target::Synthetic(here, node),
            None => Target::Existing(here),
        })
    }

    /// What `sim` supplies at a place. The devices are there even if the sysroot has no directory
    /// for them, and an isolated guest cannot fall back on the host's.
    fn node(&self, place: &Place) -> Option<Node> {
        let is_absent = || !self.host_path(place).is_ok_and(|it| it.symlink_metadata().is_ok());
        if self.is_isolated && place.path == Path::new(DEVICES) && is_absent() {
            return Some(Node::Directory(DEVICES));
        }
        synthetic::lookup(&place.path, &self.descriptors)
    }

    /// Whether a place is in the sysroot, even if it was reached through the host's tree.
    fn is_inside_sysroot(&self, place: &Place) -> bool {
        place.in_sysroot || self.sysroot().is_some_and(|sysroot| place.path.starts_with(sysroot))
    }

    fn step(&self, place: &Place) -> Result<Step> {
        if let Some(node) = self.node(place) {
            return self.synthetic_step(node);
        }
        if synthetic::hides(&place.path) {
            return Err(Errno::NOENT);
        }
        let found = self.host_path(place).and_then(|path| {
            let metadata = fs::symlink_metadata(&path).map_err(errno)?;
            Ok(match metadata.file_type() {
                kind if kind.is_dir() => Step::Directory,
                kind if kind.is_symlink() => Step::Link(fs::read_link(path).map_err(errno)?),
                _ => Step::Other,
            })
        });
        match found {
            Err(Errno::NOENT) => Ok(Step::Missing),
            found => found,
        }
    }

    fn synthetic_step(&self, node: Node) -> Result<Step> {
        Ok(match node {
            Node::Directory(_) => Step::Directory,
            Node::Link(target) => Step::Link(target.into()),
            Node::Executable => Step::Jump(self.executable.clone()),
            Node::WorkingDirectory => Step::Jump(self.working_directory.clone()),
            Node::Descriptor(number) => {
                let file = self.descriptors.file(number)?;
                let metadata = file.host().and_then(|host| host.file.metadata().ok());
                let is_deleted = metadata.is_some_and(|metadata| metadata.nlink() == 0);
                file.place().filter(|_| !is_deleted).map_or(Step::Open(file), Step::Jump)
            }
            Node::Device(_) | Node::Text(_) => Step::Other,
        })
    }

    /// What `readlink` says of a node.
    pub fn link_text(&self, node: Node) -> Result<PathBuf> {
        match self.synthetic_step(node)? {
            Step::Link(path) | Step::Jump(Place { path, .. }) => Ok(path),
            Step::Open(file) => Ok(match &file.object {
                Object::Pipe(pipe) => format!("pipe:[{}]", pipe.inode).into(),
                Object::Host(host) if host.file.is_terminal() && !self.is_isolated => {
                    fs::read_link(host.alias()).map_err(errno)?
                }
                Object::Socket(socket) => format!("socket:[{}]", socket.inode).into(),
                Object::Epoll(_) => "anon_inode:[eventpoll]".into(),
                _ => match file.place() {
                    Some(place) => format!("{} (deleted)", place.path.display()).into(),
                    None => "anon_inode:[stream]".into(),
                },
            }),
            _ => Err(Errno::INVAL),
        }
    }
}
