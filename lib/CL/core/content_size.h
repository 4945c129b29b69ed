// cl_pocl_content_size: a command moves only the bytes of a buffer that another buffer counts.
#pragma once

#include "CL/core/work.h"

namespace weft {

/// The counts that one command depends on.
class ContentSizes {
public:
  /// Notes those that could spare the command a copy. False if there is none.
  bool find(const Work &work, cl_command_type type, const Device &device);

  /// Adds the copies that bring them to the host.
  void fetch(Events &prerequisites) const;

  /// Shortens the command and its uses. All its prerequisites must be complete.
  void apply(Work &work, cl_command_type type);

private:
  struct Count {
    size_t use;
    Ref<MemoryObject> buffer;
  };

  std::vector<Count> counts_;
};

} // namespace weft
