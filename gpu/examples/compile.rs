//! `compile FILE...` makes a pipeline of each module, and prints a line for each. A `.frag` goes
//! with the file `vertex`, and the rest are compute shaders. The tests run it under qemu.

use std::error::Error;
use std::{env, fs, io};

use vkmend_gpu::Device;
use vkmend_spirv::capabilities;

fn read(file: &str) -> io::Result<Vec<u32>> {
    Ok(fs::read(file)?.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::first()?;
    for file in env::args().skip(1) {
        let code = read(&file)?;
        let lacked = capabilities(&code).into_iter().find(|&it| !device.allows(it));
        let minor = code.get(1).map_or(0, |version| version.to_le_bytes()[1]);
        // The name comes first, in case the driver crashes.
        eprintln!("{file}");
        match lacked {
            Some(capability) => println!("{file}: the device lacks {capability:?}"),
            None if minor > device.adapter().spirv_minor() => {
                println!("{file}: the device lacks its version");
            }
            None => {
                match file.ends_with(".frag") {
                    true => device.graphics_pipeline(&read("vertex")?, &code)?,
                    false => device.compute_pipeline(&code)?,
                };
                println!("{file}: compiled");
            }
        }
    }
    Ok(())
}
