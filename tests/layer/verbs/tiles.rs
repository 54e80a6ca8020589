//! A program that draws a wall of tiles, each with a fragment shader of its own, until it is killed.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use ash::vk;
use serde::{Deserialize, Serialize};
use vkmend_formats::ShaderId;
use vkmend_host::files::write_atomically;
use vkmend_testbed::{Driver, Lacking, Run, Tools, Validation, guest, vkmend};

use crate::heap::{self, Heap};
use crate::routes::{self, Made, Route, Shaders};

const SIDE: u32 = 16;
const COLUMNS: u32 = 20;
/// In the shader, where a tile's number goes.
const MARK: u32 = 0x5eed_0000;
/// The longest that a test waits for anything.
const LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Serialize, Deserialize)]
struct Scene {
    route: Route,
    shaders: Vec<Shaders>,
    /// The tile that is given a negative number, of which it takes the root.
    faulty: u32,
    /// The last shader is drawn over the whole wall.
    has_cover: bool,
    is_on_heap: bool,
    /// After the first frame, it draws one only when there is a file `redraw`, and then removes that.
    rests: bool,
}

guest! {
    /// After each frame, leaves a line such as `7 40a080` for each tile in `wall.txt`.
    fn draw(scene: Scene) {
        let device = routes::open_with(scene.is_on_heap.then_some(heap::EXTENSION).as_slice());
        let count = scene.shaders.len() as u32 - u32::from(scene.has_cover);
        let size = vk::Extent2D { width: SIDE * COLUMNS, height: SIDE * count.div_ceil(COLUMNS) };
        let (canvas, raw) = (device.canvas(size).unwrap(), device.raw());
        let corner = |tile: u32| (tile % COLUMNS * SIDE, tile / COLUMNS * SIDE);
        let seeds = Vec::from_iter((0..=count).map(|tile| if tile == scene.faulty { -1f32 } else { 1.0 }.to_bits()));
        let heap = scene.is_on_heap.then(|| Heap::new(&device, &seeds));
        let made = Vec::from_iter(scene.shaders.iter().map(|shaders| match &heap {
            Some(heap) => Made::on_heap(&device, heap, scene.route, shaders, 0),
            None => Made::new(&device, scene.route, shaders, 0),
        }));

        let start = Instant::now();
        while start.elapsed() < LIMIT {
            let done = canvas.draw(&seeds, |commands, set| unsafe {
                made[0].bind_buffer(commands, set);
                let colors = [vk::RenderingAttachmentInfo::default()
                    .image_view(canvas.view.raw())
                    .image_layout(vk::ImageLayout::GENERAL)
                    .load_op(vk::AttachmentLoadOp::CLEAR)];
                let info = vk::RenderingInfo::default().render_area(size.into()).layer_count(1);
                raw.cmd_begin_rendering(commands, &info.color_attachments(&colors));
                for (tile, made) in (0..).zip(&made) {
                    let ((x, y), extent) = match tile < count {
                        true => (corner(tile), vk::Extent2D { width: SIDE, height: SIDE }),
                        false => ((0, 0), size),
                    };
                    made.bind(commands);
                    let offset = vk::Offset2D { x: x as i32, y: y as i32 };
                    made.cover(commands, vk::Rect2D { offset, extent });
                    raw.cmd_draw(commands, 3, 1, 0, 0);
                }
                raw.cmd_end_rendering(commands);
            });
            let pixels = done.unwrap().pixels;
            let colour = |tile| {
                let (x, y) = corner(tile);
                let pixel = pixels[((y + SIDE / 2) * size.width + x + SIDE / 2) as usize];
                format!("{tile} {:06x}\n", pixel.swap_bytes() >> 8)
            };
            write_atomically("wall.txt".as_ref(), String::from_iter((0..count).map(colour)).as_bytes()).unwrap();
            _ = fs::remove_file("redraw");
            sleep(Duration::from_millis(10));
            while scene.rests && !fs::exists("redraw").unwrap() && start.elapsed() < LIMIT {
                sleep(Duration::from_millis(10));
            }
        }
    }
}

/// The program, under `vkmend run`.
pub(super) struct Wall {
    pub run: Run,
    /// Where its `wall.txt` is.
    pub picture: PathBuf,
    scene: Scene,
    child: Option<Child>,
}

