//! A polyfill's file, read and checked once.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use crate::engine::{Error, Form, Function, Glsl, Id, Module, Op, Operator, Result, Type};

/// Functions that are named for instructions.
#[derive(Debug)]
pub struct Polyfill {
    pub code: Vec<u32>,
    pub routines: Vec<Routine>,
}

#[derive(Debug)]
pub struct Routine {
    pub function: Id,
    /// With its types, as in `after_Sin(f32)`.
    pub name: String,
    pub operator: Operator,
    pub is_after: bool,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub has_matched: AtomicBool,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub ty: Type,
    /// As glslang passes all that is not `const`.
    pub is_pointer: bool,
}

impl Polyfill {
    pub fn new(code: Vec<u32>) -> Result<Self, String> {
        let routines = routines(&code).map_err(|error| error.to_string())?;
        Ok(Self { code, routines })
    }

    pub fn code(&self) -> &[u32] {
        &self.code
    }

    /// A message for each function that no instruction has matched so far.
    pub fn unmatched(&self) -> impl Iterator<Item = String> {
        let idle = self.routines.iter().filter(|it| !it.has_matched.load(Relaxed));
        idle.map(|it| format!("the polyfill {} matched no instruction", it.name))
    }
}

impl Hash for Polyfill {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.code.hash(state);
    }
}

fn routines(code: &[u32]) -> Result<Vec<Routine>> {
    let module = Module::new(code)?;
    module.check()?;
    let bodies = module.bodies()?;
    let mut names = FxHashMap::default();
    for instruction in module.preamble().filter(|it| it.is(Op::Name)) {
        // glslang appends the parameters' types.
        let name = instruction.string(1)?.0.split(|&it| it == b'(').next().unwrap_or_default();
        names.insert(instruction.operands()[0], String::from_utf8_lossy(name));
    }
    let name_of = |id: Id| names.get(&id).map_or_else(|| format!("%{id}"), ToString::to_string);
    let entries = BTreeSet::from_iter(module.entries()?.iter().map(|it| it.function));
    let called = BTreeSet::from_iter(bodies.calls.iter().map(|it| it.callee));

    let (mut routines, mut strangers) = (Vec::new(), Vec::new());
    for (index, function) in
        bodies.functions.iter().enumerate().filter(|(_, it)| !entries.contains(&it.id))
    {
        let name = name_of(function.id);
        let bare = name.strip_prefix("after_").unwrap_or(&name);
        let Some(operator) = operators().find(|(known, _)| known == bare).map(|it| it.1) else {
            strangers.extend((!called.contains(&index)).then_some(name));
            continue;
        };
        let refusal = |why: &str| Error::unsupported(format!("{name} {why}"));
        for callee in bodies.callees_first([index])? {
            if let Some(why) = objection(&module, &bodies.functions[callee], name_of)? {
                return Err(refusal(&why));
            }
        }
        let (result, parameters) = signature(&module, function)?
            .ok_or_else(|| refusal("must take and return only scalars and vectors"))?;
        let is_after = bare != name;
        if is_after && parameters.first().is_none_or(|it| it.ty != result) {
            return Err(refusal("must first take the driver's result, and return the same type"));
        }
        let types = Vec::from_iter(parameters.iter().map(|it| it.ty.to_string())).join(", ");
        let (name, has_matched) = (format!("{result} {name}({types})"), false.into());
        routines.push(Routine {
            function: function.id,
            name,
            operator,
            is_after,
            result,
            parameters,
            has_matched,
        });
    }
    // That is what a GLSL file's own `main` is called once compiled.
    if let Some(name) =
        strangers.iter().find(|it| !it.starts_with('%') && *it != "vkmend_unused_main")
    {
        let (bare, after) =
            name.strip_prefix("after_").map_or((&**name, ""), |bare| (bare, "after_"));
        let typed: String = bare.to_lowercase().chars().take(64).collect();
        let prefix = if typed.starts_with("op") { "" } else { "op" };
        let distance = |known: &String| {
            strsim::damerau_levenshtein(&typed, known.to_lowercase().trim_start_matches(prefix))
        };
        let nearest = operators().map(|it| it.0).min_by_key(distance).unwrap_or_default();
        let why = format!(
            "nothing calls {name}, and no instruction has that name; the nearest is {after}{nearest}"
        );
        return Err(Error::unsupported(why));
    }
    if routines.is_empty() {
        let why =
            "no function is named for an instruction; glslang keeps them with --keep-uncalled";
        return Err(Error::unsupported(why));
    }
    Ok(routines)
}

impl Operator {
    /// In any letter case, and with or without `Op`.
    pub fn named(text: &str) -> Option<Self> {
        let is_meant = |name: &str| name.eq_ignore_ascii_case(text);
        operators().find(|(name, it)| is_meant(name) || is_meant(&it.to_string())).map(|it| it.1)
    }

    /// The specification's: `OpFDiv`, or `Sqrt` for GLSL.std.450.
    pub fn name(self) -> String {
        if let Self::Core(_) = self { format!("Op{self}") } else { self.to_string() }
    }
}

/// Those that compute a value inside a function, by name.
fn operators() -> impl Iterator<Item = (String, Operator)> {
    use Op::*;
    let core = Op::all().filter(|&op| {
        op.has_typed_result()
            && !op.is_constant()
            && !matches!(
                op,
                Function | FunctionParameter | FunctionCall | Variable | Phi | ExtInst | Undef
            )
    });
    let glsl = (0..128).filter_map(Glsl::from_u32).map(Operator::from);
    glsl.chain(core.map(Operator::from)).map(|it| (it.name(), it))
}

fn signature(module: &Module, function: &Function) -> Result<Option<(Type, Vec<Parameter>)>> {
    let mut parameters = Vec::new();
    for id in module.parameters(function) {
        let (ty, is_pointer) = match module.form(module.type_id_of(id)?)? {
            Form::Pointer { class: StorageClass::Function, pointee: Some(ty) } => (ty, true),
            _ => (module.type_id_of(id)?, false),
        };
        let Some(ty) = module.simple_type(ty)? else { return Ok(None) };
        parameters.push(Parameter { ty, is_pointer });
    }
    Ok(module.simple_type(function.return_type)?.map(|result| (result, parameters)))
}

/// Why `function` cannot stand in any shader.
fn objection(
    module: &Module,
    function: &Function,
    name_of: impl Fn(Id) -> String,
) -> Result<Option<String>> {
    use Op::*;
    for instruction in
        module.within(function.words.clone()).filter(|&it| !module.is_non_semantic(it))
    {
        if instruction.is_kill() || matches!(instruction.op(), Some(ControlBarrier | MemoryBarrier))
        {
            return Ok(Some("may neither discard nor wait at a barrier".into()));
        }
        let mut used = Vec::new();
        module.each_use(instruction, |_, id| used.push(id))?;
        for id in used {
            let definition = module.definition(id)?;
            if function.words.contains(&definition.offset) {
                continue;
            }
            let what = if definition.is_variable() {
                "a resource, a built-in or a global variable that is not const"
            } else if definition.is_spec_constant() {
                "a specialization constant"
            } else {
                continue;
            };
            let name = Some(name_of(id)).filter(|it| !it.is_empty() && !it.starts_with('%'));
            return Ok(Some(format!(
                "uses {what}{}",
                name.map(|it| format!(": {it}")).unwrap_or_default()
            )));
        }
    }
    Ok(None)
}
