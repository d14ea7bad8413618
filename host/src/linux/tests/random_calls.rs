//! Random calls of an isolated guest. Each starts out plausible, so that it gets past the first
//! checks, and then has some arguments replaced by absurd ones. `SEED` chooses another sequence.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;

use fastrand::Rng;

use super::isolation::{furnish, ways_out};
use super::*;
use crate::survey::survey;

const LIVES: usize = 150;
/// The most entries into the kernel in one life.
const ENTRIES: usize = 1200;
const LIMIT: u64 = 8 << 20;

/// A call, and a letter for each of its arguments as [`Life::plausible`] reads it, or a choice of
/// hexadecimal numbers. Calls that are not here get random arguments.
const SHAPES: &str = "
    read F B L, write F B L, readv F V N, writev F V N, pread64 F B L L, pwritev F V N L,
    sendfile F F 0 L, sendfile F F S L, lseek F L N, openat D P 0|40|800|4000|8000|200000,
    close F, dup F, dup3 F F 0, pipe2 B 0|800, eventfd2 N 0|1|800, fcntl F 0|4|5|6|7|25|26 S,
    flock F 1|2|8, ioctl F 541b|5421 S, getdents64 F B L, chdir P, fchdir F, readlinkat D P B L,
    newfstatat D P B 0|100|1000, statx D P 0 0 B, fstatfs F B, getxattr P P B L,
    epoll_create1 0, epoll_ctl F 1|2|3 F S, epoll_pwait F B N N S 8, ppoll S N T S 8,
    pselect6 N S S S T 0, socketpair 1 1|801 0 B, shutdown F N, sendto F B L 0|40|4000,
    recvfrom F B L 0|40 B S, sendmsg F H 0, recvmsg F H 40, getsockopt F 1 3 B S,
    mmap 0 L N 21|22|4021|4022 0 0, mmap M L N 1|2|11|12|31|32 F 0|1000, munmap M L, brk M,
    mremap M L L 0|1|3 M, mprotect M L N, madvise M L 4, msync M L 4, mincore M L B,
    getrandom M L 0, prlimit64 0 3|7 S B, clone 11|28|111|4111|8011|10f00|1210f00 M B B B,
    execve P V V, execveat F P V 0 1000, exit N, wait4 I B 0|1|2|8 B, waitid 0|1 I B 4|e B,
    setpgid I I, setsid, sched_yield, set_robust_list S 18|c, set_tid_address M, prctl 1|f G,
    futex S 0|1|3|4|5|6|7|8|9|a|d N T S N, nanosleep T B, clock_nanosleep N 0|1 T B,
    setitimer 0|1|2 T B, timer_create N 0 B, timer_create N S B, timer_settime 0|1 0|1 T B,
    timer_delete 0|1, timerfd_create 0|1 0, timerfd_settime F 0|1 T B, signalfd4 ffffffff S 8 0,
    rt_sigaction G S B 8, rt_sigprocmask 0|1|2 S B 8, sigaltstack S B, rt_sigsuspend S 8,
    rt_sigtimedwait S B T 8, kill I G, tkill I G, rt_sigqueueinfo I G S, rt_sigreturn";

const PATHS: &str = "/ . .. /data /data/file /program /script /loop /fifo /dev /dev/zero /dev/null
    /dev/stdout /proc/self/maps /proc/self/fd /proc/self/fd/3 /proc/self/exe /proc/self/cwd";

/// The kernel with its address spaces, as a machine without cores would keep them.
struct Life<'a> {
    random: &'a mut Rng,
    paths: &'a [String],
    kernel: Kernel,
    memories: BTreeMap<SpaceId, Memory>,
    space: SpaceId,
    /// Results that look like addresses.
    mappings: Vec<u64>,
    /// How much of the buffer the arguments of this call have taken.
    used: u64,
}

