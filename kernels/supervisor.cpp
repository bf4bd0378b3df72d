// A fault kills its CUDA context and a hang never returns, so CUDA is only ever touched in a child process.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "probe.h"

Supervised supervise(int timeout_seconds, const std::function<void(const Report&)>& work) {
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) return {{}, std::string("could not start a process: ") + std::strerror(errno)};
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    work([&](ExitCode code) {
      const char byte = code;
      if (write(ends[1], &byte, 1) != 1) _exit(1);
    });
    _exit(0);
  }

  close(ends[1]);
  Supervised result;
  pollfd readable = {ends[0], POLLIN, 0};
  int ready;
  char byte;
  while ((ready = poll(&readable, 1, timeout_seconds * 1000)) > 0 && read(ends[0], &byte, 1) == 1)
    result.steps.push_back(static_cast<ExitCode>(byte));
  close(ends[0]);

  if (ready <= 0) {
    // Not waited for: a process that is stuck inside the driver may never die.
    kill(child, SIGKILL);
    result.accident = "cut off after " + std::to_string(timeout_seconds) + " s";
    return result;
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) result.accident = std::string("killed by ") + strsignal(WTERMSIG(status));
  else if (WEXITSTATUS(status) != 0) result.accident = "left with status " + std::to_string(WEXITSTATUS(status));
  return result;
}

void become(char** command) {
  execvp(command[0], command);
  std::perror(command[0]);
  _exit(not_found);
}

int run_limited(int timeout_seconds, char** command) {
  const pid_t child = fork();
  if (child < 0) return host_unable;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    become(command);
  }
  std::signal(SIGALRM, [](int) { _exit(timed_out); });
  alarm(timeout_seconds);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
