//! Passes that run when the pipeline is made, and the device features that passes need.

use vkmend_testbed::{Driver, Tools, Validation, guest, need};

use crate::routes::{self, Made, Route, Shaders};

guest! {
    /// What each route computes, for two values of the constant.
    fn compute_by_every_route(shaders: Shaders) -> Vec<[u32; 2]> {
        let device = routes::open();
        let both = |route| [5, 9].map(|k| Made::new(&device, route, &shaders, k));
        Route::ALL.map(|route| both(route).map(|made| made.run().0)).into()
    }
}

#[test]
fn every_route_computes_with_its_own_constants() {
    let buffer = "layout(binding = 0) buffer B { uint y; };";
    let shaders = Shaders::new(&need!(Tools::find()), buffer, "y = K * 2");
    for driver in need!(Driver::each(&["lavapipe-25.0", "lavapipe-26.2"])) {
        let run = driver.mended().passes("all").validation(Validation::Below);
        let outcome = run.guest(compute_by_every_route, shaders.clone());
        assert_eq!(outcome.unwrap(), [[10, 18]; Route::ALL.len()]);
    }
}
