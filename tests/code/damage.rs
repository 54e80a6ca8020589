//! Damaged entries, dying writers, and disks that take nothing.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;
use std::{io, thread};

use vkmend_store::{self, Kind};
use vkmend_testbed::{Driver, guest, need};

use crate::application::{Application, Statistics, create};
use crate::shaders::Shaders;
use crate::store::{Store, radvs};
use crate::ways::Way;

/// Has the kernel kill the process when this thread first removes a file, as a writer does whose write has failed.
fn die_before_tidying_up() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let calls = [
        libc::SYS_unlinkat,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink,
    ];
    let mut steps = vec![step(BPF_LD | BPF_W | BPF_ABS, 0, 0)];
    for call in calls {
        steps.extend([
            step(BPF_JMP | BPF_JEQ, call as u32, 1),
            step(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS, 0),
        ]);
    }
    steps.push(step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the kernel copies the filter.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const filter),
            0
        );
    }
}

guest! {
    /// A write past `limit` bytes fails as on a full disk and, unless the process is to `survive`, is its end.
    fn create_with_file_limit((application, limit, survive): (Application, u64, bool)) -> Vec<Option<Statistics>> {
        // SAFETY: these calls change only limits.
        let set = |resource, wanted: u64| unsafe {
            let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            libc::getrlimit(resource, &mut limits);
            limits.rlim_cur = wanted.min(limits.rlim_max);
            assert_eq!(libc::setrlimit(resource, &limits), 0, "{}", io::Error::last_os_error());
        };
        // The crash record of `vkmend run` would meet the limit before the store does.
        // SAFETY: no other thread reads the environment yet.
        unsafe { std::env::remove_var(vkmend_host::env::RECORD) };
        set(libc::RLIMIT_CORE, 0);
        set(libc::RLIMIT_FSIZE, limit);
        if !survive {
            die_before_tidying_up();
        }
        let created = create(application);
        set(libc::RLIMIT_FSIZE, libc::RLIM_INFINITY);
        created
    }
}

