//! The drivers of the testbed.

use std::{fmt, fs};

use spirv::Capability::{self, *};

use crate::{Lacking, Run};

const SWIFTSHADER_LACKS: &[Capability] =
    &[Int8, Int16, Int64, Float16, Float64, Float8EXT, BFloat16TypeKHR, Geometry, Tessellation];

/// A driver, as the variables that select it.
#[derive(Clone, Debug)]
pub struct Driver {
    pub name: String,
    pub variables: Vec<(String, String)>,
}

impl Driver {
    /// The driver of `drivers/NAME.env`.
    pub fn named(name: &str) -> Result<Self, Lacking> {
        let file = crate::path(&format!("drivers/{name}.env"))?;
        let text = fs::read_to_string(file).expect("the driver's file is readable");
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        Ok(Self {
            name: name.into(),
            variables: pairs.map(|(key, value)| (key.into(), value.into())).collect(),
        })
    }

    /// Those of them that are here. It says which are skipped, and lacks them if none is left.
    pub fn each(names: &[&str]) -> Result<Vec<Self>, Lacking> {
        let found = names.iter().map(|name| Self::named(name));
        let found: Vec<_> =
            found.filter_map(|it| it.inspect_err(Lacking::skip_part).ok()).collect();
        if found.is_empty() { Err(Lacking(names.join(" or "))) } else { Ok(found) }
    }

    /// The drivers that execute shaders, oldest first. With none of the testbed's, the machine's own.
    pub fn lavapipes() -> Result<Vec<Self>, Lacking> {
        Self::each(&["lavapipe-22.3", "lavapipe-25.0", "lavapipe-26.2"])
            .or_else(|_| Self::each(&["lavapipe-own"]))
    }

    /// The drivers that only compile, oldest first.
    pub fn radvs() -> Result<Vec<Self>, Lacking> {
        Self::each(&["radv-20.3", "radv-22.3", "radv-25.0"])
    }

    pub fn all() -> Result<Vec<Self>, Lacking> {
        Ok([Self::lavapipes()?, Self::radvs().unwrap_or_default()].concat())
    }

    /// Whether it has the features for a shader's capabilities. If not, this says which `name` is skipped for.
    pub fn can_run(&self, name: impl fmt::Display, capabilities: &[Capability]) -> bool {
        let lacked = if self.name == "swiftshader" { SWIFTSHADER_LACKS } else { &[] };
        let needed = capabilities.iter().find(|it| lacked.contains(it));
        needed.inspect(|it| eprintln!("skipping {name}: {self} lacks {it:?}")).is_none()
    }

    /// A run on this driver without the layer.
    pub fn bare(&self) -> Run {
        Run::new().on(self)
    }

    /// A run on this driver under the layer.
    pub fn mended(&self) -> Run {
        self.bare().mended()
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.name)
    }
}
