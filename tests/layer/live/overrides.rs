//! What a client can ask for.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use ash::vk;
use vkmend_formats::ShaderId;
use vkmend_formats::live::Effect;
use vkmend_spirv::Stage;
use vkmend_testbed::{Driver, Tools, guest, need};

use super::*;
use crate::entry_points::{self, trace};
use crate::heap::{self, Heap};
use crate::routes::{self, Made, Route};
use crate::support::{log, sound};

/// Checks what each route computes, and what those that draw draw.
#[track_caller]
fn expect(all: &[Made], computed: u32, drawn: (u32, [u8; 4])) {
    for made in all {
        let expected = if made.route.draws() { drawn } else { (computed, [0; 4]) };
        assert_eq!(made.run(), expected, "{:?}", made.route);
    }
}

guest! {
    fn steer_every_route(shaders: Shaders) {
        let device = routes::open();
        let all = Route::ALL.map(|route| Made::new(&device, route, &shaders, 10));
        let (mut client, both) = (connect(), [&shaders.compute[..], &shaders.fragment]);
        expect(&all, 10, (10, GREEN));

        let painted = apply(&mut client, Effect::Paint, &both);
        let [problem] = &painted.problems[..] else { panic!("{painted:?}") };
        assert!(problem.text.ends_with("cannot be painted: it is a compute shader"));
        assert!(painted.swapped == 6 && painted.is_unbound(), "{painted:?}");
        expect(&all, 10, (10, MAGENTA));
        assert_eq!(client.progress().unwrap().bound, 6);

        apply(&mut client, Effect::Hide, &both);
        expect(&all, 0, (0, [0; 4]));
        apply(&mut client, Effect::Hide, &[&shaders.vertex]);
        expect(&all, 10, (0, [0; 4]));
        apply(&mut client, Effect::Passes("+specialize,+cap-loops=4".into()), &both);
        let capped = all[0].run().0;
        assert!((3..=4).contains(&capped));
        expect(&all, capped, (capped, GREEN));

        // What is made meanwhile has the change at once, and loses it like the rest.
        let later = Route::ALL.map(|route| Made::new(&device, route, &shaders, 20));
        expect(&later, capped, (capped, GREEN));
        drop(client);
        until(|| all[0].run().0 == 10);
        rebuilt(&mut connect());
        expect(&all, 10, (10, GREEN));
        expect(&later, 20, (20, GREEN));
    }

    fn steer_on_a_heap(shaders: Shaders) {
        let device = routes::open_with(&[heap::EXTENSION]);
        let heap = Heap::new(&device, &[0]);
        let all = Route::ALL.map(|route| Made::on_heap(&device, &heap, route, &shaders, 10));
        let (mut client, both) = (connect(), [&shaders.compute[..], &shaders.fragment]);
        expect(&all, 10, (10, GREEN));
        assert_eq!(apply(&mut client, Effect::Passes("cap-loops=4".into()), &both).problems, []);
        let capped = all[0].run().0;
        assert!((3..=4).contains(&capped));
        expect(&all, capped, (capped, GREEN));
    }

    fn list_the_shaders(shaders: Shaders) {
        let device = routes::open();
        let [compute, vertex, fragment] = [&shaders.compute, &shaders.vertex, &shaders.fragment].map(|it| ShaderId::of(it));
        let _idle = Made::new(&device, Route::ALL[0], &shaders, 1);
        for route in [Route::Libraries { inline: true }, Route::Objects { linked: true }] {
            let (made, is_done) = (Made::new(&device, route, &shaders, 1), AtomicBool::new(false));
            made.run();
            let (listing, shown) = thread::scope(|scope| {
                scope.spawn(|| until(|| made.run().0 == 0 || is_done.load(Relaxed)));
                let mut client = connect();
                assert_eq!(client.code(fragment).unwrap(), shaders.fragment);
                assert!(client.code(1.into()).unwrap_err().to_string().starts_with("no pipeline"));
                let listing = client.shaders(Duration::from_millis(50)).unwrap();
                client.set(vec![Override { shaders: vec![fragment.into()], effect: Effect::Paint }]).unwrap();
                let shown = client.wait_until_shown(Duration::from_secs(60)).unwrap();
                is_done.store(true, Relaxed);
                client.set(Vec::new()).unwrap();
                (listing, shown)
            });
            assert_eq!((shown.swapped, shown.bound, shown.awaited), (1, 1, 0));
            let find = |id| listing.shaders.iter().find(|it| it.id == id).unwrap();
            let (idle, drawn) = (find(compute), find(fragment));
            assert_eq!((listing.shaders.len(), idle.binds, idle.was_bound), (3, 0, false));
            assert!(drawn.binds > 0 && drawn.binds.abs_diff(listing.frames) <= 2, "{listing:?}");
            assert_eq!((&drawn.stages[..], drawn.bytes), (&[Stage::Fragment][..], 4 * shaders.fragment.len()));
            assert_eq!(drawn.drawn_with, [(Stage::Vertex, vertex)]);
        }
    }

    /// The command buffer is recorded with a variant, which is swapped out before it is submitted.
    fn submit_late(shaders: Shaders) -> u32 {
        let device = routes::open();
        let (made, mut client) = (Made::new(&device, Route::ALL[0], &shaders, 10), connect());
        apply(&mut client, Effect::Passes("cap-loops=4".into()), &[&shaders.compute]);
        let words = device.with_buffer(&[0], |commands, set| unsafe {
            made.bind(commands);
            device.raw().cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, device.layout(), 0, &[set], &[]);
            device.raw().cmd_dispatch(commands, 1, 1, 1);
            client.set(Vec::new()).unwrap();
            assert!(rebuilt(&mut client).is_unbound());
            // Time for the layer to destroy it, if it were to.
            thread::sleep(Duration::from_millis(400));
        });
        words.unwrap()[0]
    }

    fn change_ray_tracing(code: Vec<u32>) -> (Option<String>, Vec<String>) {
        let device = entry_points::open();
        let _pipeline = trace(&device, device.module(&code).unwrap().stage(vk::ShaderStageFlags::RAYGEN_KHR));
        let mut client = connect();
        assert_eq!(apply(&mut client, Effect::Passes("+idiv".into()), &[&code]).problems, []);
        let problems = apply(&mut client, Effect::Passes("+strip-debug".into()), &[&code]).problems;
        let listed = client.shaders(Duration::ZERO).unwrap().shaders.remove(0);
        (listed.needs_restart, problems.into_iter().map(|it| it.text).collect())
    }
}

