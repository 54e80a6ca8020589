//! The loader and an instance.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex, PoisonError};

use ash::ext::debug_utils;
use ash::vk;

use crate::{Error, Result, failed, text};

#[derive(Clone, Copy, Debug)]
pub struct InstanceOptions<'a> {
    pub application: &'a CStr,
    pub engine: Option<&'a CStr>,
    /// The newest version to use, 1.1 or later. An older device is used at its own version.
    pub api_version: u32,
    pub layers: &'a [&'a CStr],
    pub extensions: &'a [&'a CStr],
    /// The severities that [`Instance::take_messages`] collects. With none, no messenger is made.
    pub messages: vk::DebugUtilsMessageSeverityFlagsEXT,
}

impl Default for InstanceOptions<'_> {
    fn default() -> Self {
        Self {
            application: c"vkmend",
            engine: None,
            api_version: vk::API_VERSION_1_3,
            layers: &[],
            extensions: &[],
            messages: vk::DebugUtilsMessageSeverityFlagsEXT::empty(),
        }
    }
}

/// What the loader, a layer or the driver told the debug messenger.
#[derive(Clone, Debug)]
pub struct Message {
    pub severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    pub text: String,
}

type Inbox = Mutex<Vec<Message>>;

/// A shared instance, destroyed after its last clone, adapter and device.
#[derive(Clone)]
pub struct Instance(Arc<Shared>);

struct Shared {
    entry: ash::Entry,
    raw: ash::Instance,
    api_version: u32,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    inbox: Arc<Inbox>,
}

impl Instance {
    pub fn new() -> Result<Self> {
        Self::with(InstanceOptions::default())
    }

    pub fn with(options: InstanceOptions) -> Result<Self> {
        // SAFETY: this loads the system's Vulkan loader, and `Shared` keeps it for as long as its
        // functions are used.
        let entry = unsafe { ash::Entry::load() }.map_err(Error::NoLoader)?;
        let inbox = Arc::<Inbox>::default();
        let listen = !options.messages.is_empty();

        let mut application = vk::ApplicationInfo::default()
            .application_name(options.application)
            .api_version(options.api_version);
        if let Some(engine) = options.engine {
            application = application.engine_name(engine);
        }
        let layers: Vec<_> = options.layers.iter().map(|name| name.as_ptr()).collect();
        let extensions =
            options.extensions.iter().copied().chain(listen.then_some(debug_utils::NAME));
        let extensions: Vec<_> = extensions.map(CStr::as_ptr).collect();
        let messenger_info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(options.messages)
            .message_type(
                vk::DebugUtilsMessageTypeFlagsEXT::GENERAL
                    | vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION,
            )
            .pfn_user_callback(Some(receive))
            .user_data(Arc::as_ptr(&inbox).cast_mut().cast());
        let mut while_creating = messenger_info;
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
        if listen {
            info = info.push_next(&mut while_creating);
        }

        // SAFETY: `info` points to live locals, and the inbox outlives the instance.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|result| match result {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Error::NoDevice,
            _ => failed("vkCreateInstance")(result),
        })?;
        let mut shared =
            Shared { entry, raw, api_version: options.api_version, messenger: None, inbox };
        if listen {
            // SAFETY: the extension is on, and the inbox outlives the messenger.
            let messenger =
                unsafe { shared.debug_utils().create_debug_utils_messenger(&messenger_info, None) };
            shared.messenger = Some(messenger.map_err(failed("vkCreateDebugUtilsMessengerEXT"))?);
        }
        Ok(Self(Arc::new(shared)))
    }

    pub fn entry(&self) -> &ash::Entry {
        &self.0.entry
    }

    pub fn raw(&self) -> &ash::Instance {
        &self.0.raw
    }

    pub(crate) fn api_version(&self) -> u32 {
        self.0.api_version
    }

    /// The messages since the last call, those of the instance's creation included.
    pub fn take_messages(&self) -> Vec<Message> {
        std::mem::take(&mut self.0.inbox.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Shared {
    fn debug_utils(&self) -> debug_utils::Instance {
        debug_utils::Instance::new(&self.entry, &self.raw)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: every device holds a clone of the instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

unsafe extern "system" fn receive(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    inbox: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid callback data, and the pointer that `Instance::with` registered.
    let (message, inbox) = unsafe { ((*data).message_as_c_str(), &*inbox.cast::<Inbox>()) };
    let text = text(Ok(message.unwrap_or_default()));
    inbox.lock().unwrap_or_else(PoisonError::into_inner).push(Message { severity, text });
    vk::FALSE
}
