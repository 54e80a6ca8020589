//! A program to try the verbs on: 200 tiles, each with a fragment shader of its own, shown in the
//! terminal until it is interrupted. One shader forgets to initialise a variable.
//!
//! With a file's name as its argument, it leaves each new picture there as a PPM instead.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::Result;
use vkmend_gpu::{Canvas, Device, Pipeline, vk};
use vkmend_host::files::write_atomically;
use vkmend_host::tools::{Glsl, Source};
use vkmend_spirv::Stage;

const SIDE: u32 = 4;
const COLUMNS: u32 = 20;
const TILES: u32 = 200;
const FAULTY: u32 = 133;
const SIZE: vk::Extent2D = vk::Extent2D { width: SIDE * COLUMNS, height: SIDE * TILES / COLUMNS };

const VERTEX: &str = "#version 460
void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }";

/// Compiled once; each tile's number then takes the place of [`NUMBER`].
const FRAGMENT: &str = "#version 460
layout(binding = 0) readonly buffer Weather { uint is_cloudy; float cloud; };
layout(location = 0) out vec4 colour;
void main() {
    float tile = 12345, cover = cloud, shadow = 0;
    if (is_cloudy != 0) shadow = cover;
    vec3 paint = vec3(0.15 + mod(tile, 20) / 40, 0.45 + floor(tile / 20) / 25, 0.6);
    float joint = any(lessThan(mod(gl_FragCoord.xy, 4), vec2(1))) ? 0.75 : 1;
    colour = vec4(paint * joint * (1 - shadow), 1);
}";
const NUMBER: f32 = 12345.0;

fn main() -> Result<()> {
    play(env::args_os().nth(1).map(PathBuf::from))
}

pub(crate) fn play(file: Option<PathBuf>) -> Result<()> {
    let device = Device::first()?;
    let (tiles, canvas) = (tiles(&device)?, device.canvas(SIZE)?);
    let mut shown = Vec::new();
    loop {
        let pixels = draw(&canvas, &device, &tiles)?;
        match &file {
            _ if pixels == shown => {}
            Some(file) => save(file, &pixels)?,
            None => print(&pixels)?,
        }
        shown = pixels;
        thread::sleep(Duration::from_millis(16));
    }
}

fn tiles(device: &Device) -> Result<Vec<Pipeline<'_>>> {
    let compile =
        |stage, text: &str| Glsl::new(stage).compile(&Source::new("wall".as_ref(), text.into()));
    let vertex = compile(Stage::Vertex, VERTEX)?;
    let sound = compile(Stage::Fragment, FRAGMENT)?;
    let faulty = compile(Stage::Fragment, &FRAGMENT.replace("shadow = 0", "shadow"))?;
    let tile = |tile: u32| {
        let mut code = if tile == FAULTY { faulty.clone() } else { sound.clone() };
        let numbers = code.iter_mut().filter(|word| **word == NUMBER.to_bits());
        numbers.for_each(|word| *word = (tile as f32).to_bits());
        Ok(device.graphics_pipeline(&vertex, &code)?)
    };
    (0..TILES).map(tile).collect()
}

fn draw(canvas: &Canvas, device: &Device, tiles: &[Pipeline]) -> Result<Vec<u32>> {
    let (raw, point) = (device.raw(), vk::PipelineBindPoint::GRAPHICS);
    let fair_weather = [0, 0.9f32.to_bits()];
    // SAFETY: `commands` is recording, and every handle outlives the submission.
    let done = unsafe {
        canvas.draw_in(device.render_pass(), 0.0, &fair_weather, |commands, set| {
            raw.cmd_bind_descriptor_sets(commands, point, device.layout(), 0, &[set], &[]);
            for (tile, pipeline) in (0..).zip(tiles) {
                let [x, y] = [tile % COLUMNS, tile / COLUMNS].map(|it| (it * SIDE).cast_signed());
                let extent = vk::Extent2D { width: SIDE, height: SIDE };
                let scissor = vk::Rect2D { offset: vk::Offset2D { x, y }, extent };
                raw.cmd_bind_pipeline(commands, point, pipeline.raw());
                raw.cmd_set_scissor(commands, 0, &[scissor]);
                raw.cmd_draw(commands, 3, 1, 0, 0);
            }
        })
    };
    Ok(done?.pixels)
}

fn save(file: &Path, pixels: &[u32]) -> io::Result<()> {
    let mut picture = format!("P6 {} {} 255\n", SIZE.width, SIZE.height).into_bytes();
    pixels.iter().for_each(|pixel| picture.extend(&pixel.to_le_bytes()[..3]));
    write_atomically(file, &picture)
}

/// Each character is two pixels, one above the other.
fn print(pixels: &[u32]) -> io::Result<()> {
    let colour = |pixel: &u32| {
        let [red, green, blue, _] = pixel.to_le_bytes();
        format!("2;{red};{green};{blue}")
    };
    let mut text = String::from("\x1b[H\x1b[2J");
    for rows in pixels.chunks(2 * SIZE.width as usize) {
        let (upper, lower) = rows.split_at(SIZE.width as usize);
        for (upper, lower) in upper.iter().zip(lower) {
            text += &format!("\x1b[38;{};48;{}m▀", colour(upper), colour(lower));
        }
        text += "\x1b[0m\n";
    }
    io::stdout().write_all(text.as_bytes())
}