#[test]
fn every_route_is_painted_hidden_mended_and_restored() {
    let shaders = counting(&need!(Tools::find()));
    for driver in need!(Driver::each(&["lavapipe-25.0", "lavapipe-26.2"])) {
        let run = live(&driver);
        run.guest(steer_every_route, shaders.clone()).unwrap();
        assert_eq!(run.home().join(".cache/vkmend/live").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn every_route_is_rebuilt_on_a_descriptor_heap() {
    let run = live(&need!(Driver::named("lavapipe-26.2")));
    run.guest(steer_on_a_heap, counting(&need!(Tools::find()))).unwrap();
}

#[test]
fn a_listing_counts_binds_and_finds_the_other_stages() {
    let run = live(&need!(Driver::named("lavapipe-25.0")));
    run.guest(list_the_shaders, counting(&need!(Tools::find()))).unwrap();
}

#[test]
fn a_command_buffer_keeps_the_variant_that_it_was_recorded_with() {
    let run = live(&need!(Driver::named("lavapipe-25.0")));
    assert!((3..=4).contains(&run.guest(submit_late, counting(&need!(Tools::find()))).unwrap()));
}

#[test]
fn ray_tracing_says_that_it_needs_a_restart() {
    let code = sound(&need!(Tools::find()), "rgen");
    let outcome = live(&need!(Driver::named("radv-25.0"))).guest(change_ray_tracing, code.clone());
    let why = "it is in a ray-tracing pipeline";
    let problem = format!("shader {} needs a restart: {why}", ShaderId::of(&code));
    assert_eq!(log(&outcome), [format!("warning: {problem}")]);
    assert_eq!(outcome.unwrap(), (Some(why.into()), vec![problem]));
}