/// Damages each of the application's `count` entries in each of twelve rounds.
fn damage_everything(driver: &Driver, application: &Application, count: usize) {
    let mut random = fastrand::Rng::with_seed(5);
    let store = Store::on(driver);
    let compiled = store.create(application).total([0, count, 0, count]).pipelines.clone();
    for round in 0..12 {
        let files = store.files();
        let mut contents: Vec<_> = files.iter().map(|file| fs::read(file).unwrap()).collect();
        if round % 3 == 0 {
            contents.rotate_left(random.usize(1..count));
        }
        for (file, mut bytes) in files.iter().zip(contents) {
            let at = random.usize(..bytes.len());
            match round % 3 {
                0 => {}
                1 => bytes.truncate(at),
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
            fs::write(file, bytes).unwrap();
        }
        let report = store.create(application);
        assert_eq!(
            report.total([0, 0, count, count]).pipelines,
            compiled,
            "{driver}, round {round}"
        );
    }
    assert_eq!(store.create(&application.impatient()).total([count, 0, 0, 0]).pipelines, compiled);
    assert_eq!(store.files().len(), count);
}

#[test]
fn hundreds_of_cut_flipped_and_swapped_entries_are_refused_and_recorded_again() {
    let application = Application::new(need!(Shaders::get()).specialized(24));
    need!(radvs()).iter().for_each(|driver| damage_everything(driver, &application, 24));
}

#[test]
fn so_are_damaged_libraries_links_and_shader_objects() {
    let Shaders { graphics, reading, .. } = need!(Shaders::get());
    let ways = [Way::FastLink, Way::OptimizedLink, Way::Objects, Way::LinkedObjects];
    let all = ways.into_iter().flat_map(|way| [graphics.by(way), reading.by(way)]);
    let application = Application::new(Vec::from_iter(all));
    damage_everything(&need!(Driver::named("radv-25.0")), &application, 16);
}

/// Kills four writers of the one entry of `application` that the store lacks, and then lets one finish.
fn kill_writers(store: &Store, application: &Application) {
    let whole = store.files();
    let quiet = store.with(|run| run.env("VKMEND_LOG", "off"));
    for limit in [1, 30, 600, 1500] {
        let outcome = quiet.run.guest(create_with_file_limit, (application.clone(), limit, false));
        assert!(outcome.value.is_none(), "{outcome}");
    }
    let mut remains = store.files();
    remains.retain(|file| !whole.contains(file));
    assert!(remains.iter().any(|file| file.metadata().unwrap().len() == 1500), "{remains:?}");
    assert_eq!(store.list().len(), whole.len());

    let count = whole.len() + 1;
    store.create(application).total([whole.len(), 1, 0, 1]);
    store.create(application).total([count, 0, 0, 0]);

    // Pruning spares a file whose writer may still be at work.
    store.command("prune store").assert_success();
    assert_eq!(store.files().len(), remains.len() + count);
    for file in remains {
        File::open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    store.command("prune store").assert_success();
    assert_eq!((store.files().len(), store.list().len()), (count, count));
}

#[test]
fn writers_killed_midway_leave_no_entry() {
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    kill_writers(&Store::on(&need!(radvs())[0]), &application);
}

#[test]
fn nor_do_those_of_libraries_links_and_shader_objects() {
    let (graphics, driver) = (&need!(Shaders::get()).graphics, need!(Driver::named("radv-25.0")));
    for (way, kind) in [
        (Way::FastLink, Kind::Library),
        (Way::RetainedFastLink, Kind::RetainingLibrary),
        (Way::OptimizedLink, Kind::Link),
        (Way::Objects, Kind::ShaderObject),
    ] {
        let (store, application) = (Store::on(&driver), Application::new([graphics.by(way)]));
        store.create(&application);
        let folder = vkmend_store::Store::new(store.path());
        let mut files = folder.files().unwrap().into_iter();
        fs::remove_file(files.find(|it| folder.read(it).unwrap().kind == kind).unwrap().path)
            .unwrap();
        kill_writers(&store, &application);
    }
}

#[test]
fn a_full_disk_costs_one_warning() {
    let application = Application::new(need!(Shaders::get()).specialized(3));
    let store = Store::on(&need!(radvs())[0]).with(|run| run.env("VKMEND_LOG", "warn"));
    let outcome = store.run.guest(create_with_file_limit, (application.clone(), 1000, true));
    assert_eq!(outcome.stderr.matches("nothing more is recorded").count(), 1, "{outcome}");
    assert_eq!(outcome.unwrap(), store.compile(&application));
    assert!(store.files().is_empty());
}

#[test]
fn a_read_only_folder_only_forwards() {
    let pipelines = need!(Shaders::get()).specialized(3);
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        store.create(&Application::new(&pipelines[..2]));
        let files = store.files();
        fs::write(&files[0], "damaged").unwrap();

        fs::set_permissions(store.path(), Permissions::from_mode(0o555)).unwrap();
        let report = store.create(&Application::new(&pipelines[..]));
        fs::set_permissions(store.path(), Permissions::from_mode(0o755)).unwrap();
        assert_eq!(report.total([1, 1, 1, 0]).created(), 3);
        assert_eq!(store.files(), files);
    }
}

#[test]
fn an_entry_that_vanishes_once_listed_is_a_miss() {
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    let store = Store::on(&need!(Driver::named("radv-22.3")));
    store.create(&application);
    let file = &store.files()[0];
    fs::remove_file(file).unwrap();
    symlink("gone", file).unwrap();
    store.create(&application).total([0, 1, 0, 1]);
}

#[test]
fn processes_share_a_store() {
    let application = Application::new(need!(Shaders::get()).specialized(24));
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        let compiled = store.compile(&application);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let report = store.create(&application);
                    assert!(report.log.contains(" 0 refusals"), "{}", report.log);
                    assert_eq!(report.pipelines, compiled);
                });
            }
        });
        store.create(&application.impatient()).total([24, 0, 0, 0]);
    }
}
