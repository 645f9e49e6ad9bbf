//! The step that gives a system an adapter, for where xtask cannot take it.

const MACOS: &str = "\
macOS needs no driver, since Metal is part of the system. In a virtual machine, turn on its \
graphics acceleration; over SSH, log in to the desktop first.";

const WINDOWS: &str = "\
Install your GPU maker's driver. With no GPU, Direct3D 12's software adapter (WARP) comes with \
Windows 10 and later: bring the system up to date.";

const OTHER: &str = "\
Install the Vulkan loader and Mesa's lavapipe from your system's packages. On Linux, putting \
micromamba on PATH is enough: xtask then installs both without root.";

/// The install commands, by the distribution's `ID`, or one of its `ID_LIKE`.
const COMMANDS: [(&str, &str); 5] = [
    (
        "debian",
        "apt-get update && apt-get install mesa-vulkan-drivers libvulkan1",
    ),
    ("fedora", "dnf install mesa-vulkan-drivers vulkan-loader"),
    ("arch", "pacman -S vulkan-swrast vulkan-icd-loader"),
    ("suse", "zypper install libvulkan_lvp libvulkan1"),
    ("alpine", "apk add mesa-vulkan-swrast vulkan-loader"),
];

pub(super) fn for_system(os: &str, os_release: &str) -> String {
    match (os, install_command(os_release)) {
        ("macos", _) => MACOS.to_owned(),
        ("windows", _) => WINDOWS.to_owned(),
        (_, Some(command)) => {
            format!("Run this as root, then try again with VK_DRIVER_FILES unset:\n\n    {command}")
        }
        (_, None) => OTHER.to_owned(),
    }
}

fn install_command(os_release: &str) -> Option<&'static str> {
    os_release
        .lines()
        .filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")))
        .flat_map(|names| names.split([' ', '"', '\'']))
        .map(|name| if name == "ubuntu" { "debian" } else { name })
        .find_map(|name| COMMANDS.iter().find(|(family, _)| *family == name))
        .map(|(_, command)| *command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_gets_its_own_step() {
        for (os, os_release, expected) in [
            ("linux", "ID=linuxmint\nID_LIKE=ubuntu", "apt-get install"),
            ("linux", "VERSION_ID=42\nID=fedora", "dnf install"),
            ("linux", "ID=rocky\nID_LIKE=\"rhel centos fedora\"", "dnf"),
            ("linux", "ID=manjaro\nID_LIKE=arch", "pacman -S"),
            (
                "linux",
                "ID=\"tumbleweed\"\nID_LIKE=\"opensuse suse\"",
                "zypper",
            ),
            ("linux", "ID=alpine", "apk add"),
            ("linux", "ID=nixos", "micromamba"),
            ("linux", "", "micromamba"),
            ("macos", "", "Metal"),
            ("windows", "", "WARP"),
        ] {
            let advice = for_system(os, os_release);
            assert!(advice.contains(expected), "{os_release}: {advice}");
        }
    }
}