impl Life<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn memory(&mut self) -> &mut Memory {
        self.memories.get_mut(&self.space).unwrap()
    }

    fn absurd(&mut self) -> u64 {
        let power = 1_u64 << self.pick(&[0, 12, 16, 20, 31, 32, 47, 48, 56, 62, 63]);
        let edge =
            self.pick(&[0, power, power, self.kernel.abi.port.address_end, BUFFER + BUFFER_SIZE]);
        edge.wrapping_add_signed(self.pick(&[0, 0, 1, -1, -4, -4096]))
    }

    fn put(&mut self, bytes: &[u8]) -> u64 {
        let address = BUFFER + self.used;
        self.used += bytes.len().next_multiple_of(16) as u64;
        // The guest may have unmapped it, or filled its memory.
        self.memory().write(address, bytes).ok();
        address
    }

    fn structure(&mut self, fields: &str) -> u64 {
        let words: Vec<_> = fields.split(' ').map(|field| self.argument(field)).collect();
        self.put(self.kernel.abi.port.record().words(words).as_bytes())
    }

    fn plausible(&mut self, shape: &str) -> u64 {
        match shape {
            "B" => BUFFER + BUFFER_SIZE / 2,
            "D" => self.pick(&[AT_FDCWD, AT_FDCWD, 3]),
            "F" => self.random.u64(..12),
            "G" => self.pick(&[9, 10, 11, 13, 14, 17, 18, 19, 40]),
            "H" => self.structure("0 0 V N 0 0 0"),
            "I" => self.pick(&[0, u64::MAX, PID, PID + 1, PID + 2, PID + 3]),
            "L" => self.pick(&[1, 8, 128, 4096, 8192, 70_000]),
            "M" => self.mappings[self.random.usize(..self.mappings.len())],
            "N" => self.random.u64(..4),
            "P" => {
                let path = &self.paths[self.random.usize(..self.paths.len())];
                self.put(&[path.as_bytes(), b"\0"].concat())
            }
            "S" => self.structure("0|1|2000|ffffffff N L N N N"),
            "T" => self.structure("N N N N"),
            "V" => self.structure("B L B L 0 0"),
            numbers => {
                let number = self.pick(&numbers.split('|').collect::<Vec<_>>());
                u64::from_str_radix(number, 16).unwrap()
            }
        }
    }

    fn argument(&mut self, shape: &str) -> u64 {
        let value = if self.random.u8(..8) == 0 { self.absurd() } else { self.plausible(shape) };
        value & self.kernel.abi.port.largest_word()
    }

    fn next_call(&mut self, calls: &[(u64, Vec<&str>)]) -> Entry {
        self.used = 0;
        let (number, shapes) = match self.random.u8(..4) {
            0 => {
                let kinds = ["0", "B", "D", "F", "L", "M", "N", "P", "S"];
                (self.random.u64(..460), (0..6).map(|_| self.pick(&kinds)).collect())
            }
            _ => calls[self.random.usize(..calls.len())].clone(),
        };
        let arguments = std::array::from_fn(|at| self.argument(shapes.get(at).unwrap_or(&"0")));
        Entry::SystemCall { number, arguments }
    }

    /// Makes calls until the run ends, and notes those that have succeeded.
    fn live(&mut self, calls: &[(u64, Vec<&str>)], succeeded: &mut BTreeSet<u64>) {
        let (mut entry, mut latest) = (self.next_call(calls), None);
        for _ in 0..ENTRIES {
            if let Entry::SystemCall { number, .. } = entry {
                latest = Some(number);
            }
            let (now, sp) = (self.kernel.now() + Duration::from_micros(1), self.argument("B"));
            let memory = self.memories.get_mut(&self.space).unwrap();
            let order = self.kernel.enter(entry, now, sp, memory);
            assert!(memory.resident() <= LIMIT + 4096);
            assert!(self.kernel.tasks.threads.values().all(|it| it.host_program.is_none()));
            entry = Entry::Continue;
            match order {
                Order::Run(_) if self.random.u8(..8) == 0 => entry = Entry::TurnOver,
                // A deadlock is broken as a debugger can, by making the thread do something else.
                Order::Run(_) | Order::End(Ending::Deadlock) => entry = self.next_call(calls),
                Order::End(_) => return,
                Order::Return(result) if result <= -4096_i64 as u64 => {
                    succeeded.extend(latest.take());
                    self.mappings.extend((result > BUFFER_SIZE).then_some(result));
                }
                Order::Handle(it) if self.random.u8(..16) == 0 => entry = Entry::BadFrame(Some(it)),
                Order::LeaveHandler => {
                    let [mask, base, size] = [(); 3].map(|()| self.absurd());
                    entry = Entry::HandlerReturned {
                        mask,
                        stack: SignalStack { base, flags: 0, size },
                    };
                }
                Order::Fork(space, _) => {
                    let copy = self.memory().snapshot();
                    self.memories.insert(space, copy);
                }
                Order::Start(space, ..) => {
                    self.memories.entry(space).or_insert_with(|| Memory::new(LIMIT, 56));
                }
                Order::Switch(space, _) => (self.space, latest) = (space, None),
                _ => {}
            }
            if matches!(order, Order::Run(_))
                && self.memory().regions(BUFFER..BUFFER + 1).next().is_none()
            {
                // A new program needs somewhere for its arguments too.
                self.memory()
                    .map(Region::zeroed(BUFFER..BUFFER + BUFFER_SIZE, Permissions::READ_WRITE));
            }
        }
    }
}

