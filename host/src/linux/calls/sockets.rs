//! Sockets. The guest has no network, but it can have a connected pair of its own.

use std::sync::Arc;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::io::{Buffers, IOV_MAX};
use super::{Call, Reply, fail, require};
use crate::linux::fs::{Object, OpenFile, PIPE_CAPACITY, Socket};

const AF_UNIX: u32 = 1;
const AF_NETLINK: u32 = 16;

const SOCK_TYPE_MASK: u64 = 0xf;
const SOCK_STREAM: u32 = 1;
const SOCK_SEQPACKET: u32 = 5;
/// The last type.
const SOCK_PACKET: u64 = 10;

const MSG_DONTWAIT: u32 = 0x40;
const MSG_NOSIGNAL: u32 = 0x4000;
const MSG_CMSG_CLOEXEC: u32 = 0x4000_0000;

const SHUT_RD: u32 = 0;
const SHUT_WR: u32 = 1;
const SHUT_RDWR: u32 = 2;

const SOL_SOCKET: u32 = 1;
const SO_TYPE: u32 = 3;
const SO_ERROR: u32 = 4;
const SO_SNDBUF: u32 = 7;
const SO_RCVBUF: u32 = 8;

fn message_buffers(address: u64, count: u64) -> Reply<Buffers> {
    require(count <= IOV_MAX, Errno::MSGSIZE).and(Ok(Buffers::Vector { address, count }))
}

impl Call<'_> {
    pub fn socket(&mut self, family: u64) -> Reply {
        match family as u32 {
            // The C library tries these on its own, to look up users and interfaces.
            AF_UNIX | AF_NETLINK => fail(Errno::AFNOSUPPORT),
            _ => self.unsupported(
                "the guest has no network; its sockets fail".into(),
                Errno::AFNOSUPPORT,
            ),
        }
    }

    /// `SOCK_SEQPACKET` is served as a stream. That is enough for Rust's library, which sends at
    /// most one message through such a pair when it starts a child.
    pub fn socketpair(&mut self, family: u64, kind: u64, protocol: u64, address: u64) -> Reply {
        require(kind & SOCK_TYPE_MASK <= SOCK_PACKET, Errno::INVAL)?;
        if family as u32 != AF_UNIX {
            return self.socket(family);
        }
        require([0, AF_UNIX].contains(&(protocol as u32)), Errno::PROTONOSUPPORT)?;
        if ![SOCK_STREAM, SOCK_SEQPACKET].contains(&((kind & SOCK_TYPE_MASK) as u32)) {
            return self
                .unsupported("datagram sockets are not implemented".into(), Errno::OPNOTSUPP);
        }
        let flags = self.descriptor_flags(kind & !SOCK_TYPE_MASK)?;
        self.require_buffer(2 * PIPE_CAPACITY)?;
        let sockets = Socket::pair([(); 2].map(|()| self.kernel.inodes.fresh_number()));
        self.install_pair(sockets.map(|it| (Object::Socket(it), flags | OFlags::RDWR)), address)
    }

    pub fn socket_file(&self, descriptor: u64) -> Reply<Arc<OpenFile>> {
        let file = self.file(descriptor)?;
        require(matches!(file.object, Object::Socket(_)), Errno::NOTSOCK).and(Ok(file))
    }

    /// Readies the call for a transfer through a socket.
    pub fn with_message_flags(&mut self, descriptor: u64, flags: u64) -> Reply<&mut Self> {
        self.socket_file(descriptor)?;
        let flags = flags as u32;
        if flags & !(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_CMSG_CLOEXEC) != 0 {
            let warning = format!("the flags {flags:#x} of send and recv are not implemented");
            return self.unsupported(warning, Errno::OPNOTSUPP);
        }
        self.progress.is_impatient = flags & MSG_DONTWAIT != 0;
        self.progress.is_quiet = flags & MSG_NOSIGNAL != 0;
        Ok(self)
    }

    pub fn recvfrom(
        &mut self,
        descriptor: u64,
        buffer: Buffers,
        flags: u64,
        name: u64,
        name_size: u64,
    ) -> Reply {
        let count = self.with_message_flags(descriptor, flags)?.read(descriptor, buffer, None)?;
        if name != 0 {
            self.store_sized(name, name_size, &[])?;
        }
        Ok(count)
    }

    pub fn sendmsg(&mut self, descriptor: u64, message: u64, flags: u64) -> Reply {
        let [_, _, vector, count, _, control_size] =
            self.with_message_flags(descriptor, flags)?.load_words(message)?;
        if control_size != 0 {
            let warning = "passing descriptors through a socket is not implemented".into();
            return self.unsupported(warning, Errno::OPNOTSUPP);
        }
        self.write(descriptor, message_buffers(vector, count)?, None)
    }

    pub fn recvmsg(&mut self, descriptor: u64, message: u64, flags: u64) -> Reply {
        let [name, _, vector, count, control] =
            self.with_message_flags(descriptor, flags)?.load_words(message)?;
        let length = self.read(descriptor, message_buffers(vector, count)?, None)?;
        self.store(message, self.record().words([name, 0, vector, count, control, 0]).u32(0))?;
        Ok(length)
    }

    pub fn shutdown(&mut self, descriptor: u64, how: u64) -> Reply {
        let (file, how) = (self.socket_file(descriptor)?, how as u32);
        require(how <= SHUT_RDWR, Errno::INVAL)?;
        if let Object::Socket(socket) = &file.object {
            socket.shut_down(how != SHUT_WR, how != SHUT_RD);
        }
        Ok(0)
    }

    /// Neither socket of a pair has a name, so there is only the family.
    pub fn getsockname(&mut self, descriptor: u64, address: u64, size: u64) -> Reply {
        self.socket_file(descriptor)?;
        self.store_sized(address, size, &(AF_UNIX as u16).to_le_bytes())
    }

    pub fn getsockopt(
        &mut self,
        descriptor: u64,
        level: u64,
        option: u64,
        address: u64,
        size: u64,
    ) -> Reply {
        self.socket_file(descriptor)?;
        let value = match (level as u32, option as u32) {
            (SOL_SOCKET, SO_TYPE) => SOCK_STREAM,
            (SOL_SOCKET, SO_ERROR) => 0,
            (SOL_SOCKET, SO_SNDBUF | SO_RCVBUF) => PIPE_CAPACITY as u32,
            _ => return fail(Errno::NOPROTOOPT),
        };
        // Unlike a name's, an option's length is that of what was stored.
        let room = self.load_u32(size)? as usize;
        self.store_sized(address, size, &value.to_le_bytes()[..room.min(size_of_val(&value))])
    }

    /// Stores as much as the `socklen_t` at `size` allows, and then the whole length there.
    fn store_sized(&mut self, address: u64, size: u64, bytes: &[u8]) -> Reply {
        let room = usize::try_from(self.load_u32(size)? as i32).or(Err(Errno::INVAL))?;
        self.memory.write(address, &bytes[..bytes.len().min(room)])?;
        self.store(size, self.record().u32(bytes.len() as u32))
    }
}
