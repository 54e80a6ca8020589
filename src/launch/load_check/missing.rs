//! Notices a program that uses Vulkan without the layer, which leaves no record of itself.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use vkmend_formats::record::Process;
use vkmend_host::env;
use vkmend_host::process::{ProcessTree, Task};

use crate::launch::bundle;

/// Parts of the file names of Vulkan drivers.
const DRIVERS: [&str; 3] = ["/libvulkan_", "/amdvlk", "/libGLX_nvidia"];

pub(crate) struct MissingLayer {
    tree: ProcessTree,
    start: Instant,
    next_look: Instant,
    /// The processes that have had the loader and a driver, by pid.
    users: BTreeMap<i32, VulkanUser>,
}

struct VulkanUser {
    name: String,
    own_pid: Option<u32>,
    is_32_bit: bool,
    has_layer: bool,
}

impl MissingLayer {
    pub(crate) fn new(record: &Path) -> Self {
        let marker = [env::RECORD.as_bytes(), b"=", record.as_os_str().as_encoded_bytes()];
        let tree = ProcessTree::with_marker(marker.concat());
        Self { tree, start: Instant::now(), next_look: Instant::now(), users: BTreeMap::new() }
    }

    /// Looks often at first, for a short program, and hardly ever at a game that runs for hours.
    pub(crate) fn look(&mut self) {
        if Instant::now() < self.next_look {
            return;
        }
        for member in self.tree.members().iter().filter(|member| !member.is_service()) {
            if !self.users.get(&member.pid()).is_some_and(|user| user.has_layer) {
                self.users.extend(VulkanUser::read(member).map(|user| (member.pid(), user)));
            }
        }
        let pause = self.start.elapsed() / 8;
        self.next_look =
            Instant::now() + pause.clamp(Duration::from_millis(5), Duration::from_secs(10));
    }

    /// What to say of a user of Vulkan that is not among `recorded`.
    pub(crate) fn finding(&self, recorded: &[Process]) -> Option<String> {
        let is_recorded =
            |user: &VulkanUser| recorded.iter().any(|it| Some(it.pid) == user.own_pid);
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

impl VulkanUser {
    fn read(member: &Task) -> Option<Self> {
        let libraries = member.libraries();
        let has = |name| libraries.iter().any(|path| path.contains(name));
        if !(has("/libvulkan.so") && DRIVERS.into_iter().any(has)) {
            return None;
        }
        Some(Self {
            name: member.name().into(),
            own_pid: member.own_pid(),
            is_32_bit: member.is_32_bit()?,
            has_layer: has("/libvkmend_layer"),
        })
    }
}
