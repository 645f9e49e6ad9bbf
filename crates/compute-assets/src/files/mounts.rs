//! Finds the folders in which another machine's edits give no file events.

use std::fs;
use std::path::Path;

/// File systems that are served from elsewhere: by a network, by Windows to WSL2, or by the host of a
/// virtual machine. A subtype, as in `fuse.sshfs`, goes by its type.
const REMOTE: [&str; 12] = [
    "9p", "afs", "ceph", "cifs", "drvfs", "fuse", "lustre", "nfs", "nfs4", "smb3", "vboxsf",
    "virtiofs",
];

/// Whether any of the real path `folder` is on a remote file system. Only Linux is asked.
pub(super) fn is_remote(folder: &Path) -> bool {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    is_remote_in(&String::from_utf8_lossy(&table), folder)
}

fn is_remote_in(table: &str, folder: &Path) -> bool {
    let mut is_on_remote = false;
    for line in table.lines() {
        let [_, point, kind, ..] = Vec::from_iter(line.split(' '))[..] else {
            continue;
        };
        let point = point.replace(r"\040", " ").replace(r"\134", r"\");
        let is_remote = REMOTE.contains(&kind.split_once('.').map_or(kind, |(kind, _)| kind));
        if folder.starts_with(&point) {
            // A later mount lies on top.
            is_on_remote = is_remote;
        } else if is_remote && Path::new(&point).starts_with(folder) {
            return true;
        }
    }
    is_on_remote
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_on_and_above_a_remote_mount_are_found() {
        let table = r"/dev/sdc / ext4 rw,relatime 0 0
C:\134 /mnt/c 9p rw,noatime,aname=drvfs 0 0
server:/art /home/ann/my\040game/art nfs4 rw 0 0
tmpfs /mnt/c/scratch tmpfs rw 0 0
ann@server: /media/far fuse.sshfs rw 0 0
/dev/sdd1 /media/disk fuseblk rw 0 0";
        for (folder, expected) in [
            ("/mnt/c/Users/ann/game", true),
            ("/mnt/c/scratch/game", false),
            ("/mnt/cd", false),
            ("/home/ann/my game", true),
            ("/home/ann/my game/shaders", false),
            ("/media/far/game", true),
            ("/media/disk/game", false),
        ] {
            assert_eq!(is_remote_in(table, Path::new(folder)), expected, "{folder}");
        }
        assert!(!is_remote_in("", Path::new("/mnt/c")));
    }
}
