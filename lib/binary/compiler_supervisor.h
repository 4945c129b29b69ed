// Keeps weftc from being a child of the application, which could otherwise hang in a loop that waits for all its
// children, or take weftc's end for that of one of its own.
#pragma once

#include <optional>
#include <string>

namespace weft {

/// weftc's side. Forks twice, and returns in the grandchild alone. The first process exits at once. The second, the
/// supervisor, kills the grandchild when the application ends or hangs up `socket`. When the grandchild has ended, the
/// supervisor writes its wait status to standard error, and hangs up.
void continueUnderSupervisor(int socket);

/// The library's side. Removes that status from the end of what weftc printed, if it is there.
std::optional<int> takeWaitStatus(std::string &output);

} // namespace weft
