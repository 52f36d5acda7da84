//! Chooses the Rust names, types and layouts for a program's kernels.

mod assertions;
pub(crate) mod bindings;
mod existing;
mod layout;
mod names;
mod prototypes;
mod types;

use self::bindings::{Argument, Bindings, KernelItem, Name};
use self::existing::existing_types;
use self::names::Scope;
use self::types::Types;
use super::identifiers::camel_case;
use crate::error::Result;
use crate::read::kernels::model::{
    Access, AddressSpace, Data, Kernel, Parameter, ParameterKind, Pointer, Program, Standard, Text,
};
use crate::text::is_word_character;

pub(crate) fn resolve(program: Program, used_types: &[String]) -> Result<Bindings> {
    let mut type_names = Scope::default();
    let existing = existing_types(used_types, &program.types)?;
    let types = Types::new(&program, existing, &mut type_names);
    let checks = checks(&program, &types);
    let Program { mut sources, headers, standard, kernels, .. } = program;
    sources.extend(checks);
    let options = (standard != Standard::Cl1_2).then(|| format!("-cl-std={standard}"));

    let names = Scope::default().claim_fields(kernels.iter().map(|kernel| &*kernel.name));
    let item = |(Kernel { name: c, doc, parameters }, rust): (Kernel, String)| {
        let stem = camel_case(&rust);
        let start =
            if stem.starts_with(|first: char| first.is_ascii_digit()) { "Kernel" } else { "" };
        let arguments_type = type_names.claim(&format!("{start}{stem}Args"));
        let names =
            Scope::default().claim_fields(parameters.iter().map(|parameter| &*parameter.name));
        let arguments =
            parameters.into_iter().zip(names).map(|(it, name)| argument(it, name, &types));
        KernelItem { name: Name { rust, c }, doc, arguments_type, arguments: arguments.collect() }
    };
    let kernels = kernels.into_iter().zip(names).map(item).collect();
    Ok(Bindings { types: types.items, kernels, sources, headers, options })
}

/// The text that follows the sources, and compiles only if they still suit the bindings.
fn checks(program: &Program, types: &Types) -> Option<Text> {
    // After the sources, such a name may mean something else.
    let has_macro = |line: &str| {
        line.split(|it| !is_word_character(it)).any(|word| program.macros.contains(word))
    };
    let section = |condition: &str, lines: Vec<String>| {
        let lines: String =
            lines.into_iter().filter(|line| !has_macro(line)).map(|line| line + "\n").collect();
        if lines.is_empty() { lines } else { format!("#if {condition}\n{lines}#endif\n") }
    };
    let mut text =
        section("defined(__clang__)", assertions::lines(&program.kernels, &program.types, types));
    // From OpenCL 1.2 on there is argument info, with which the runtime gives a better message.
    if program.standard == Standard::Cl1_2 {
        text += &section("__OPENCL_VERSION__ < 120", prototypes::lines(&program.kernels));
    }
    (!text.is_empty()).then(|| Text { name: "<checks of the Rust bindings>".to_owned(), text })
}

fn argument(Parameter { name: c, doc, kind }: Parameter, rust: String, types: &Types) -> Argument {
    let spelled = |data: &Data| types.rust(data).spelling;
    let borrowed = |name: &str| format!("&'a cl_runtime::{name}");
    let ty = match &kind {
        ParameterKind::Value(data) => spelled(data),
        ParameterKind::Pointer(Pointer { space: AddressSpace::Local, to, .. }) => {
            format!("cl_runtime::typed::Local<{}>", to.as_ref().map_or("u8".to_owned(), spelled))
        }
        ParameterKind::Pointer(Pointer { to: Some(data), .. }) => {
            borrowed(&format!("Buffer<{}>", spelled(data)))
        }
        ParameterKind::Pointer(_) => borrowed("Mem"),
        ParameterKind::Image(..) => borrowed("Image"),
        ParameterKind::Pipe(..) => borrowed("Pipe"),
        ParameterKind::Sampler => borrowed("Sampler"),
        ParameterKind::Queue => borrowed("Queue"),
    };
    let c_type = match &kind {
        ParameterKind::Value(data) | ParameterKind::Pointer(Pointer { to: Some(data), .. }) => {
            data.spelling("").filter(|_| !matches!(data, Data::Number(_)))
        }
        _ => None,
    };
    let access = match kind {
        ParameterKind::Image(access, _) | ParameterKind::Pipe(access, _) => Some(access),
        _ => None,
    };
    let access = access.filter(|access| *access != Access::ReadWrite).map(Access::keyword);
    Argument { name: Name { rust, c }, doc, ty, c_type, access }
}
