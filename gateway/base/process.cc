#include "base/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <format>
#include <fstream>

#include "base/errors.h"
#include "base/log.h"
#include "base/owned.h"

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr int kCannotRun = 127;

Names EnvironmentWith(const Settings& added) {
  Names entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!added.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : added) entries.push_back(std::format("{}={}", name, value));
  return entries;
}

std::vector<char*> PointersTo(Names& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Between fork and exec, where nothing may allocate.
[[noreturn]] void Become(pid_t parent, int input, int output, char** arguments, char** environment) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  signal(SIGPIPE, SIG_DFL);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  if (getppid() == parent) execve(arguments[0], arguments, environment);
  _exit(kCannotRun);
}

}  // namespace

Process::Process(const Command& command) {
  Names arguments = command.arguments;
  Names environment = EnvironmentWith(command.environment);
  Checked(access(arguments[0].c_str(), X_OK), "run " + arguments[0]);
  const Descriptor input(Checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
  const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
  const Descriptor output(Checked(
      command.output.empty() ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0) : open(command.output.c_str(), flags, 0600),
      "write " + command.output.string()));
  auto argument_pointers = PointersTo(arguments);
  auto environment_pointers = PointersTo(environment);
  const pid_t parent = getpid();
  id_ = Checked(fork(), "start " + arguments[0]);
  if (id_ == 0) Become(parent, input.get(), output.get(), argument_pointers.data(), environment_pointers.data());
  setpgid(id_, id_);
}

Process::~Process() {
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> Process::Wait(Clock::duration patience) const {
  for (const auto deadline = Clock::now() + patience;; std::this_thread::sleep_for(20ms)) {
    // It stays a zombie, so that its number is not given to another before the destructor has used it.
    siginfo_t end{};
    waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT);
    if (end.si_pid != 0) return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
    if (Clock::now() >= deadline) return std::nullopt;
  }
}

void Process::Terminate() const { kill(-id_, SIGTERM); }

std::jthread KeepRunning(std::string name, Command command) {
  if (command.arguments.empty()) return {};
  return std::jthread([name = std::move(name), command = std::move(command)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        const Process process(command);
        while (!stop.stop_requested() && !process.Wait(0s)) std::this_thread::sleep_for(100ms);
        process.Terminate();
        process.Wait(10s);
        if (stop.stop_requested()) return;
        Log(std::format("{} has ended, and is started again", name));
      } catch (const std::exception& error) {
        Log(std::format("{}: {}", name, error.what()));
      }
      std::this_thread::sleep_for(2s);
    }
  });
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace stoker
