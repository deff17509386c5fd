// Writes the file of --patch.

#include "audit/audit.hpp"
#include "audit/document.hpp"
#include "model/names.hpp"
#include "project/patch.hpp"
#include "report/kernel_cells.hpp"
#include "report/text.hpp"
#include "system/console.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {

void write_patch(const Audit& audit, const Target& target, const std::string& file) {
  const auto mark = fmt::format("{}{}.\n\n", patch_mark, audit.search ? "tune" : "audit");
  const bool has_advice = !audit.advice.empty() && audit.advice[0].recommended;
  const auto* build = has_advice ? find_named(audit.builds, audit.advice[0].build) : nullptr;
  if (build == nullptr || !is_patch(build->edits)) {
    const auto cause =
        build == nullptr
            ? "no build is recommended"
            : fmt::format("callcost cannot be sure which lines of your files would give {}. Its "
                          "advice says which commands must change",
                          build->name);
    Document document{Paragraph{fmt::format("This file holds no patch, because {}.", cause)}};
    add_edits(build == nullptr ? Edits() : build->edits, document);
    write_file(file, mark + render_text(document));
    warn(fmt::format("{} holds no patch, because {}", file, cause));
    return;
  }
  const auto root = patch_root(build->edits, target.root);
  Document document{Paragraph{fmt::format(
      "It gives {} {}. {} Apply it with patch -p1, and then build from clean.", audit.target,
      build->changes.empty() ? fmt::format("the {} build", build->name)
                             : counted(std::ssize(build->changes), "change"),
      audit.advice[0].summary)}};
  auto by_hand = build->edits;
  std::erase_if(by_hand, [](const Edit& edit) { return !edit.mends_toolkit; });
  add_edits(by_hand, document);
  write_file(file, mark + render_text(document) + "\n" + unified_diff(build->edits, root));
  note(fmt::format("wrote {}; apply it with: {} < {}", file,
                   quoted_command({"patch", "-p1", "-d", proximate(root)}),
                   quoted_command({file})));
}

} // namespace callcost
