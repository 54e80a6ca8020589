//! Notices a program that uses Vulkan without the layer, which leaves no record of itself.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use vkmend_formats::record::Process;
use vkmend_host::env;

use crate::launch::bundle;
use crate::launch::process_tree::{Family, Member};

/// Parts of the file names of Vulkan drivers.
const DRIVERS: [&str; 3] = ["/libvulkan_", "/amdvlk", "/libGLX_nvidia"];

pub(super) struct Lookout {
    family: Family,
    start: Instant,
    next_look: Instant,
    /// The processes that have had the loader and a driver, by pid.
    users: BTreeMap<libc::pid_t, User>,
}

struct User {
    name: String,
    /// As it sees it, which inside a container differs.
    own_pid: Option<u32>,
    is_32_bit: bool,
    has_layer: bool,
}

impl Lookout {
    pub(super) fn new(record: &Path) -> Self {
        let birthmark = [env::RECORD.as_bytes(), b"=", record.as_os_str().as_encoded_bytes()];
        let family = Family::with_birthmark(birthmark.concat());
        Self { family, start: Instant::now(), next_look: Instant::now(), users: BTreeMap::new() }
    }

    /// Looks often at first, for a short program, and hardly ever at a game that runs for hours.
    pub(super) fn look(&mut self) {
        if Instant::now() < self.next_look {
            return;
        }
        for member in self.family.members().iter().filter(|member| !member.is_service()) {
            if !self.users.get(&member.pid).is_some_and(|user| user.has_layer) {
                self.users.extend(User::read(member).map(|user| (member.pid, user)));
            }
        }
        let pause = self.start.elapsed() / 8;
        self.next_look =
            Instant::now() + pause.clamp(Duration::from_millis(5), Duration::from_secs(10));
    }

    /// What to say of a user of Vulkan that is not among `recorded`.
    pub(super) fn finding(&self, recorded: &[Process]) -> Option<String> {
        let is_recorded = |user: &User| recorded.iter().any(|it| Some(it.pid) == user.own_pid);
        // Beside a game that has the layer, a helper may have asked for no more than a version.
        let layer_worked = recorded.iter().any(|process| !process.devices.is_empty());
        let mut bare = self.users.values().filter(|user| !user.has_layer && !is_recorded(user));
        let user = bare.rfind(|user| user.is_32_bit || !layer_worked)?;
        let why = match user.is_32_bit && !bundle::serves_32_bit() {
            true => "It is a 32-bit program, and this build of vkmend has no 32-bit layer.",
            false => "`vkmend doctor` may say why; or a launcher has dropped its environment.",
        };
        Some(format!("the layer never loaded in {:?}, which used Vulkan.\n{why}", user.name))
    }
}

impl User {
    fn read(member: &Member) -> Option<Self> {
        let file = |name| format!("/proc/{}/{name}", member.pid);
        let text = |name| Some(String::from_utf8_lossy(&fs::read(file(name)).ok()?).into_owned());
        let maps = text("maps")?;
        // A library that failed to load may leave its other parts mapped.
        let has = |name| maps.lines().any(|line| line.contains(" r-xp ") && line.contains(name));
        if !(has("/libvulkan.so") && DRIVERS.into_iter().any(has)) {
            return None;
        }
        let status = text("status")?;
        let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
        let mut elf = [0; 5];
        File::open(file("exe")).ok()?.read_exact(&mut elf).ok()?;
        Some(Self {
            name: member.name.clone(),
            own_pid: pids.and_then(|pids| pids.split_whitespace().last()?.parse().ok()),
            is_32_bit: elf[libc::EI_CLASS] == libc::ELFCLASS32,
            has_layer: has("/libvkmend_layer"),
        })
    }
}
