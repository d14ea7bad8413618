//! Lets a debugger read the program and its libraries, so that it needs no sysroot of its own.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

use gdbstub::common::Pid;
use gdbstub::target::TargetResult;
use gdbstub::target::ext::auxv::Auxv;
use gdbstub::target::ext::exec_file::ExecFile;
use gdbstub::target::ext::host_io::{
    FsKind, HostIo, HostIoClose, HostIoCloseOps, HostIoErrno, HostIoError, HostIoFstat,
    HostIoFstatOps, HostIoOpen, HostIoOpenFlags, HostIoOpenMode, HostIoOpenOps, HostIoPread,
    HostIoPreadOps, HostIoResult, HostIoSetfs, HostIoSetfsOps, HostIoStat,
};

use super::{Stub, part};

/// A debugger that opens more than this many at once is not reading libraries.
const MOST_FILES: usize = 1024;

impl Stub<'_> {
    fn file(&self, descriptor: u32) -> HostIoResult<&File, Self> {
        let file = self.files.get(descriptor as usize).and_then(Option::as_ref);
        file.ok_or(HostIoError::Errno(HostIoErrno::EBADF))
    }
}

impl Auxv for Stub<'_> {
    fn get_auxv(&self, offset: u64, length: usize, buffer: &mut [u8]) -> TargetResult<usize, Self> {
        Ok(part(&self.debuggee.auxiliary_vector().unwrap_or_default(), offset, length, buffer))
    }
}

impl ExecFile for Stub<'_> {
    fn get_exec_file(
        &self,
        _: Option<Pid>,
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let path = std::path::absolute(self.debuggee.program())?;
        Ok(part(path.as_os_str().as_bytes(), offset, length, buffer))
    }
}

impl HostIo for Stub<'_> {
    fn support_open(&mut self) -> Option<HostIoOpenOps<'_, Self>> {
        Some(self)
    }

    fn support_close(&mut self) -> Option<HostIoCloseOps<'_, Self>> {
        Some(self)
    }

    fn support_pread(&mut self) -> Option<HostIoPreadOps<'_, Self>> {
        Some(self)
    }

    fn support_fstat(&mut self) -> Option<HostIoFstatOps<'_, Self>> {
        Some(self)
    }

    fn support_setfs(&mut self) -> Option<HostIoSetfsOps<'_, Self>> {
        Some(self)
    }
}

impl HostIoOpen for Stub<'_> {
    fn open(
        &mut self,
        name: &[u8],
        flags: HostIoOpenFlags,
        _: HostIoOpenMode,
    ) -> HostIoResult<u32, Self> {
        let refuse = |errno| Err(HostIoError::Errno(errno));
        if flags.bits() != HostIoOpenFlags::O_RDONLY.bits() {
            return refuse(HostIoErrno::EROFS);
        }
        let Some(file) = self.debuggee.open_image(OsStr::from_bytes(name).as_ref()) else {
            return refuse(HostIoErrno::ENOENT);
        };
        let free = self.files.iter().position(Option::is_none).unwrap_or(self.files.len());
        if free == MOST_FILES {
            return refuse(HostIoErrno::EMFILE);
        }
        self.files.resize_with(self.files.len().max(free + 1), || None);
        self.files[free] = Some(file);
        Ok(free as u32)
    }
}

impl HostIoClose for Stub<'_> {
    fn close(&mut self, descriptor: u32) -> HostIoResult<(), Self> {
        self.file(descriptor)?;
        self.files[descriptor as usize] = None;
        Ok(())
    }
}

impl HostIoPread for Stub<'_> {
    fn pread(
        &mut self,
        descriptor: u32,
        count: usize,
        offset: u64,
        buffer: &mut [u8],
    ) -> HostIoResult<usize, Self> {
        // Escaping can double the bytes, and the answer must fit a packet.
        let count = count.min(buffer.len() / 2);
        Ok(self.file(descriptor)?.read_at(&mut buffer[..count], offset)?)
    }
}

impl HostIoFstat for Stub<'_> {
    fn fstat(&mut self, descriptor: u32) -> HostIoResult<HostIoStat, Self> {
        let size = self.file(descriptor)?.metadata()?.len();
        Ok(HostIoStat {
            st_dev: 0,
            st_ino: 0,
            st_mode: HostIoOpenMode::S_IFREG | HostIoOpenMode::S_IRUSR,
            st_nlink: 1,
            st_uid: 0,
            st_gid: 0,
            st_rdev: 0,
            st_size: size,
            st_blksize: 512,
            st_blocks: size.div_ceil(512),
            st_atime: 0,
            st_mtime: 0,
            st_ctime: 0,
        })
    }
}

impl HostIoSetfs for Stub<'_> {
    /// There is only the guest's view of files.
    fn setfs(&mut self, _: FsKind) -> HostIoResult<(), Self> {
        Ok(())
    }
}
