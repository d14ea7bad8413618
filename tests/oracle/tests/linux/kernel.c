// Bad arguments, and corners that QEMU answers for itself or passes over. The test builds this for
// the host too, so all of it must be the same on every port and in every recent kernel.
#include "show.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

// No flag of any call here, and no process on any host.
enum { UNKNOWN = 1 << 29, NOBODY = 1 << 29 };

static const struct timespec instant, moment = {0, 10000000};
static char buffer[512];
static int ends[2];

static int status_of(pid_t child) {
  int status;
  waitpid(child, &status, 0);
  return status;
}

static void flags(void) {
  struct stat status;
  SHOW(pipe2(ends, UNKNOWN));
  SHOW(dup3(0, 50, UNKNOWN));
  SHOW(eventfd(0, UNKNOWN));
  SHOW(epoll_create1(UNKNOWN));
  SHOW(timerfd_create(CLOCK_MONOTONIC, UNKNOWN));
  SHOW(socketpair(AF_UNIX, SOCK_STREAM | UNKNOWN, 0, ends));
  SHOW(fstatat(AT_FDCWD, "file", &status, UNKNOWN));
  SHOW(fstatat(AT_FDCWD, "file", &status, AT_NO_AUTOMOUNT));
  SHOW(syscall(SYS_statx, AT_FDCWD, "file", UNKNOWN, 0, buffer));
  SHOW(syscall(SYS_statx, AT_FDCWD, "file", AT_STATX_SYNC_TYPE, 0, buffer));
  SHOW(syscall(SYS_statx, AT_FDCWD, "file", AT_STATX_DONT_SYNC, 0, buffer));
  SHOW(syscall(SYS_statx, AT_FDCWD, "file", 0, STATX__RESERVED, buffer));
  SHOW(syscall(SYS_faccessat2, AT_FDCWD, "file", F_OK, UNKNOWN));
  SHOW(fchownat(AT_FDCWD, "file", -1, -1, UNKNOWN));
  SHOW(utimensat(AT_FDCWD, "file", NULL, UNKNOWN));
  SHOW(syscall(SYS_utimensat, AT_FDCWD, NULL, NULL, 0));
  SHOW(syscall(SYS_utimensat, 0, NULL, NULL, AT_SYMLINK_NOFOLLOW));
  SHOW(linkat(AT_FDCWD, "file", AT_FDCWD, "twin", UNKNOWN));
  SHOW(syscall(SYS_execveat, AT_FDCWD, "file", NULL, NULL, UNKNOWN));
  SHOW(syscall(SYS_execveat, AT_FDCWD, "link", NULL, NULL, AT_SYMLINK_NOFOLLOW));
  SHOW(syscall(SYS_membarrier, 0, UNKNOWN, 0));
  SHOW(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0));
  SHOW(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0));
  SHOW(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0));
  SHOW(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0));
  SHOW(waitpid(INT_MIN, NULL, WNOHANG));
  SHOW(getrandom(buffer, 1, GRND_RANDOM | GRND_INSECURE));
  SHOW(syscall(SYS_futex, ends, FUTEX_WAKE | FUTEX_CLOCK_REALTIME, 1, 0, 0, 0));
}

