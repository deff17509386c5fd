#pragma once

#include "model/kernel.hpp"
#include "report/document.hpp"

namespace callcost {

// What ptxas and nvlink said, and the stacks that have no bound. Each kind is explained once, above
// all that it was said of.
class NoticeList {
public:
  // `where` names a kernel, a variant or a build, and may be empty.
  void add(const std::string& where, const Notice& notice);
  void add(const std::string& where, const Kernel& kernel);
  void add_stack(const std::string& where, const Kernel& kernel);

  // Adds nothing if the list is empty. An empty heading is left out, and `most` of 0 shows all.
  void add_to(Document& document, const std::string& heading, std::size_t most) const;

private:
  struct Remark {
    std::string text;
    std::vector<std::string> places;
  };
  struct Topic {
    std::string explanation;
    bool is_loss = false;
    std::vector<Remark> remarks;
  };

  void add(Topic topic, const std::string& where, const std::string& text);

  std::vector<Topic> topics_;
};

// "(C7510) Potential Performance Loss: ...", with a long name in it shortened.
std::string notice_text(const Notice& notice);

} // namespace callcost
