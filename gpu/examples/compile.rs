//! `compile FILE...` makes a pipeline of each module, and prints a line for each. A `.frag` goes
//! with the file `vertex`, and the rest are compute shaders. The tests run it under qemu.

use std::error::Error;
use std::{env, fs, io};

use spirv::{Capability, Op};
use vkmend_gpu::Device;

fn read(file: &str) -> io::Result<Vec<u32>> {
    Ok(fs::read(file)?.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::first()?;
    for file in env::args().skip(1) {
        let code = read(&file)?;
        let pairs = code.get(5..).unwrap_or_default().as_chunks().0.iter();
        let declared = pairs.take_while(|[first, _]| first & 0xffff == Op::Capability as u32);
        let lacked =
            declared.filter_map(|&[_, it]| Capability::from_u32(it)).find(|&it| !device.allows(it));
        // The name comes first, in case the driver crashes.
        eprintln!("{file}");
        match lacked {
            Some(capability) => println!("{file}: the device lacks {capability:?}"),
            None if code
                .get(1)
                .is_some_and(|it| it.to_le_bytes()[1] > device.adapter().spirv_minor()) =>
            {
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