static void names(void) {
  SHOW(rmdir("folder/."));
  SHOW(rmdir("folder/.."));
  SHOW(unlink("folder/."));
  SHOW(rename("folder/.", "other"));
  SHOW(rename("file", "other/"));
  SHOW(rename("folder", "other/"));
  SHOW(rename("other/", "folder"));
  SHOW(symlink("folder", "alias"));
  SHOW(rmdir("alias/"));
  SHOW(unlink("alias/"));
  SHOW(rename("alias/", "other"));
  SHOW(link("file", "other/"));
  SHOW(symlink("file", "other/"));
  SHOW(mkfifo("other/", 0600));
  SHOW(mkdir("file/", 0700));
  SHOW(mkdir("link/", 0700));
  SHOW(mknod("other", S_IFMT, 0));
  SHOW(mknod("other", S_IFDIR, 0));
  SHOW(access("other", F_OK));
  SHOW(open("/proc", O_RDONLY | O_CREAT, 0));

  // Another process renames the directory that this one is in.
  SHOW(chdir("folder"));
  pid_t child = fork();
  if (child == 0)
    _exit(rename("../folder", "../moved"));
  SHOW(status_of(child));
  SHOW(strcmp(strrchr(getcwd(buffer, sizeof buffer), '/'), "/moved"));
  int removed = open(".", O_RDONLY);
  SHOW(rmdir("../moved"));
  SHOW(syscall(SYS_getcwd, buffer, sizeof buffer));
  SHOW(syscall(SYS_getdents64, removed, buffer, sizeof buffer));
  SHOW(chdir(".."));
}

static void descriptors(void) {
  int path = open("file", O_PATH);
  SHOW(fchmod(path, 0600));
  SHOW(fchown(path, -1, -1));
  SHOW(futimens(path, NULL));
  SHOW(fchownat(path, "", -1, -1, AT_EMPTY_PATH));

  SHOW(pipe(ends));
  SHOW(fallocate(ends[1], 0, 0, 1));
  SHOW(posix_fadvise(ends[0], 0, 0, POSIX_FADV_NORMAL));
  SHOW(readahead(ends[0], 0, 1));
  SHOW(readahead(ends[1], 0, 1));
  SHOW(readahead(open(".", O_RDONLY), 0, 1));
  int file = open("file", O_RDWR);
  SHOW(readahead(file, 0, 1));
  SHOW(posix_fadvise(file, 0, 0, POSIX_FADV_NOREUSE));
  SHOW(posix_fadvise(file, 0, 0, 99));
  SHOW(posix_fadvise(file, 0, -1, POSIX_FADV_NORMAL));
  SHOW(sendfile(file, ends[0], &(off_t){0}, 1));
  SHOW(sendfile(ends[1], file, NULL, -1));
  SHOW(syncfs(ends[0]));
  SHOW(mkfifo("fifo", 0600));
  SHOW(truncate("fifo", 0));
  SHOW(truncate("/dev/null", 0));
  SHOW(truncate("missing", -1));

  // The C library takes a flag out of the kernel's, by toggling it.
  struct statvfs system;
  SHOW(statvfs(".", &system));
  SHOW(system.f_flag & 0x20);
}

static int await_byte(int file, off_t byte) {
  return fcntl(file, F_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_start = byte, .l_len = 1});
}

static void locks(void) {
  int file = open("file", O_RDWR);
  SHOW(fcntl(file, F_OFD_GETLK, &(struct flock){.l_type = F_RDLCK, .l_pid = 1}));

  // Each wants the other's byte. Whichever asks last is refused, and lets go of its own.
  SHOW(await_byte(file, 0) + pipe(ends));
  pid_t child = fork();
  if (child == 0) {
    await_byte(file, 1);
    write(ends[1], "", 1);
    _exit(await_byte(file, 0) ? errno : 0);
  }
  read(ends[0], buffer, 1);
  int refusal = await_byte(file, 1) ? errno : 0;
  fcntl(file, F_SETLK, &(struct flock){.l_type = F_UNLCK});
  SHOW(refusal + WEXITSTATUS(status_of(child)));
}

static void counters(void) {
  uint64_t counts[2] = {0, 0};
  int semaphore = eventfd(3, EFD_SEMAPHORE);
  SHOW(read(semaphore, counts, sizeof counts));
  SHOW(counts[0] + counts[1]);
  SHOW(pread(semaphore, counts, 8, 0));

  // The write does not fit until the child has read, though a smaller one would.
  int counter = eventfd(5, 0);
  pid_t child = fork();
  if (child == 0)
    _exit(nanosleep(&moment, NULL) ? 1 : read(counter, counts, 8));
  counts[0] = UINT64_MAX - 1;
  SHOW(write(counter, counts, 8));
  SHOW(status_of(child));
}

