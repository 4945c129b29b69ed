#include "devices/remote/entries.h"
#include "devices/remote/wire/connection.h"
#include "remote/remote.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> serversOf(std::string_view list) {
  std::vector<std::string> names;
  for (std::string_view entry : remote::splitEntries(list))
    std::ranges::transform(remote::parseEntry(entry).servers, std::back_inserter(names), remote::toText);
  return names;
}

TEST(HostList, KeepsTheWidthOfItsNumbersAndItsCommas) {
  EXPECT_THAT(serversOf("node[09-11,7]:5, [::1]:6,a[1-2]b[0,3].lan\r\n"),
              ElementsAre("node09:5", "node10:5", "node11:5", "node7:5", "[::1]:6", "a1b0.lan:10998", "a1b3.lan:10998",
                          "a2b0.lan:10998", "a2b3.lan:10998"));
  EXPECT_EQ(remote::parseEntry("node[1-2]/3").device, 3);
}

TEST(HostList, ABadOneIsRefusedWithItsCause) {
  for (auto [entry, cause] : {std::pair{"n[3-1]", "backwards"},
                              {"n[1-2", "no partner"},
                              {"n1]", "no partner"},
                              {"n[]", "empty"},
                              {"n[a-b]", "not a number"},
                              {"n[0-4000000000]", "up to 1024"},
                              {"n[1-99]m[1-99]", "up to 1024"}})
    EXPECT_THAT([&] { serversOf(entry); }, testing::ThrowsMessage<Error>(HasSubstr(cause))) << entry;
}

TEST_F(Remote, AHostListGivesTheDevicesOfEachHostThatAnswers) {
  LocalServer first(folder.path());
  const std::string port = std::to_string(first.port());
  LocalServer third(folder.path(), {"-a", "127.0.0.3", "-p", port});
  EXPECT_THAT(discover("127.0.0.[1,3]:" + port), HasSubstr("Device #1"));
}

} // namespace
} // namespace weft::test
