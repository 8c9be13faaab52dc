#include "tenon/core/system/control_groups.hpp"

#include <doctest/doctest.h>

#include <string>

#include "data/files.hpp"

// On copies of the files that Linux shows under Slurm, systemd and Docker.

namespace tenon::test {

TEST_CASE("cgroups version 2: the tightest of the groups above the process counts, less what is in use") {
  const files_test::Folder root;
  root.write("self/mountinfo", "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 25 0:26 / " +
                                   (root / "fs").generic_string() +
                                   " rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  root.write("self/cgroup", "0::/slurm/job_7/step_0\n");
  root.write("fs/slurm/job_7/step_0/memory.max", "max\n");
  root.write("fs/slurm/job_7/step_0/cpu.max", "max 100000\n");
  const detail::ControlGroups groups{(root / "self").string()};
  CHECK_EQ(groups.free_memory(), SIZE_MAX);
  CHECK_EQ(groups.cpu_quota(), SIZE_MAX);

  root.write("fs/slurm/job_7/memory.max", "1000\n");
  root.write("fs/slurm/job_7/memory.current", "900\n");
  root.write("fs/slurm/job_7/memory.stat",
             "anon 600\nfile 300\nshmem 50\ninactive_file 200\nactive_file 50\n");
  root.write("fs/slurm/job_7/cpu.max", "250000 100000\n");
  root.write("fs/slurm/memory.max", "5000\n");
  root.write("fs/slurm/memory.current", "4000\n");
  CHECK_EQ(groups.free_memory(), 350);
  CHECK_EQ(groups.cpu_quota(), 3);
  root.write("fs/slurm/memory.current", "5001\n");
  CHECK_EQ(groups.free_memory(), 0);
}

TEST_CASE("cgroups version 1, in a container that sees its own group at the top") {
  const files_test::Folder root;
  const auto mount = [&](const std::string& controllers) {
    return "40 36 0:36 /docker/abc " + (root / controllers).generic_string() + " ro - cgroup cgroup rw," +
           controllers + '\n';
  };
  root.write("self/mountinfo", mount("cpuset") + mount("cpu,cpuacct") + mount("memory"));
  root.write("self/cgroup",
             "5:cpuset:/docker/abc\n4:memory:/docker/abc/inner\n3:cpu,cpuacct:/docker/abc\n0::/\n");
  root.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("memory/inner/memory.limit_in_bytes", "1000\n");
  root.write("memory/inner/memory.usage_in_bytes", "700\n");
  root.write("memory/inner/memory.stat",
             "inactive_file 10\nactive_file 5\ntotal_inactive_file 100\ntotal_active_file 50\n");
  root.write("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  root.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  const detail::ControlGroups groups{(root / "self").string()};
  CHECK_EQ(groups.free_memory(), 450);
  CHECK_EQ(groups.cpu_quota(), 2);
  root.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  CHECK_EQ(groups.cpu_quota(), SIZE_MAX);
}

}  // namespace tenon::test
