//! The memory that a container or a job scheduler allows. Past it, the kernel kills without a word.

use std::path::Path;

/// The least limit of this process's control groups and of those above them.
pub fn memory_limit() -> Option<u64> {
    let memberships = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    least_limit(&memberships, "/sys/fs/cgroup".as_ref())
}

/// A membership is `ID:CONTROLLERS:GROUP`, with no controllers in version 2. See cgroups(7).
fn least_limit(memberships: &str, root: &Path) -> Option<u64> {
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let read = |group: &Path| {
            let path = root.join(controllers).join(group).join(file);
            std::fs::read_to_string(path).ok()?.trim().parse().ok()
        };
        Path::new(group).ancestors().filter_map(read).min()
    };
    memberships.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_holds_in_either_version() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("memory.max", "900\n"),
            ("job/memory.max", "500\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "700\n"),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        let all = [
            "0::/job/step",
            "0::/",
            "4:memory:/unseen\n3:cpu:/",
            "3:cpu:/job",
        ];
        let limits = all.map(|memberships| least_limit(memberships, root.path()));
        assert_eq!(limits, [Some(500), Some(900), Some(700), None]);
    }
}
