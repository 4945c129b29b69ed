// Usage: with-server ICD_FOLDER COMMAND...
// Runs the command with WEFT_REMOTE set to a weftd that serves the platforms in that folder.
#include "bench/remote/local_server.h"
#include "harness/scratch_folder.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

int main(int, char **argv) try {
  weft::test::ScratchFolder folder;
  weft::bench::LocalServer server(
      folder.path(), {}, {std::string("OCL_ICD_VENDORS=") + argv[1], "XDG_CACHE_HOME=" + folder.path().string()});
  weft::bench::useServers(folder.path(), weft::bench::onLoopback(server.port()));
  pid_t child = 0;
  int status = EXIT_FAILURE;
  if (posix_spawnp(&child, argv[2], nullptr, nullptr, argv + 2, environ) == 0) waitpid(child, &status, 0);
  std::cerr << server.log();
  return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception &error) {
  std::cerr << error.what();
  return EXIT_FAILURE;
}
