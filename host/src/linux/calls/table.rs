//! Which method answers which system call.

use rustix::io::Errno;
use rustix::process::{getegid, geteuid, getgid, getuid};

use super::guest::{
    AT_EACCESS, AT_FDCWD, AT_NO_AUTOMOUNT, AT_STATX_SYNC_TYPE, AT_SYMLINK_NOFOLLOW, Subject,
};
use super::io::Buffers;
use super::{Call, Departure, Reply, Stop, done, fail};
use crate::linux::abi::Request;

impl Call<'_> {
    pub fn dispatch(&mut self, request: Request) -> Reply {
        let Request { number, name, arguments: [a, b, c, d, e, f], .. } = request;
        let word_size = self.port().word_size;
        let at = |flags, other| Subject::at(a, b, flags, other);
        let [path, link] = [0, AT_SYMLINK_NOFOLLOW].map(|flags| Subject::Path {
            directory: AT_FDCWD,
            path: a,
            flags,
        });
        let (descriptor, open) = (Subject::Descriptor(a), Subject::File(a));
        let buffer = Buffers::One { address: b, length: c };
        let vector = Buffers::Vector { address: b, count: c };
        let Some(name) = name else {
            let warning = format!("unknown system call {number}; it fails with ENOSYS");
            return self.unsupported(warning, Errno::NOSYS);
        };
        let leave = |departure| Err(Stop::Leave(departure));
        match name {
            "read" => self.read(a, buffer, None),
            "write" => self.write(a, buffer, None),
            "pread64" => self.read(a, buffer, Some(d)),
            "pwrite64" => self.write(a, buffer, Some(d)),
            "readv" => self.read(a, vector, None),
            "writev" => self.write(a, vector, None),
            "preadv" => self.read(a, vector, Some(d)),
            "pwritev" => self.write(a, vector, Some(d)),
            "sendfile" => self.sendfile(a, b, c, d),
            "lseek" => self.lseek(a, b, c),
            "_llseek" => self.llseek(a, b, c, d),
            "truncate" => self.truncate(a, b),
            "ftruncate" => self.ftruncate(a, b),
            "fallocate" => self.fallocate(a, b, c, d),
            "fsync" | "fdatasync" | "sync_file_range" => self.fsync(a),
            "syncfs" => self.file(a).and_then(|_| self.sync()),
            "sync" => self.sync(),
            "fadvise64" => self.fadvise(a, c, d),
            "readahead" => self.readahead(a),

            "openat" => self.openat(a, b, c, d),
            "close" => done(self.process.files.descriptors.close(a)),
            "close_range" => self.close_range(a, b, c),
            "memfd_create" => self.memfd_create(a, b),
            "pipe2" => self.pipe2(a, b),
            "dup" => self.duplicate(a, 0, false),
            "dup3" => self.dup3(a, b, c),
            "fcntl" => self.fcntl(a, b, c),
            "flock" => self.flock(a, b),
            "ioctl" => self.ioctl(a, b, c),
            "ppoll" => self.ppoll(a, b, c, [d, e]),
            "eventfd2" => self.eventfd2(a, b),
            "epoll_create1" => self.epoll_create1(a),
            "epoll_ctl" => self.epoll_ctl(a, b, c, d),
            "epoll_pwait" => self.epoll_pwait(a, b, c, d, [e, f]),
            "pselect6" => self.pselect6(a, [b, c, d], e, f),

            "getcwd" => self.getcwd(a, b),
            "chdir" => self.chdir(path),
            "fchdir" => self.chdir(descriptor),
            "getdents64" => self.getdents64(a, b, c),
            "mkdirat" => self.mkdirat(a, b, c),
            "mknodat" => self.mknodat(a, b, c),
            "symlinkat" => self.symlinkat(a, b, c),
            "linkat" => self.linkat([a, b], [c, d], e),
            "unlinkat" => self.unlinkat(a, b, c),
            "renameat" => self.renameat2([a, b], [c, d], 0),
            "renameat2" => self.renameat2([a, b], [c, d], e),
            "readlinkat" => self.readlinkat(a, b, c, d),

            "newfstatat" => self.stat(at(d, AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE)?, c),
            "fstat" => self.stat(descriptor, b),
            "statx" => self.statx(at(c, AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE)?, c, d, e),
            "statfs" => self.statfs(path, b),
            "fstatfs" => self.statfs(descriptor, b),
            "faccessat" => self.access(at(0, 0)?, c, 0),
            "faccessat2" => self.access(at(d, AT_EACCESS)?, c, d),

            "umask" => self.umask(a),
            "fchmod" => self.chmod(open, b),
            "fchmodat" => self.chmod(at(0, 0)?, c),
            "fchown" => self.chown(open, b, c),
            "fchownat" => self.chown(at(e, 0)?, c, d),
            "utimensat" => self.utimensat(a, b, c, d),
            "getxattr" => self.getxattr(path, b, c, d),
            "lgetxattr" => self.getxattr(link, b, c, d),
            "fgetxattr" => self.getxattr(open, b, c, d),
            "listxattr" => self.listxattr(path, b, c),
            "llistxattr" => self.listxattr(link, b, c),
            "flistxattr" => self.listxattr(open, b, c),
            "setxattr" => self.setxattr(path, b, c, d, e),
            "lsetxattr" => self.setxattr(link, b, c, d, e),
            "fsetxattr" => self.setxattr(open, b, c, d, e),
            "removexattr" => self.removexattr(path, b),
            "lremovexattr" => self.removexattr(link, b),
            "fremovexattr" => self.removexattr(open, b),

            "brk" => self.brk(a),
            "mmap" => self.mmap(a, b, c, d, e, f),
            "munmap" => self.munmap(a, b),
            "mremap" => self.mremap(a, b, c, d, e),
            "mprotect" => self.mprotect(a, b, c),
            "madvise" => self.madvise(a, b, c),
            "msync" => self.msync(a, b, c),
            "mincore" => self.mincore(a, b, c),
            "mlock" | "munlock" => self.mlock(a, b, 0),
            "mlock2" => self.mlock(a, b, c),
            "mlockall" => self.mlockall(a),
            "munlockall" => Ok(0),

            "clock_gettime" => self.clock_gettime(a, b),
            "clock_getres" => self.clock_getres(a, b),
            "gettimeofday" => self.gettimeofday(a, b),
            "nanosleep" => self.nanosleep(a, b),
            "clock_nanosleep" => self.clock_nanosleep(a, b, c, d),
            "times" => self.times(a),
            "getrusage" => self.getrusage(a, b),
            "getitimer" => self.getitimer(a, b),
            "setitimer" => self.setitimer(a, b, c),
            "timer_create" => self.timer_create(a, b, c),
            "timer_settime" => self.timer_settime(a, b, c, d),
            "timer_gettime" => self.timer_gettime(a, b),
            "timer_getoverrun" => self.timer_getoverrun(a),
            "timer_delete" => self.timer_delete(a),
            "timerfd_create" => self.timerfd_create(a, b),
            "timerfd_settime" => self.timerfd_settime(a, b, c, d),
            "timerfd_gettime" => self.timerfd_gettime(a, b),

            "clone" => self.clone_task(a, b, c, d, e),
            "execve" => self.execve(path, b, c),
            "execveat" => self.execve(at(e, 0)?, c, d),
            "exit" => leave(Departure::ExitThread(a as u8)),
            "exit_group" => leave(Departure::ExitProcess(a as u8)),
            "wait4" => self.wait4(a, b, c, d),
            "waitid" => self.waitid(a, b, c, d, e),
            "futex" => self.futex(a, b, c, d, e, f),
            "membarrier" => self.membarrier(a, b),
            "set_tid_address" => self.set_tid_address(a),
            "set_robust_list" => self.set_robust_list(a, b),
            "get_robust_list" => self.get_robust_list(a, b, c),

            "getpid" => Ok(self.pid.into()),
            "gettid" => Ok(self.tid.into()),
            "getppid" => Ok(self.group().parent.into()),
            "getpgid" => Ok(self.find_process(a)?.1.process_group.into()),
            "getsid" => Ok(self.find_process(a)?.1.session.into()),
            "setpgid" => self.setpgid(a, b),
            "setsid" => self.setsid(),
            "getuid" => Ok(getuid().as_raw().into()),
            "geteuid" => Ok(geteuid().as_raw().into()),
            "getgid" => Ok(getgid().as_raw().into()),
            "getegid" => Ok(getegid().as_raw().into()),
            "getresuid" => self.get_ids([a, b, c], getuid().as_raw(), geteuid().as_raw()),
            "getresgid" => self.get_ids([a, b, c], getgid().as_raw(), getegid().as_raw()),
            "getgroups" => self.getgroups(a, b),
            "setuid" | "setgid" if a as u32 == u32::MAX => fail(Errno::INVAL),
            "setuid" => self.set_ids(&[a], geteuid().as_raw()),
            "setgid" => self.set_ids(&[a], getegid().as_raw()),
            "setreuid" => self.set_ids(&[a, b], geteuid().as_raw()),
            "setregid" => self.set_ids(&[a, b], getegid().as_raw()),
            "setresuid" => self.set_ids(&[a, b, c], geteuid().as_raw()),
            "setresgid" => self.set_ids(&[a, b, c], getegid().as_raw()),
            "prctl" => self.prctl(a, b),
            "prlimit64" => self.prlimit(a, b, [c, d], 8),
            "getrlimit" => self.prlimit(0, a, [0, b], word_size),
            "setrlimit" => self.prlimit(0, a, [b, 0], word_size),
            "getpriority" => self.getpriority(a, b),
            "setpriority" => self.setpriority(a, b, c),

            "uname" => self.uname(a),
            "sysinfo" => self.sysinfo(a),
            "getrandom" => self.getrandom(a, b, c),
            "getcpu" => self.getcpu(a, b),
            "sched_getaffinity" => self.sched_getaffinity(a, b, c),
            "sched_setaffinity" => self.sched_setaffinity(a, b, c),
            "sched_getparam" => self.sched_getparam(a, b),
            "sched_getscheduler" => self.sched_getscheduler(a),
            "sched_setparam" => self.sched_setscheduler(a, None, b),
            "sched_setscheduler" => self.sched_setscheduler(a, Some(b), c),
            "sched_get_priority_min" => self.priority_bound(a, 1),
            "sched_get_priority_max" => self.priority_bound(a, 99),
            "sched_yield" => self.sched_yield(),

            "rt_sigaction" => self.rt_sigaction(a, b, c, d),
            "rt_sigprocmask" => self.rt_sigprocmask(a, b, c, d),
            "rt_sigpending" => self.rt_sigpending(a, b),
            "rt_sigsuspend" => self.rt_sigsuspend(a, b),
            "rt_sigtimedwait" => self.rt_sigtimedwait(a, b, c, d),
            "sigaltstack" => self.sigaltstack(a, b),
            "kill" => self.kill(a, b),
            "tkill" => self.tgkill(None, a, b),
            "tgkill" => self.tgkill(Some(a), b, c),
            "rt_sigqueueinfo" => self.rt_sigqueueinfo(a, None, b, c),
            "rt_tgsigqueueinfo" => self.rt_sigqueueinfo(a, Some(b), c, d),
            "rt_sigreturn" => leave(Departure::LeaveHandler),
            "signalfd4" => self.signalfd4(a, b, c, d),

            "socket" => self.socket(a),
            "socketpair" => self.socketpair(a, b, c, d),
            "sendto" => self.with_message_flags(a, d)?.write(a, buffer, None),
            "recvfrom" => self.recvfrom(a, buffer, d, e, f),
            "sendmsg" => self.sendmsg(a, b, c),
            "recvmsg" => self.recvmsg(a, b, c),
            "shutdown" => self.shutdown(a, b),
            "getsockname" | "getpeername" => self.getsockname(a, b, c),
            "getsockopt" => self.getsockopt(a, b, c, d, e),
            "setsockopt" => self.socket_file(a).and(fail(Errno::NOPROTOOPT)),
            "bind" | "listen" | "accept" | "accept4" | "connect" | "sendmmsg" | "recvmmsg" => {
                self.socket_file(a).and(fail(Errno::OPNOTSUPP))
            }

            // The machine is not the guest's to change.
            "clock_settime" | "settimeofday" | "sethostname" | "setdomainname" | "setgroups"
            | "chroot" | "mount" | "umount2" | "reboot" => fail(Errno::PERM),

            // Older kernels lack these, so libraries try them and then do without.
            "rseq" | "clone3" | "pidfd_open" | "openat2" | "fchmodat2" | "copy_file_range"
            | "preadv2" | "pwritev2" | "get_mempolicy" => fail(Errno::NOSYS),
            _ => {
                let warning = format!(
                    "system call {name} ({number}) fails with ENOSYS: it is not implemented"
                );
                self.unsupported(warning, Errno::NOSYS)
            }
        }
    }
}