static int watch(int epoll, int descriptor, uint32_t events, int tag) {
  struct epoll_event event = {events, {.u64 = tag}};
  return epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event);
}

static int next_tag(int epoll) {
  struct epoll_event event;
  return epoll_wait(epoll, &event, 1, 0) == 1 ? (int)event.data.u64 : 0;
}

static void polling(void) {
  int epoll = epoll_create1(0);
  for (int tag = 1; tag <= 3; tag++)
    watch(epoll, eventfd(1, 0), EPOLLIN, tag);
  for (int turn = 0; turn < 5; turn++)
    SHOW(next_tag(epoll));
  SHOW(ppoll(&(struct pollfd){epoll, POLLOUT}, 1, &moment, NULL));
  SHOW(epoll_ctl(epoll, EPOLL_CTL_DEL, open("file", O_RDONLY), NULL));

  // An interest is in a descriptor and a file together.
  epoll = epoll_create1(0);
  int number = eventfd(0, 0);
  SHOW(watch(epoll, number, EPOLLIN, 1));
  dup(number);
  dup2(eventfd(1, 0), number);
  SHOW(watch(epoll, number, EPOLLIN | EPOLLONESHOT, 2));
  SHOW(epoll_ctl(epoll, EPOLL_CTL_MOD, number, &(struct epoll_event){EPOLLIN | EPOLLEXCLUSIVE}));
  SHOW(syscall(SYS_epoll_pwait, epoll, 8, 1, 0, NULL, 8));
  SHOW(next_tag(epoll));
  SHOW(next_tag(epoll));
}

static void sockets(void) {
  SHOW(socketpair(AF_UNIX, SOCK_STREAM, 6, ends));
  SHOW(socketpair(AF_UNIX, 15, 0, ends));
  SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  SHOW(getsockname(ends[0], (void *)buffer, &(socklen_t){-1}));
  socklen_t room = 2;
  SHOW(getsockopt(ends[0], SOL_SOCKET, SO_TYPE, buffer, &room));
  SHOW(room);
  SHOW(sendmsg(ends[0], &(struct msghdr){.msg_iov = (void *)buffer, .msg_iovlen = 1025}, 0));
  SHOW(write(ends[1], "kept", 4));
  SHOW(shutdown(ends[0], SHUT_RD));
  SHOW(send(ends[1], "lost", 4, MSG_NOSIGNAL));
  SHOW(read(ends[0], buffer, 9));
  SHOW(read(ends[0], buffer, 9));
}

static void memory(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  SHOW(msync(pages, page, UNKNOWN));
  SHOW(msync(pages, page, MS_SYNC | MS_ASYNC));
  SHOW(mlock2(pages, page, UNKNOWN));
  SHOW(mlockall(0));
  SHOW(mmap(NULL, page, PROT_READ, MAP_SHARED_VALIDATE | 1 << 23, open("file", O_RDONLY), 0));
  SHOW(mmap(NULL, page, PROT_READ, MAP_SHARED_VALIDATE | MAP_ANONYMOUS, -1, 0));

  // Advice may be refused, but not taken and then ignored.
  pages[0] = 1;
  int is_taken = madvise(pages, page, MADV_WIPEONFORK) == 0;
  pid_t child = fork();
  if (child == 0)
    _exit(is_taken && pages[0]);
  SHOW(status_of(child));

  munmap(pages + page, page);
  SHOW(getrandom(pages + page - 64, 128, 0));
  pages[2 * page] = 1;
  SHOW(madvise(pages + page, page, 999));
  SHOW(madvise(pages, 3 * page, MADV_DONTNEED));
  SHOW(pages[0] + pages[2 * page]);
}

