#pragma once

#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace stoker {

// What a task asked of its host, and the answers. A question may come several times, with an answer for each.
class Tape {
 public:
  using Answer = std::optional<std::string>;

  virtual ~Tape() = default;

  virtual Answer Pass(const std::string& question, const std::function<Answer()>& ask_host) = 0;
};

// Each answer is in the file before the engine sees it, so that a crash loses none.
class RecordingTape final : public Tape {
 public:
  explicit RecordingTape(const std::string& path);

  Answer Pass(const std::string& question, const std::function<Answer()>& ask_host) override;
  void Write(std::string_view question, const Answer& answer);

 private:
  void WriteText(std::string_view text);

  std::string path_;
  std::ofstream file_;
};

// Never asks the host.
class PlayingTape final : public Tape {
 public:
  explicit PlayingTape(const std::string& path);

  Answer Pass(const std::string& question, const std::function<Answer()>& ask_host) override;
  bool Has(const std::string& question) const { return answers_.contains(question); }
  Answer Take(const std::string& question);

 private:
  std::map<std::string, std::deque<Answer>> answers_;
};

}  // namespace stoker
