#include "support/child_process.h"

#include "support/text.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace skerry {

/// Runs between `fork` and `exec`, where only system calls are safe.
[[noreturn]] static void become(char *const *arguments, pid_t parent, int channel, int log) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    dup2(stream == STDIN_FILENO ? channel : log, stream);
    fcntl(stream, F_SETFD, 0);
  }
  if (getppid() == parent)
    execvp(arguments[0], arguments);
  constexpr StringRef kMessage = "there is no such program";
  (void)write(STDERR_FILENO, kMessage.begin(), kMessage.size());
  _exit(127);
}

Expected<std::unique_ptr<ChildProcess>> ChildProcess::start(ArrayRef<std::string> command) {
  std::vector<char *> arguments;
  for (const std::string &word : command)
    arguments.push_back(const_cast<char *>(word.c_str()));
  arguments.push_back(nullptr);

  // Unlike a pipe, a socket can be written without a SIGPIPE after the child has ended.
  int ends[2] = {-1, -1};
  bool isConnected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
  int log = isConnected ? memfd_create("log", MFD_CLOEXEC) : -1;
  pid_t parent = getpid(), id = log >= 0 ? fork() : -1;
  if (id == 0)
    become(arguments.data(), parent, ends[1], log);
  std::error_code cause = llvm::errnoAsErrorCode();
  close(ends[1]);
  auto child = std::make_unique<ChildProcess>(std::max(id, 0), ends[0], log);
  if (id < 0)
    return fail("cannot start {0}: {1}\nRaise the limits on processes and open files.",
                command.front(), cause.message());
  return child;
}

ChildProcess::~ChildProcess() {
  stop();
  close(channel);
  close(log);
}

bool ChildProcess::waitFor(short events, GivesUp givesUp) const {
  constexpr int kMilliseconds = 100;
  pollfd request{channel, events};
  while (poll(&request, 1, kMilliseconds) <= 0)
    if (givesUp())
      return false;
  return true;
}

bool ChildProcess::send(StringRef bytes, GivesUp givesUp) const {
  while (!bytes.empty() && waitFor(POLLOUT, givesUp)) {
    ssize_t sent = ::send(channel, bytes.begin(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR)
      return false;
    bytes = bytes.drop_front(std::max<ssize_t>(sent, 0));
  }
  return bytes.empty();
}

bool ChildProcess::receive(MutableArrayRef<char> bytes, GivesUp givesUp) const {
  while (!bytes.empty() && waitFor(POLLIN, givesUp)) {
    ssize_t received = llvm::sys::RetryAfterSignal(-1, read, channel, bytes.data(), bytes.size());
    if (received <= 0)
      return false;
    bytes = bytes.drop_front(received);
  }
  return bytes.empty();
}

static std::string readLastLine(int file) {
  std::array<char, 1024> tail;
  off_t start = std::max<off_t>(lseek(file, 0, SEEK_END) - std::ssize(tail), 0);
  ssize_t size = std::max<ssize_t>(pread(file, tail.data(), tail.size(), start), 0);
  StringRef text = StringRef(tail.data(), size).trim();
  return printable(text.substr(text.rfind('\n') + 1));
}

std::string ChildProcess::stop() {
  if (id == 0)
    return "";
  int status = 0;
  kill(id, SIGKILL);
  llvm::sys::RetryAfterSignal(-1, waitpid, std::exchange(id, 0), &status, 0);
  std::string end = WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                        : formatted("exit status {0}", WEXITSTATUS(status));
  std::string line = readLastLine(log);
  return line.empty() ? end : formatted("{0}, after {1}", end, quote(line));
}

} // namespace skerry