static void signals(void) {
  sigset_t set;
  sigemptyset(&set);
  SHOW(syscall(SYS_rt_sigpending, buffer, 16));
  SHOW(syscall(SYS_rt_sigsuspend, &set, 4));
  SHOW(syscall(SYS_rt_sigtimedwait, &set, NULL, &instant, 4));
  SHOW(syscall(SYS_ppoll, NULL, 0, &(struct timespec){0}, &set, 4));
  SHOW(syscall(SYS_pselect6, 0, NULL, NULL, NULL, &(struct timespec){0}, (long[]){(long)&set, 4}));
  SHOW(syscall(SYS_epoll_pwait, epoll_create1(0), buffer, 1, 0, &set, 4));

  // `SA_UNSUPPORTED`, by which a program learns that unknown flags are dropped.
  struct sigaction action = {.sa_handler = SIG_IGN, .sa_flags = 0x400 | SA_RESTART};
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGUSR1, NULL, &action);
  SHOW(action.sa_flags & (0x400 | SA_RESTART));

  sigaddset(&set, SIGALRM);
  sigprocmask(SIG_BLOCK, &set, NULL);
  int file = signalfd(-1, &set, 0);
  SHOW(signalfd(file, &set, UNKNOWN));
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 10000}}, NULL);
  SHOW(read(file, buffer, sizeof buffer));
}

static void clocks(void) {
  timer_t timer;
  struct itimerspec setting = {.it_value = moment};
  SHOW(timerfd_create(CLOCK_MONOTONIC_RAW, 0));
  SHOW(timerfd_settime(timerfd_create(CLOCK_BOOTTIME, 0), UNKNOWN, &setting, NULL));
  SHOW(timer_create(CLOCK_MONOTONIC_COARSE, NULL, &timer));
  SHOW(clock_nanosleep(CLOCK_MONOTONIC_RAW, 0, &instant, NULL));

  // A timer ends a process that is stopped.
  pid_t child = fork();
  if (child == 0) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &setting, NULL);
    _exit(raise(SIGSTOP));
  }
  SHOW(status_of(child));
}

static void scheduling(void) {
  SHOW(getpriority(3, 0));
  SHOW(getpriority(PRIO_PROCESS, NOBODY));
  int own = getpriority(PRIO_PROCESS, 0);
  pid_t child = fork();
  if (child == 0)
    _exit(pause());
  SHOW(setpriority(PRIO_PROCESS, child, 99));
  SHOW(getpriority(PRIO_PROCESS, child));
  SHOW(getpriority(PRIO_PROCESS, 0) - own);

  struct sched_param zero = {0};
  SHOW(sched_get_priority_max(4));
  SHOW(sched_getscheduler(-1));
  SHOW(sched_getparam(0, NULL));
  SHOW(sched_setscheduler(child, SCHED_OTHER, NULL));
  SHOW(sched_setscheduler(child, SCHED_FIFO, &zero));
  SHOW(sched_setscheduler(child, SCHED_DEADLINE, &zero));
  SHOW(sched_setscheduler(child, SCHED_BATCH, &zero));
  SHOW(sched_setparam(child, &zero));
  SHOW(sched_getscheduler(child));
  kill(child, SIGKILL);
  SHOW(status_of(child));
  SHOW(setuid(-1));
}

// A new program's stack may be as large as the limit that it inherits.
static void stack(char *program) {
  pid_t child = fork();
  if (child == 0) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = 32 << 20;
    setrlimit(RLIMIT_STACK, &limit);
    _exit(execl(program, program, "deep", NULL));
  }
  SHOW(status_of(child));
}

static __attribute__((noinline)) int go_deep(void) {
  volatile char frame[16 << 20];
  return frame[0] = 0;
}

int main(int argc, char **argv) {
  if (argc > 1)
    return go_deep();
  setvbuf(stdout, NULL, _IONBF, 0);
  close(creat("file", 0600));
  SHOW(mkdir("folder", 0700) + symlink("file", "link"));
  flags();
  names();
  descriptors();
  locks();
  counters();
  polling();
  sockets();
  memory();
  signals();
  clocks();
  scheduling();
  stack(argv[0]);
}
