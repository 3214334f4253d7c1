// A program that runs beside this one and exchanges bytes with it, on its standard input.
#pragma once

#include "support/error.h"

#include <sys/types.h>

#include <memory>

namespace skerry {

/// It is killed with this object, or when the thread that started it ends, however that happens.
class ChildProcess {
public:
  /// `command` begins with the program's path.
  static Expected<std::unique_ptr<ChildProcess>> start(ArrayRef<std::string> command);

  ChildProcess(pid_t id, int channel, int log) : id(id), channel(channel), log(log) {}
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  ~ChildProcess();

  /// Asked several times a second while the child keeps us waiting.
  using GivesUp = function_ref<bool()>;

  /// Each returns false if the child has ended, or if `givesUp` says so.
  bool send(StringRef bytes, GivesUp givesUp) const;
  bool receive(MutableArrayRef<char> bytes, GivesUp givesUp) const;

  /// Ends the child if it still runs, and says how it ended, with the last line that it printed.
  std::string stop();

private:
  bool waitFor(short events, GivesUp givesUp) const;

  pid_t id; // 0 once it has ended
  int channel;
  int log; // a file in memory, with what it prints
};

} // namespace skerry