impl Wall {
    /// With tile `faulty` black, on a driver whose `max` lets a NaN through.
    pub(super) fn new(route: Route, count: u32, faulty: u32) -> Result<Self, Lacking> {
        let (tools, run) = (Tools::find()?, Driver::named("lavapipe-26.2")?.bare().passes("none"));
        let declarations = "layout(binding = 0) readonly buffer B { float seeds[]; };";
        let mut model = Shaders::new(&tools, "", "");
        model.fragment = tools.glsl(
            "frag",
            &format!(
                "#version 460
            {declarations}
            layout(location = 0) out vec4 colour;
            void main() {{
                uint tile = {MARK}u;
                tile &= 0xffffu;
                vec2 place = vec2(tile % {COLUMNS}u, tile / {COLUMNS}u);
                float edge = any(lessThan(mod(gl_FragCoord.xy, {SIDE}.0), vec2(1))) ? 0.7 : 1.0;
                float light = max(edge * 0.999, sqrt(seeds[tile]) * edge);
                colour = vec4(vec3(0.15 + place.x / 40, 0.45 + place.y / 25, 0.6) * light, 1);
            }}"
            ),
        );
        let tile = |tile: u32| {
            let fragment =
                model.fragment.iter().map(|&it| if it == MARK { MARK + tile } else { it });
            Shaders { fragment: fragment.collect(), ..model.clone() }
        };
        let scene = Scene {
            route,
            shaders: (0..count).map(tile).collect(),
            faulty,
            has_cover: false,
            is_on_heap: false,
            rests: false,
        };
        Ok(Self { picture: run.home().join("wall.txt"), run, scene, child: None })
    }

    /// Adds a shader that draws over everything.
    pub(super) fn with_cover(mut self, fragment: Vec<u32>) -> Self {
        self.scene.shaders.push(Shaders { fragment, ..self.scene.shaders[0].clone() });
        self.scene.has_cover = true;
        self
    }

    /// It has no layouts, and the validation layer is beneath vkmend.
    pub(super) fn on_heap(mut self) -> Self {
        self.run = self.run.clone().validation(Validation::Below);
        self.scene.is_on_heap = true;
        self
    }

    /// It draws only when it is asked to, as a toolkit does.
    pub(super) fn at_rest(mut self) -> Self {
        self.scene.rests = true;
        self
    }

    pub(super) fn id(&self, tile: usize) -> String {
        ShaderId::of(&self.scene.shaders[tile].fragment).to_string()
    }

    pub(super) fn vertex_id(&self) -> String {
        ShaderId::of(&self.scene.shaders[0].vertex).to_string()
    }

    /// Starts it anew with these flags of `run`, and waits for its first frame.
    pub(super) fn start(&mut self, flags: &str) {
        self.start_in(&[], flags);
    }

    /// Likewise, behind the words of a sandbox.
    pub(super) fn start_in(&mut self, sandbox: &[OsString], flags: &str) {
        self.stop();
        let mut command = self.run.prepare([sandbox, &[vkmend().into()]].concat());
        command.arg("run").args(flags.split_whitespace()).arg("--");
        command.args(self.run.guest_line(draw, self.scene.clone()));
        let said = fs::File::create(self.run.home().join("said.txt")).unwrap();
        command.stdout(said.try_clone().unwrap()).stderr(said);
        self.child = Some(command.process_group(0).spawn().unwrap());
        self.wait_for(|wall| !wall.colours().is_empty());
    }

    pub(super) fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            // `run` passes this on, and ends once the program has.
            unsafe { libc::kill(child.id().cast_signed(), libc::SIGTERM) };
            child.wait().unwrap();
            _ = fs::remove_file(&self.picture);
        }
    }

    /// All that the program has printed.
    pub(super) fn said(&self) -> String {
        fs::read_to_string(self.run.home().join("said.txt")).unwrap()
    }

    pub(super) fn colours(&self) -> Vec<String> {
        let text = fs::read_to_string(&self.picture).unwrap_or_default();
        text.lines().map(|line| line[line.len() - 6..].into()).collect()
    }

    #[track_caller]
    pub(super) fn wait_for(&self, is_so: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_so(self) {
            assert!(
                start.elapsed() < LIMIT / 3,
                "the wall stayed {:?}\n{}",
                self.colours(),
                self.said()
            );
            sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Wall {
    fn drop(&mut self) {
        self.stop();
    }
}
