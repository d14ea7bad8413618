//! The files that the host does not supply: all of `/proc` and `/sys`, and the simple devices.
//!
//! The host's would describe the simulator and its machine, and open the simulator's own memory
//! and descriptors to the guest.

use std::path::Path;

use rustix::fs::{FileType, makedev};

use super::{Descriptors, Entry, Status};
use crate::linux::random::Random;

pub const DEVICES: &str = "/dev";
const DESCRIPTORS: &str = "/proc/self/fd";

/// Keeps the inode numbers of these files apart from those of pipes.
const FIRST_INODE: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// With its own path.
    Directory(&'static str),
    /// With its target.
    Link(&'static str),
    /// The link to the program.
    Executable,
    /// The link to the working directory.
    WorkingDirectory,
    /// The link to an open file.
    Descriptor(u64),
    Device(Device),
    Text(Text),
}

/// A memory device. Its value is its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Null = 3,
    Zero = 5,
    Full = 7,
    Random = 8,
    Urandom = 9,
}

/// A read-only file whose contents are made when it is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    Arguments,
    Auxiliary,
    CpuInfo,
    Environment,
    Maps,
    MemInfo,
    Name,
    Status,
    /// A list of CPUs that holds the only one.
    CpuList(u8),
}

const fn directory(path: &'static str) -> (&'static str, Node) {
    (path, Node::Directory(path))
}

const NODES: &[(&str, Node)] = &[
    ("/dev/fd", Node::Link(DESCRIPTORS)),
    ("/dev/full", Node::Device(Device::Full)),
    ("/dev/null", Node::Device(Device::Null)),
    ("/dev/random", Node::Device(Device::Random)),
    ("/dev/stderr", Node::Link("/proc/self/fd/2")),
    ("/dev/stdin", Node::Link("/proc/self/fd/0")),
    ("/dev/stdout", Node::Link("/proc/self/fd/1")),
    ("/dev/urandom", Node::Device(Device::Urandom)),
    ("/dev/zero", Node::Device(Device::Zero)),
    directory("/proc"),
    ("/proc/cpuinfo", Node::Text(Text::CpuInfo)),
    ("/proc/meminfo", Node::Text(Text::MemInfo)),
    directory("/proc/self"),
    ("/proc/self/auxv", Node::Text(Text::Auxiliary)),
    ("/proc/self/cmdline", Node::Text(Text::Arguments)),
    ("/proc/self/comm", Node::Text(Text::Name)),
    ("/proc/self/cwd", Node::WorkingDirectory),
    ("/proc/self/environ", Node::Text(Text::Environment)),
    ("/proc/self/exe", Node::Executable),
    directory(DESCRIPTORS),
    ("/proc/self/maps", Node::Text(Text::Maps)),
    ("/proc/self/root", Node::Link("/")),
    ("/proc/self/status", Node::Text(Text::Status)),
    ("/proc/thread-self", Node::Link("self")),
    directory("/sys"),
    directory("/sys/devices"),
    directory("/sys/devices/system"),
    directory("/sys/devices/system/cpu"),
    directory("/sys/devices/system/cpu/cpu0"),
    ("/sys/devices/system/cpu/online", Node::Text(Text::CpuList(0))),
    ("/sys/devices/system/cpu/possible", Node::Text(Text::CpuList(1))),
    ("/sys/devices/system/cpu/present", Node::Text(Text::CpuList(2))),
];

/// Whether the host's file at a canonical path is hidden, even if there is no node for it.
pub fn hides(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/sys")
}

/// The node at a canonical path.
pub fn lookup(path: &Path, descriptors: &Descriptors) -> Option<Node> {
    if path.parent() == Some(Path::new(DESCRIPTORS)) {
        let number: u32 = path.file_name()?.to_str()?.parse().ok()?;
        return descriptors.file(number.into()).is_ok().then_some(Node::Descriptor(number.into()));
    }
    NODES.iter().find(|(name, _)| path.as_os_str() == *name).map(|&(_, node)| node)
}

/// The entries of a directory node.
pub fn listing(directory: &'static str, descriptors: &Descriptors) -> Vec<Entry> {
    let itself = [".", ".."].map(|name| (name.to_owned(), Node::Directory(directory)));
    let fixed = NODES.iter().filter_map(|&(path, node)| {
        let (parent, name) = path.rsplit_once('/')?;
        (parent == directory).then(|| (name.to_owned(), node))
    });
    let open = descriptors.numbers().filter(|_| directory == DESCRIPTORS);
    let open = open.map(|number| (number.to_string(), Node::Descriptor(number)));
    let nodes = itself.into_iter().chain(fixed).chain(open);
    nodes
        .map(|(name, node)| Entry { name: name.into(), inode: node.inode(), kind: node.kind() })
        .collect()
}

impl Node {
    pub fn kind(self) -> FileType {
        match self {
            Self::Directory(_) => FileType::Directory,
            Self::Device(_) => FileType::CharacterDevice,
            Self::Text(_) => FileType::RegularFile,
            Self::Link(_) | Self::Executable | Self::WorkingDirectory | Self::Descriptor(_) => {
                FileType::Symlink
            }
        }
    }

    fn inode(self) -> u64 {
        let index = NODES.iter().take_while(|&&(_, node)| node != self).count() as u64;
        FIRST_INODE + index + if let Self::Descriptor(number) = self { number } else { 0 }
    }

    pub fn status(self) -> Status {
        let (permissions, represented) = match self {
            Self::Directory(_) => (0o555, 0),
            Self::Device(device) => (0o666, makedev(1, device as u32)),
            Self::Text(_) => (0o444, 0),
            _ => (0o777, 0),
        };
        Status { represented, ..Status::synthetic(self.inode(), self.kind(), permissions) }
    }
}

impl Device {
    pub fn read(self, buffer: &mut [u8], random: &mut Random) -> usize {
        match self {
            Self::Null => return 0,
            Self::Zero | Self::Full => buffer.fill(0),
            Self::Random | Self::Urandom => random.fill(buffer),
        }
        buffer.len()
    }
}
