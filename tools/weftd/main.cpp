// Serves this machine's OpenCL devices to Weft's remote driver. See doc/remote.md.
#include "weftd/listener.h"
#include "weftd/served.h"
#include "weftd/worker.h"

#include <CLI/CLI.hpp>

#include <csignal>

namespace {

using namespace weftd;

void listDevices() {
  for (size_t index = 0; const auto &[platform, open] : servedDevices()) {
    try {
      fmt::print("{}: {} ({})\n", index, open()->capabilities().name, platform);
    } catch (const weft::Error &error) {
      fmt::print("{}: cannot be served: {} ({})\n", index, error.what(), platform);
    }
    ++index;
  }
}

Key provideKey(const std::filesystem::path &path) {
  using std::filesystem::perms;
  if (createKey(path)) fmt::print("Made the key {}. Copy it to each client, and keep it secret.\n", path.string());
  if ((std::filesystem::status(path).permissions() & perms::others_read) != perms::none)
    log(Level::Warning, fmt::format("every user can read the key {}, and with it run code as this one", path.string()));
  return readKey(path);
}

int run(int argc, char **argv) {
  Options options;
  std::string filter = "warn", key, fabric;
  uint32_t megabytes = 0;
  bool lists = false;
  int control = -1;
  CLI::App app(
      "Serves this machine's OpenCL devices to Weft on other machines. Whoever has the key can run any code as "
      "the user that runs weftd.");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("-V,--version", WEFT_VERSION);
  app.add_option("-a,--address", options.address.host, "Listen on this address; :: is all of them");
  app.add_option("-p,--port", options.address.port, "Listen on this port; 0 picks a free one");
  app.add_option("-v,--log_filter", filter, "What to log: err, warn or all");
  app.add_option("--key", key, "The key file, which is made if it is missing; by default $XDG_CONFIG_HOME/weft/key");
  app.add_option("--sessions", options.maxSessions,
                 "Refuse more than this many; each is one client's use of one device")
      ->check(CLI::PositiveNumber);
  app.add_option("--memory", megabytes, "MiB of buffers for each session; 0 is all that the device has");
  app.add_option("--grace", options.policy.graceSeconds, "Seconds that a session waits for a client that was cut off");
  app.add_flag("--announce", options.announces, "Publish the server on the local network, through Avahi");
  app.add_option(
      "--fabric", fabric,
      "Let clients that ask for it send large transfers, without encryption, over this provider of libfabric");
  app.add_flag("--list", lists, "List the devices with their numbers, and exit");
  app.add_option("--worker", control)->group("");
  CLI11_PARSE(app, argc, argv);

  // A server that served remote devices would serve itself, without end.
  unsetenv("WEFT_REMOTE");
  std::signal(SIGPIPE, SIG_IGN); // Whoever reads the log may go away.
  if (control >= 0) runWorker(control);
  if (lists) return listDevices(), EXIT_SUCCESS;
  setLogLevel(options.policy.logLevel = levelOf(filter));
  if (megabytes) options.policy.memoryBytes = uint64_t{megabytes} << 20;
  require(fabric.size() < options.policy.fabric.size(), CL_INVALID_VALUE, "'{}' is not the name of a provider", fabric);
  std::ranges::copy(fabric, options.policy.fabric.begin());
  options.policy.key = provideKey(key.empty() ? keyPath() : std::filesystem::path(key));
  runListener(options);
  return EXIT_SUCCESS;
}

} // namespace

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    log(Level::Error, error.what());
    return EXIT_FAILURE;
  }
}
