#include "cli/command.hpp"

#include "project/recording.hpp"
#include "report/outputs.hpp"

namespace callcost {
namespace {

class RecordCommand : public Command {
public:
  std::vector<Option> options() override {
    return {
        {"COMMAND", "", &command_, "After --, the command that builds the project"},
        {"--output", "FILE", &output_, "Where to save the build's commands, for `audit`", true},
    };
  }

  ExitCode run() override {
    if (command_.empty()) {
      throw bad_input("there is no build to record", "End with its command, as in: -- make");
    }
    if (is_standard_output(output_)) {
      throw bad_input("--output cannot be standard output, where the build prints", "Name a file.");
    }
    check_outputs({{"--output", output_}}, {});
    return record_build(command_, output_);
  }

private:
  Words command_;
  std::string output_;
};

} // namespace

CommandEntry record_command() {
  return {"record",
          "Run any build, and save its compile and link commands for `audit`",
          {"record --output build.json -- make -j8",
           "record --output build.json -- pip install --no-build-isolation .",
           "record --output build.json -- nvcc -rdc=true main.cu f.cu -o app"},
          std::make_unique<RecordCommand>()};
}

} // namespace callcost
