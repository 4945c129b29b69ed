// Writes the page on settings from their table: doc/settings.md, or with --man the manual page weft(7).
#include "support/settings.h"

#include <fmt/core.h>

#include <string>

namespace {

constexpr std::string_view introduction =
    "Weft is set up through environment variables. An empty one counts as unset, and a value that makes no sense gives "
    "the\n"
    "default and a line in the log. Set them before the first OpenCL call. Set-user-ID programs ignore them all.\n";

void printMarkdown() {
  fmt::print("<!-- weft-settings writes this page from lib/support/settings.cpp. -->\n# Settings\n\n{}\n"
             "| variable | default | meaning |\n|---|---|---|\n",
             introduction);
  for (const weft::SettingRow &row : weft::settingsTable())
    fmt::print("| `{}` | {} | {} |\n", row.variable, row.fallback.empty() ? "" : fmt::format("`{}`", row.fallback),
               row.meaning);
}

/// Code becomes bold.
std::string toRoff(std::string_view text) {
  std::string roff;
  for (bool isCode = false; char letter : text) {
    isCode ^= letter == '`';
    roff += letter != '`' ? std::string(1, letter) : isCode ? "\\fB" : "\\fR";
  }
  return roff;
}

void printManualPage() {
  fmt::print(".TH WEFT 7\n.SH NAME\nweft \\- an OpenCL driver for CPUs, GPUs and other machines\n.SH ENVIRONMENT\n{}",
             introduction);
  for (const weft::SettingRow &row : weft::settingsTable())
    fmt::print(".TP\n.B {}\n{}{}\n", row.variable, toRoff(row.meaning),
               row.fallback.empty() ? "" : fmt::format(" The default is \\fB{}\\fR.", row.fallback));
  fmt::print(".SH SEE ALSO\n.BR weftc (1),\n.BR weftd (1)\n");
}

} // namespace

int main(int argc, char **argv) try {
  argc > 1 && argv[1] == std::string_view("--man") ? printManualPage() : printMarkdown();
} catch (const std::exception &error) {
  std::fputs(error.what(), stderr);
  return 1;
}