/// No stream leads outside the folder, or to anything that a huge write could fill.
fn launch(folder: &Guest) -> Launch {
    let file = || Some(File::open(folder.host("sysroot/data/file")).unwrap().into());
    let unread_pipe = Some(std::io::pipe().unwrap().1.into());
    Launch {
        sysroot: Some(folder.host("sysroot")),
        isolate: true,
        streams: Streams { input: file(), output: unread_pipe, error: file() },
        ..Launch::default()
    }
}

/// Random calls are safe to make only while this holds.
fn assert_confined(guest: &mut Guest) {
    let own = u64::from(std::process::id());
    assert!(own == PID || guest.call("kill", &[own, 0]) == Err(Errno::SRCH));
    for family in 0..64 {
        assert_eq!(guest.call("socket", &[family, 1]), Err(Errno::AFNOSUPPORT));
    }
    for path in ways_out(guest) {
        assert_eq!(guest.open(&path, O_RDONLY), Err(Errno::NOENT));
    }
    assert_eq!(guest.open("/new", O_CREAT), Err(Errno::ROFS));
    assert_eq!(guest.call("memfd_create", &[BUFFER]), Err(Errno::ROFS));
}

#[test]
fn no_call_panics_outgrows_the_memory_limit_or_changes_a_file() {
    let mut folder = Guest::isolated();
    furnish(&folder);
    fs::copy(folder.host("program"), folder.host("sysroot/program")).unwrap();
    folder.make("sysroot/script", "#!/program argument\n");
    for name in ["sysroot/program", "sysroot/script"] {
        fs::set_permissions(folder.host(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    assert_confined(&mut folder);

    let before = survey(&folder.host(""));
    let escapes = ways_out(&folder).into_iter().step_by(4);
    let paths: Vec<_> = PATHS.split_whitespace().map(String::from).chain(escapes).collect();
    let calls = SHAPES.split(',').map(|call| {
        let words: Vec<_> = call.split_whitespace().collect();
        (names::all().find(|it| it.1 == words[0]).unwrap().0, words[1..].to_vec())
    });
    let calls: Vec<_> = calls.collect();
    let elf = Arc::new(Elf::open(&folder.host("program")).unwrap());
    let seed = std::env::var("SEED").ok().and_then(|seed| seed.parse().ok());
    let (mut random, mut succeeded) = (Rng::with_seed(seed.unwrap_or(0)), BTreeSet::new());
    for abi in [ABI, Abi::hexagon(|_| true)].iter().cycle().take(LIVES) {
        let mut memory = Memory::new(LIMIT, 56);
        let (kernel, _) = Kernel::boot(elf.clone(), launch(&folder), abi, &mut memory).unwrap();
        memory.map(Region::zeroed(BUFFER..BUFFER + BUFFER_SIZE, Permissions::READ_WRITE));
        let mut life = Life {
            random: &mut random,
            paths: &paths,
            kernel,
            memories: [(SpaceId::FIRST, memory)].into(),
            space: SpaceId::FIRST,
            mappings: vec![BUFFER + BUFFER_SIZE / 2],
            used: 0,
        };
        life.live(&calls, &mut succeeded);
    }
    assert_eq!(survey(&folder.host("")), before);
    // The test is of little use if its calls are all refused at the door.
    let successes = calls.iter().filter(|(number, _)| succeeded.contains(number)).count();
    assert!(successes > calls.len() * 2 / 3, "{successes} of {}", calls.len());
}
