//! Many shaders, each under its own passes, in one process.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::sync::Mutex;

use vkmend_gpu::{Device, Done, Extension, Instance, InstanceOptions, Job};

use crate::{Outcome, Run, guest};

impl Run {
    /// Performs each job, under the passes beside it if this run has the layer. The value is `None`
    /// on a driver that only compiles. Failures are as for [`Self::guest_each`].
    pub fn jobs(&self, jobs: &[(String, Job)], cpu_seconds: u32) -> Vec<Outcome<Option<Done>>> {
        // The layer reads its variables once. So each list of passes is the name of an application,
        // for which a rule turns them on.
        let application = |passes| if self.mended { passes } else { "bare" };
        let jobs: Vec<(String, Job)> =
            jobs.iter().map(|(passes, job)| (application(passes).into(), job.clone())).collect();
        let lists = BTreeSet::from_iter(jobs.iter().map(|(passes, _)| passes));
        let rule = |passes: &String| {
            let enable = Vec::from_iter(passes.split(','));
            format!("[[rule]]\napplication = {passes:?}\nenable = {enable:?}\n")
        };
        let rules = self.write("jobs.toml", String::from_iter(lists.into_iter().map(rule)));
        let run = self.clone().passes("none").env("VKMEND_RULES", rules);
        run.guest_each(perform, &jobs, cpu_seconds)
    }
}

guest! {
    fn perform((application, job): (String, Job)) -> Option<Done> {
        static DEVICES: Mutex<BTreeMap<(String, bool), Device>> = Mutex::new(BTreeMap::new());
        let mut devices = DEVICES.lock().unwrap();
        let device = devices.entry((application, job.work.has_mesh())).or_insert_with_key(|(name, has_mesh)| {
            let application = &CString::new(name.as_str()).unwrap();
            let instance = Instance::with(InstanceOptions { application, ..Default::default() });
            let extra = has_mesh.then_some(Extension::MESH_SHADER);
            instance.unwrap().first_adapter().unwrap().open_with(extra.as_slice()).unwrap()
        });
        device.perform(&job).unwrap_or_else(|error| panic!("{error}"))
    }
}
